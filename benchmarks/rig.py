"""What every section shares: the plan, throwaway databases and the real service's processes."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from timeit import repeat

import psycopg
from sqlalchemy import make_url

from tests.support.events import ORG
from tests.support.postgres import Postgres, find_programs
from tests.support.relay import INGEST_TOKEN, OPERATOR_TOKEN, ROOT, Processes
from tests.support.waiting import free_port

DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
SLOTS = 50


class InvalidRun(Exception):
    """No figure can be trusted from this run."""


@dataclass(frozen=True)
class Plan:
    systems: list[str]
    databases: list[str]
    latencies: list[int]  # milliseconds
    round_trips: list[float]  # milliseconds
    repeats: int
    jobs: int | None
    waiting: int
    finished: int
    idle: int
    chart: Path | None
    days: list[str]
    scale: int
    shorten: int
    side_by_side: int


def limit(latency_ms: int) -> float:
    """The jobs a second that no system can exceed."""
    return SLOTS * 1000 / latency_ms


class Rig(ExitStack):
    """Files go under TMPDIR, which must be on a real disk for a commit to cost what it should."""

    @contextmanager
    def database(self, kind: str) -> Iterator[str]:
        """The URL of an empty database."""
        if kind == "sqlite":
            with scratch() as folder:
                yield f"sqlite:///{folder}/caserelay.db"
            return
        url = self._postgres.new_database()
        yield url
        # Or its vacuum and its checkpoint would fall into the next run.
        server, _, name = url.rpartition("/")
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

    @contextmanager
    def distant(self, url: str, round_trip_ms: float) -> Iterator[str]:
        """The same database, through a proxy that delays. The proxy is a process of its own."""
        if not round_trip_ms:
            yield url
            return
        parsed, port = make_url(url), free_port()
        command = [sys.executable, "-m", "benchmarks.delay", port, parsed.port, round_trip_ms]
        with subprocess.Popen([*map(str, command)], cwd=ROOT, stdout=subprocess.PIPE) as proxy:
            try:
                assert proxy.stdout and proxy.stdout.readline()
                yield parsed.set(port=port).render_as_string(hide_password=False)
            finally:
                proxy.kill()

    @cached_property
    def _postgres(self) -> Postgres:
        if not find_programs():
            raise InvalidRun("PostgreSQL is not installed; try --databases sqlite --systems caserelay")
        # The bad days run many systems at once.
        return self.enter_context(Postgres(durable=True, max_connections=300))


def measure_round_trip(url: str) -> float:
    """The median of 50 empty queries, in milliseconds."""
    with psycopg.connect(url, autocommit=True) as connection:
        return 1000 * median(repeat(lambda: connection.execute("SELECT 1"), number=1, repeat=50))


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="caserelay-bench-") as folder:
        yield Path(folder)


@contextmanager
def explained_by(log: Path) -> Iterator[None]:
    """The log is about to be deleted, so an error takes its end along."""
    try:
        yield
    except InvalidRun as error:
        raise InvalidRun(f"{error}\nThe log ends:\n{log.read_text()[-3000:]}") from None


@contextmanager
def caserelay(database_url: str, workforce_url: str, **settings: str) -> Iterator[Processes]:
    """Runs the command with the required settings, and defaults for the rest. Its log goes to a file."""
    required = {
        "database_url": database_url,
        "workforce_url": workforce_url,
        "salesforce_org_id": ORG,
        "ingest_token": INGEST_TOKEN,
        "operator_token": OPERATOR_TOKEN,
    }
    with (
        scratch() as folder,
        Processes(folder, required | settings) as processes,
        explained_by(folder / "service.log"),
    ):
        yield processes
