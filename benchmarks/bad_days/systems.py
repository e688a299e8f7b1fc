"""Starts caserelay or pgqueuer with the same cap, timeout and retry delays, scaled."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from subprocess import Popen
from typing import Any

from app.callouts.retries import JITTER
from app.settings import Settings
from app.simulator import outbound_message
from benchmarks.peers.launch import PEERS, start_process
from benchmarks.rig import DATABASES, SLOTS, InvalidRun, Plan, caserelay, explained_by, scratch
from tests.support.events import ORG, case_id, closed
from tests.support.waiting import free_port, until

# Every setting that is a time, except the lease, the days of retention, and those that need an org.
SCALED = ("workforce_timeout", "delivery_deadline", "give_up_after", "sweep_interval", "alert_after")


@dataclass(frozen=True)
class Started:
    process: Popen[bytes]
    intake_url: str
    message: Callable[[Sequence[int]], bytes]  # Closes the Cases with these numbers.
    attempts: str  # SQL for the Case id and the outcome of each attempt that has ended.


@dataclass(frozen=True)
class System:
    label: str
    database: str
    start: Callable[[str, str, int], AbstractContextManager[Started]]

    @property
    def is_caserelay(self) -> bool:
        return self.start is _caserelay


def chosen_systems(plan: Plan) -> tuple[list[System], list[str]]:
    """The systems to run, and why any was skipped."""
    databases = plan.databases if "caserelay" in plan.systems else []
    systems = [System(f"caserelay, {DATABASES[name]}", name, _caserelay) for name in databases]
    if "pgqueuer" not in plan.systems:
        return systems, []
    if missing := PEERS["pgqueuer"].missing():
        return systems, [f"Skipped pgqueuer: {missing}."]
    return [*systems, System(f"pgqueuer {version('pgqueuer')}", "postgresql", _pgqueuer)], []


def _default(name: str) -> Any:
    return Settings.model_fields[name].default


def _retry_delays(scale: int) -> list[float]:
    return [delay / scale for delay in _default("retry_delays")]


@contextmanager
def _caserelay(database_url: str, api_url: str, scale: int) -> Iterator[Started]:
    settings = {name: str(_default(name) / scale) for name in SCALED}
    delays = ",".join(map(str, _retry_delays(scale)))
    with caserelay(database_url, api_url, retry_delays=delays, **settings) as processes:
        relay = processes.serve()
        yield Started(
            relay.process,
            relay.outbound_url,
            lambda numbers: outbound_message(ORG, [closed(number) for number in numbers]),
            "SELECT case_id, outcome FROM attempts JOIN callouts ON callouts.id = callout_id "
            "WHERE outcome IS NOT NULL",
        )


@contextmanager
def _pgqueuer(database_url: str, api_url: str, scale: int) -> Iterator[Started]:
    port, timeout = free_port(), _default("workforce_timeout") / scale
    options = {
        "port": port,
        "timeout": timeout,
        "delays": _retry_delays(scale),
        "jitter": JITTER,
        "scale": scale,
    }
    arguments = [database_url, api_url, 0, SLOTS, json.dumps(options)]
    with scratch() as folder, ExitStack() as stack, explained_by(log := folder / "peer.log"):
        process = start_process(
            stack, log, [sys.executable, "-m", "benchmarks.peers.pgqueuer_relay", *arguments]
        )
        until(lambda: process.poll() is not None or "listening" in log.read_text())
        if process.poll() is not None:
            raise InvalidRun("pgqueuer did not start")
        yield Started(
            process,
            f"http://127.0.0.1:{port}/",
            lambda numbers: json.dumps([case_id(number) for number in numbers]).encode(),
            "SELECT case_id, outcome FROM attempts",
        )
