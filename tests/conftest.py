import gc
import os
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from fastapi import FastAPI
from hypothesis import HealthCheck, settings
from sqlalchemy.engine.default import DefaultDialect
from structlog.testing import capture_logs

from app.db import Database, engines
from app.db.migrate import migrate
from app.service import Service
from app.settings import PREFIX
from app.simulator import Simulator
from tests.outside import checks
from tests.outside.checks import parse_every_query, soql_parser  # noqa: F401
from tests.support.commands import caserelay  # noqa: F401
from tests.support.postgres import Postgres, find_programs
from tests.support.relay import Processes, Relay, as_settings, environment
from tests.support.waiting import Clock
from tests.support.world import World

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Intervals that keep a test from waiting. Everything else is at its default.
QUICK = {"sweep_interval": 0.05, "retry_delays": "0.05", "writeback_interval": 0.1}


def pytest_configure(config):
    config.addinivalue_line("markers", "malformed_soql: sends, on purpose, SOQL that the simulator refuses")
    config.addinivalue_line("markers", "empty_database: needs a database that was never migrated")


def pytest_addoption(parser):
    parser.addoption("--database", choices=["sqlite", "postgresql"], help="run on this database alone")
    parser.addoption("--seeds", type=int, help="run this many seeds in tests/months, not the chosen ones")
    parser.addoption("--first-seed", type=int, default=0, help="where --seeds starts")
    parser.addoption("--shrink", action="store_true", help="drop the steps that a failing seed does not need")


def pytest_collection_modifyitems(config, items):
    def database(item):
        return getattr(getattr(item, "callspec", None), "params", {}).get("database_url")

    if chosen := config.getoption("--database"):
        items[:] = [item for item in items if database(item) in (chosen, None)]


def pytest_collection_finish():
    # As the service does. Imported code lives for ever, and searching it for garbage is slow.
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_report_header():
    return [
        f"databases: SQLite{' and PostgreSQL' if find_programs() else ' only; no initdb was found'}",
        f"outside checks: {'SOQL parser and Flow scanner' if checks.is_installed() else checks.MISSING}",
    ]


@pytest.fixture(scope="session", autouse=True)
def shared_statements():
    """Compile each statement once for all tests, rather than once for each new engine."""
    compiled, new_engine = {}, engines.new_engine

    def sharing(url, **options):
        return new_engine(url, execution_options={"compiled_cache": compiled}, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "new_engine", sharing)
        # The cache's keys hold the engine's dialect.
        patch.setattr(DefaultDialect, "__eq__", lambda self, other: type(self) is type(other), raising=False)
        patch.setattr(DefaultDialect, "__hash__", lambda self: hash(type(self)))
        yield


@pytest.fixture(scope="session", autouse=True)
def shared_routes():
    """Prepare each route once for all tests, rather than once for each new web app."""
    prepared, include_router = {}, FastAPI.include_router

    def sharing(app, router, **options):
        if id(router) not in prepared:
            holder = FastAPI(openapi_url=None)
            include_router(holder, router, **options)
            prepared[id(router)] = holder.routes
        app.routes.extend(prepared[id(router)])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(FastAPI, "include_router", sharing)
        yield


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith(PREFIX) or name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working directory, where plugins leave their traces."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def logged():
    """The events that this process has logged."""
    with capture_logs() as events:
        yield events


@pytest.fixture(scope="session")
def postgres():
    if not find_programs():
        (pytest.fail if os.environ.get("REQUIRE_POSTGRESQL") else pytest.skip)("PostgreSQL is not installed")
    with Postgres(durable=False, autovacuum="off", full_page_writes="off") as server:
        yield server


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    return Path(migrated(f"sqlite:///{tmp_path_factory.mktemp('template') / 'caserelay.db'}").database)


@pytest.fixture(scope="session")
def migrated_postgresql(postgres):
    return migrated(postgres.new_database()).database


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """A copy of a migrated database, which is quicker than migrating. See the mark `empty_database`."""
    is_empty = request.node.get_closest_marker("empty_database")
    if request.param == "postgresql":
        template = "template1" if is_empty else request.getfixturevalue("migrated_postgresql")
        server = request.getfixturevalue("postgres")
        url = server.new_database(template)
        # Otherwise a run would write gigabytes to the disk.
        request.addfinalizer(lambda: server.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)"))
        return url
    if not is_empty:
        shutil.copy(request.getfixturevalue("migrated_sqlite"), tmp_path / "caserelay.db")
    return f"sqlite:///{tmp_path / 'caserelay.db'}"


def migrated(url):
    with closing(Database(url)) as db:
        migrate(db)
    return db.url


@pytest.fixture
def clock():
    """Shared by the simulator and by a relay on a thread."""
    return Clock()


@pytest.fixture
def sim(clock):
    with Simulator(clock=clock) as simulator:
        yield simulator


@pytest.fixture
def start_relay(sim, database_url, clock):
    """`start_relay(org=True, **settings)` serves on a thread. Jumps of the clock outlast no lease."""

    def start(org=False, work=True, database_url=database_url, **overrides):
        values = environment(sim, database_url, org, **{**QUICK, "lease_seconds": 1e8, **overrides})
        relay = Relay(values, clock, work)
        stack.callback(relay.stop)
        stack.callback(sim.workforce.release)
        return relay

    with ExitStack() as stack:
        yield start


@pytest.fixture
def relay(start_relay):
    return start_relay()


@pytest.fixture
def service(sim, database_url, clock):
    """A started service with neither a web app nor a worker."""
    with Service(as_settings(environment(sim, database_url)), clock) as started:
        started.migrate()
        started.start()
        yield started


@pytest.fixture
def world(database_url):
    """The service in simulated time. Nothing runs until `world.start()`."""
    with World(database_url) as simulated:
        yield simulated


@pytest.fixture
def processes(sim, database_url, tmp_path):
    with Processes(tmp_path, environment(sim, database_url, **QUICK)) as running:
        yield running
