"""Setting up and running: init, migrate, serve, worker and probe."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.core.errors import Conflict, RelayError

if TYPE_CHECKING:
    import socket

    from app.service import Service

commands = typer.Typer()

_OPTIONAL_RULES = """
# Leave out a closure if the same agent closed the same Case within this many seconds.
# CASERELAY_REPEAT_WINDOW=86400
# Hold an agent's closures for an operator if there are more than this within an hour.
# CASERELAY_HOLD_ABOVE=100
"""

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
# Seconds between tries while start-up waits for the database.
_RETRY = 0.5


@commands.command()
def init(
    simulator: Annotated[bool, typer.Option("--simulator", help="Point it at `caserelay simulate`.")] = False,
    reconcile_only: Annotated[
        bool, typer.Option("--reconcile-only", help="Take no messages, and ask the org every minute.")
    ] = False,
) -> None:
    """Write .env, with fresh tokens."""
    import secrets
    from urllib.parse import quote

    from app.cli.simulate import default_settings
    from app.settings import create_private, env_file_text

    values = {name: secrets.token_hex(24) for name in ("INGEST_TOKEN", "OPERATOR_TOKEN", "STORAGE_KEY")}
    # Absolute, so that it means the same file in any folder. Percent-encoded, it needs no quotes in .env.
    database = quote(Path("caserelay.db").absolute().as_posix(), safe="/:")
    values["DATABASE_URL"] = f"sqlite:///{database}"
    if reconcile_only:
        del values["INGEST_TOKEN"]
        values |= {"RECONCILE_ONLY": "true", "RECONCILE_INTERVAL": "60"}
    if simulator:
        values |= default_settings()
    text = "# Holds secrets: keep it out of version control.\n" + env_file_text(values)
    if simulator:
        following = "Next, run `caserelay simulate`, and beside it `caserelay serve`."
    else:
        text += "\n# Required.\n" + env_file_text({"SALESFORCE_ORG_ID": "", "WORKFORCE_URL": ""})
        text += "\n# To write keys back, look Cases up and reconcile.\n"
        text += env_file_text(
            dict.fromkeys(("SALESFORCE_URL", "SALESFORCE_CLIENT_ID", "SALESFORCE_CLIENT_SECRET"), "")
        )
        following = "Fill in its empty settings, then run `caserelay doctor`."
    text += _OPTIONAL_RULES
    try:
        create_private(Path(".env"), text)
    except FileExistsError:
        raise Conflict(".env exists already, and was left as it is") from None
    print(f"Wrote .env. {following}")


@commands.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to date."""
    from contextlib import closing

    from app.db import Database
    from app.maintenance import own_org
    from app.settings import StorageSettings

    settings = StorageSettings.load()
    with closing(Database(settings.database_url)) as db:
        own_org.migrate(db, settings.salesforce_org_id)
    print("The database is up to date.")


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Take events in, but run no jobs.")] = False,
) -> None:
    """Migrate, then run the web app and a worker."""
    from app.web.server import listen

    # In this order, so that a start that fails leaves the database as it was.
    with _checked(work=not no_worker) as service, listen(host, port) as listener:
        _run_when_database_is_there(service, listener, work=not no_worker)


@commands.command()
def worker(
    health_path: Annotated[
        Path | None, typer.Option("--health-file", help="A file of this worker's own, for `caserelay probe`.")
    ] = None,
) -> None:
    """Migrate, then run a worker alone. It waits for a SQLite file, and creates none."""
    from app.monitoring import health_file

    if health_path:
        health_file.prepare(health_path)
    with _checked(work=True) as service:
        _run_when_database_is_there(service, None, work=True, health_path=health_path)


@commands.command()
def probe(file: Annotated[Path, typer.Argument(help="The worker's --health-file.")]) -> None:
    """Exit with 1 unless this worker polls and reaches the database."""
    from app.monitoring import health_file

    health_file.check(file)
    print("The worker is polling the database.")


def _checked(work: bool) -> "Service":
    """Raise `RelayError` for whatever would stop start-up and needs no database."""
    import asyncio

    from app import logs
    from app.plugins.supervisor import check_plugins
    from app.service import Service
    from app.workforce.client import Workforce

    service = Service()
    if not (service.settings.ingest_token or service.settings.salesforce_url):
        raise RelayError("with no CASERELAY_SALESFORCE_URL and no ingest token, no closure can arrive")
    logs.configure(service.settings.log_level, service.redact)
    if service.settings.alert_urls:
        from app.monitoring.alerts import Alerts

        Alerts(service.db, service.settings)
    if work:
        check_plugins(service.settings)
        asyncio.run(Workforce(service.settings, service.redact).close())
    return service


def _run_when_database_is_there(
    service: "Service", listener: "socket.socket | None", work: bool, health_path: Path | None = None
) -> None:
    """Only start-up raises `DatabaseUnavailable`. A process that has started rides out an outage itself."""
    import time

    from app.db import DatabaseRefused, DatabaseUnavailable
    from app.db.sqlite import missing_file
    from app.logs import log

    said = False
    while True:
        # Until the event loop takes the signals over, there is nothing to finish first.
        for number in _STOP_SIGNALS:
            signal.signal(number, _exit)
        try:
            # A worker in the wrong folder must not make a second database.
            if listener is None and service.db.file and not service.db.file.exists():
                raise missing_file(service.db.file)
            service.migrate()
            service.db.check_writable()
            _run(service, listener, work, health_path)
            return
        except DatabaseRefused:
            raise
        except DatabaseUnavailable as error:
            if not said:
                log.warning("database.waiting", error=str(error))
            said = True
        service.db.close()
        time.sleep(_RETRY)


def _exit(*_: object) -> None:
    raise SystemExit(0)


def _run(service: "Service", listener: "socket.socket | None", work: bool, health_path: Path | None) -> None:
    import asyncio
    import gc

    from app.web import server

    if sys.platform == "win32":
        from asyncio import run
    else:
        from uvloop import run

    async def until_signalled() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        for number in _STOP_SIGNALS:
            if sys.platform == "win32":
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
            else:
                loop.add_signal_handler(number, stop.set)
        await server.run(service, stop, listener=listener, work=work, health_path=health_path)

    # A collection pauses every request. Imported code lives for ever, and jobs leave few cycles.
    gc.freeze()
    gc.set_threshold(20_000)
    run(until_signalled())
