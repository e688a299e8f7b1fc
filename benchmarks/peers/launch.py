"""Which peers there are, and how one is run."""

import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from math import inf
from pathlib import Path

import psycopg

from benchmarks.checks import all_sent, all_stored
from benchmarks.rig import SLOTS, explained_by, scratch
from benchmarks.sink import Sink, Tally
from tests.support.relay import ROOT
from tests.support.waiting import free_port, until

_ATTEMPTS = """
    CREATE TABLE attempts (
        case_id text PRIMARY KEY, started_at timestamptz, duration_ms int, status_code int, secret_key text
    )"""


@dataclass(frozen=True)
class Peer:
    package: str
    label: str
    global_cap: bool
    # Roughly its most jobs a second. It only sizes the backlog, so that a slow peer's drain is not minutes.
    pace: float = inf
    options: tuple[str, ...] = ()
    redis: bool = False

    def missing(self) -> str | None:
        if not find_spec(self.package):
            return f"{self.package} is not installed; it is in the `bench` dependency group"
        if self.redis and not shutil.which("redis-server"):
            return "redis-server is not on the PATH"
        return None

    def drain(self, database_url: str, sink: Sink) -> Tally:
        with psycopg.connect(database_url) as connection:
            connection.execute(_ATTEMPTS)
        with scratch() as folder, ExitStack() as stack, explained_by(log := folder / "peer.log"):
            options = [_start_redis(stack, log)] if self.redis else self.options
            module = f"benchmarks.peers.on_{self.package}"
            command = [sys.executable, "-m", module, database_url, sink.url, sink.jobs, SLOTS, *options]
            tally = all_sent(sink, start_process(stack, log, command))
            all_stored(database_url, "attempts WHERE status_code = 200", sink.jobs)
            return tally


PEERS = {
    "pgqueuer": Peer("pgqueuer", "pgqueuer {}, global cap", True, options=("global",)),
    "pgqueuer-local": Peer("pgqueuer", "pgqueuer {}, process cap", False, options=("process",)),
    "procrastinate": Peer("procrastinate", "procrastinate {}", False, pace=800),
    "dbos": Peer("dbos", "DBOS {}", True, pace=300),
    "celery": Peer("celery", "Celery {}, Redis", False, pace=800, redis=True),
}


def start_process(stack: ExitStack, log: Path, command: list[object]) -> subprocess.Popen[bytes]:
    with log.open("a") as output:
        process = subprocess.Popen([*map(str, command)], cwd=ROOT, stdout=output, stderr=output)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def _start_redis(stack: ExitStack, log: Path) -> str:
    """It keeps nothing on disk, which favours Celery."""
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", port, "--dir", log.parent, "--save", ""]
    start_process(stack, log, ["redis-server", *options])
    until(lambda: "Ready to accept connections" in log.read_text())
    return f"redis://127.0.0.1:{port}/0"
