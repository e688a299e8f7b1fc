"""Running the service: migrate, serve and worker."""

import asyncio
import gc
import signal
import socket
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from app import logs
from app.core.errors import RelayError
from app.db import Database, DatabaseRefused, DatabaseUnavailable
from app.db.sqlite import missing_file
from app.logs import log
from app.maintenance import own_org
from app.monitoring import health_file
from app.plugins.supervisor import check_plugins
from app.service import Service
from app.settings import StorageSettings
from app.web import server
from app.workforce.client import WorkforceClient

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
# Seconds between tries while start-up waits for the database.
_RETRY = 0.5


def migrate() -> None:
    """Create the database's tables, or bring them up to date."""
    settings = StorageSettings.load()
    with closing(Database(settings.database_url)) as db:
        own_org.migrate(db, settings)
    print("The database is up to date.")


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    no_worker: Annotated[
        bool,
        typer.Option(
            "--no-worker", help="Only receive events and serve the console. Run workers separately."
        ),
    ] = False,
) -> None:
    """Migrate, then run the web app and a worker."""
    # In this order, so that a start that fails leaves the database as it was.
    with _checked(work=not no_worker) as service, server.listen(host, port) as listener:
        _run_when_database_is_there(service, listener, work=not no_worker)


def worker(
    health_path: Annotated[
        Path | None, typer.Option("--health-file", help="A file of this worker's own, for `caserelay probe`.")
    ] = None,
) -> None:
    """Migrate, then run a worker alone. It waits for a SQLite file, and creates none."""
    if health_path:
        health_file.prepare(health_path)
    with _checked(work=True) as service:
        _run_when_database_is_there(service, None, work=True, health_path=health_path)


def _checked(work: bool) -> Service:
    """Raise `RelayError` for whatever would stop start-up and needs no database."""
    service = Service()
    if not (service.settings.ingest_token or service.settings.salesforce_url):
        raise RelayError("with no CASERELAY_SALESFORCE_URL and no ingest token, no closure can arrive")
    logs.configure(service.settings.log_level, service.redact)
    if service.settings.alert_urls:
        from app.monitoring.alerts import Alerts

        Alerts(service.db, service.settings)
    if work:
        check_plugins(service.settings)
        asyncio.run(WorkforceClient(service.settings, service.redact).close())
    return service


def _run_when_database_is_there(
    service: Service, listener: socket.socket | None, work: bool, health_path: Path | None = None
) -> None:
    """Only start-up raises `DatabaseUnavailable`. A process that has started rides out an outage itself."""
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


def _run(service: Service, listener: socket.socket | None, work: bool, health_path: Path | None) -> None:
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

    # A collection pauses every request, and imported code lives for ever.
    gc.freeze()
    run(until_signalled())
