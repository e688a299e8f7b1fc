"""The demo: the real service on loopback, between a simulated org and an API that has bad moments."""

import asyncio
import os
import secrets
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from app import logs
from app.auth import access
from app.cli import demo_scenes
from app.cli.common import print_table
from app.cli.demo_scenes import PATIENCE
from app.core.times import iso, utcnow
from app.service import Service
from app.settings import PREFIX, Settings
from app.simulator import Simulator
from app.web import server

# Shorter than the defaults, so that timeouts and retries pass in seconds.
HURRIED = {
    "WORKFORCE_TIMEOUT": "2",
    "RETRY_DELAYS": "0.5,1,2,2,2,2,2,30",
    "SWEEP_INTERVAL": "0.25",
    "WRITEBACK_INTERVAL": "1",
    "RECONCILE_INTERVAL": "20",
    "ALERT_AFTER": "4",
}


@dataclass(frozen=True)
class Tally:
    """What the simulator saw. Nothing here is taken from the service's own records."""

    closed: int
    told: int
    wrong_agent: int
    requests: int
    repeats: int
    peak: int
    keyed: int
    owner_moved: int

    @property
    def complete(self) -> bool:
        return self.closed == self.told == self.keyed and not self.wrong_agent and not self.owner_moved


def demo(
    cases: Annotated[int, typer.Option(min=1, max=200_000, help="How many Cases the agents close.")] = 500,
    exit: Annotated[
        bool, typer.Option("--exit", help="Exit at the end: with 0 if all was delivered, else 1.")
    ] = False,
) -> None:
    """Run the real service against a simulated org and workforce API."""
    succeeded = _run_demo(cases, stay=not exit and sys.stdout.isatty())
    raise typer.Exit(0 if succeeded else 1)


def _run_demo(cases: int, stay: bool) -> bool:
    # The demo must not pick up a real database, org or alert URL, nor send loopback calls to a proxy.
    for name in [
        name for name in os.environ if name.upper().startswith(PREFIX) or name.upper().endswith("_PROXY")
    ]:
        del os.environ[name]
    with (
        tempfile.TemporaryDirectory(prefix="caserelay-demo-") as folder,
        Path(folder, "service.log").open("w") as log,
        Simulator() as sim,
        Service(_settings(sim, Path(folder))) as service,
    ):
        logs.configure("info", service.redact, log)
        service.migrate()
        with suppress(KeyboardInterrupt):
            return asyncio.run(_run(service, sim, cases, stay))
    return stay


def _settings(sim: Simulator, folder: Path) -> Settings:
    tokens = {name: secrets.token_hex(12) for name in ("INGEST_TOKEN", "OPERATOR_TOKEN")}
    values = sim.settings() | HURRIED | tokens | {"DATABASE_URL": f"sqlite:///{folder / 'demo.db'}"}
    values["START_AT"] = iso(utcnow() - timedelta(days=2))
    values["STORAGE_KEY"] = secrets.token_hex(24)
    return Settings.load(_env_file=None, **{name.lower(): value for name, value in values.items()})


async def _run(service: Service, sim: Simulator, cases: int, stay: bool) -> bool:
    stop = asyncio.Event()
    with server.listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        running = asyncio.create_task(server.run(service, stop, listener=listener, work=True))
        try:
            sim.outbox.url = (
                f"{url}/salesforce/outbound?token={service.settings.ingest_token[0].get_secret_value()}"
            )
            with service.db.write() as tx:
                ticket = access.open_session(tx, service.settings.operator_token[0].get_secret_value())
            print(f"Console: {url}/login?ticket={ticket}\n", flush=True)
            print("Messages are repeated and reordered; the API fails 10% of calls and hangs on 1%.\n")
            tally = await _close_cases(sim, cases)
            _print(tally, service.settings.max_running_jobs)
            if tally.complete:
                await demo_scenes.show(service, sim)
            if stay:
                print("\nThe agents go on, and a few Cases go wrong for you to mend. Ctrl-C ends it.")
                await demo_scenes.go_on(service, sim)
            return tally.complete and tally.peak <= service.settings.max_running_jobs
        finally:
            stop.set()
            await running


async def _close_cases(sim: Simulator, cases: int) -> Tally:
    sim.workforce.latency, sim.workforce.error_rate, sim.workforce.hang_rate = 0.1, 0.1, 0.01
    sim.outbox.repeat, sim.outbox.delay, sim.outbox.max_delay = 0.2, 0.2, 1
    case_ids, agents = sim.org.create_cases(cases), sim.org.agents
    for turn, agent in enumerate(agents):
        sim.org.close(case_ids[turn :: len(agents)], by=agent)

    with Progress(TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn()) as progress:
        told, keyed = (progress.add_task(name, total=cases) for name in ("API told", "Keys on Cases"))
        best, give_up_at = -1, 0.0
        while not (tally := await asyncio.to_thread(_tally, sim)).complete:
            progress.update(told, completed=tally.told)
            progress.update(keyed, completed=tally.keyed)
            if tally.told + tally.keyed > best:
                best, give_up_at = tally.told + tally.keyed, time.monotonic() + PATIENCE
            elif time.monotonic() > give_up_at:
                return tally
            await asyncio.sleep(0.2 + cases / 10_000)
        for task in (told, keyed):
            progress.update(task, completed=cases)
    return tally


def _tally(sim: Simulator) -> Tally:
    closers = {closure.case_id: closure.agent_id for closure in sim.org.closures}
    accepted, cases = list(sim.workforce.accepted), sim.org.records("Case")
    keys = {(request.case_id, request.secret_key) for request in accepted}
    told = Counter(request.case_id for request in accepted)
    return Tally(
        closed=len(closers),
        told=len(told),
        wrong_agent=sum(request.agent_id != closers.get(str(request.case_id)) for request in accepted),
        requests=len(sim.workforce.requests),
        repeats=len(accepted) - len(told),
        peak=sim.workforce.peak,
        keyed=sum((case["Id"], case["Secret_Key__c"]) in keys for case in cases),
        owner_moved=sum(case["OwnerId"] != sim.org.queue_id for case in cases),
    )


def _print(tally: Tally, limit: int) -> None:
    print("\nAs the simulator saw it:")
    rows = [
        ("Cases closed", tally.closed),
        ("Closures the API accepted", tally.told),
        ("Credited to the wrong agent", tally.wrong_agent),
        ("Requests, with retries", tally.requests),
        ("Repeated after a timeout", tally.repeats),
        ("Most requests at once", f"{tally.peak} (limit {limit})"),
        ("Cases that hold their key", tally.keyed),
        ("Owners moved", tally.owner_moved),
    ]
    print_table((), rows)
    print("\nEvery closed Case holds its key." if tally.complete else "\nNot every closure came through.")
