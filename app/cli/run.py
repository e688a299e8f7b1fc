"""Setting up and running: init, migrate, serve and worker."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.core.errors import Conflict

if TYPE_CHECKING:
    import socket

    from app.service import Service

commands = typer.Typer()


@commands.command()
def init(
    simulator: Annotated[bool, typer.Option("--simulator", help="Point it at `caserelay simulate`.")] = False,
) -> None:
    """Write .env, with fresh tokens."""
    import secrets

    from app.cli.simulate import default_settings
    from app.settings import create_private, env_file_text

    tokens = {name: secrets.token_hex(24) for name in ("INGEST_TOKEN", "OPERATOR_TOKEN")}
    text = "# Holds secrets: keep it out of version control.\n" + env_file_text(tokens)
    if simulator:
        text += env_file_text(default_settings())
        following = "Next, run `caserelay simulate`, and beside it `caserelay serve`."
    else:
        text += "\n# Required.\n" + env_file_text({"SALESFORCE_ORG_ID": "", "WORKFORCE_URL": ""})
        text += "\n# To write keys back, look Cases up and reconcile.\n"
        text += env_file_text(
            dict.fromkeys(("SALESFORCE_URL", "SALESFORCE_CLIENT_ID", "SALESFORCE_CLIENT_SECRET"), "")
        )
        following = "Fill in its empty settings, then run `caserelay doctor`."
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
    from app.db.migrate import migrate
    from app.settings import StorageSettings

    with closing(Database(StorageSettings.load().database_url)) as db:
        migrate(db)
    print("The database is up to date.")


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Take events in, but run no jobs.")] = False,
) -> None:
    """Migrate, then run the web app and a worker."""
    from app.web.server import listen

    with _started() as service, listen(host, port) as listener:
        _run(service, listener, work=not no_worker)


@commands.command()
def worker() -> None:
    """Migrate, then run a worker alone."""
    with _started() as service:
        _run(service, None, work=True)


def _started() -> "Service":
    from app import logs
    from app.service import Service

    service = Service()
    logs.configure(service.settings.log_level, service.redact)
    service.migrate()
    return service


def _run(service: "Service", listener: "socket.socket | None", work: bool) -> None:
    import asyncio
    import gc
    import signal

    import uvloop

    from app.web import server

    async def until_signalled() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await server.run(service, stop, listener=listener, work=work)

    # A collection pauses every request. Imported code lives for ever, and jobs leave few cycles.
    gc.freeze()
    gc.set_threshold(20_000)
    uvloop.run(until_signalled())
