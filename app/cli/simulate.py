"""`caserelay simulate`: an org and a workforce API to try the service with."""

import random
import time
from contextlib import suppress
from enum import StrEnum
from typing import Annotated
from urllib.parse import urlencode, urlsplit

import httpx
import typer

from app.core.errors import NotFound, RelayError
from app.settings import Settings
from app.settings.files import env_file_text
from app.simulator import Simulator
from app.simulator.controls import API_MODES, CONTROL_PATH

ORG_PORT, WORKFORCE_PORT = 8101, 8102

Port = Annotated[int, typer.Option(min=0, max=65535)]
ApiMode = StrEnum("ApiMode", list(API_MODES))  # type: ignore[misc]

commands = typer.Typer(invoke_without_command=True, subcommand_metavar="[COMMAND]")


@commands.callback()
def simulate(
    context: typer.Context,
    relay: Annotated[str, typer.Option(help="Where `caserelay serve` listens.")] = "http://127.0.0.1:8000",
    per_minute: Annotated[
        int, typer.Option(min=0, max=6000, help="How many Cases the agents close each minute.")
    ] = 30,
    org_port: Port = ORG_PORT,
    workforce_port: Port = WORKFORCE_PORT,
) -> None:
    """Run a simulated Salesforce org and workforce API on this machine, until Ctrl-C.

    While it runs, the commands below steer it from another terminal.
    """
    context.obj = workforce_port
    if context.invoked_subcommand:
        return
    # A new seed each time, or a second run would close the first run's Case ids again.
    seed = random.getrandbits(32)
    with (
        Simulator(seed, org_port=org_port, workforce_port=workforce_port) as sim,
        suppress(KeyboardInterrupt),
    ):
        print(
            "The simulator is running. These settings reach it; `caserelay init --simulator` writes them:\n"
        )
        print(env_file_text(sim.settings()), flush=True)
        _connect_outbox(sim, relay)
        sim.workforce.latency = 0.1
        while True:
            if per_minute:
                sim.org.close(sim.org.create_cases(1), by=random.choice(sim.org.agents))
                accepted = len({request.case_id for request in sim.workforce.accepted})
                print(
                    f"{len(sim.org.closures)} Cases closed; the workforce API has accepted {accepted}",
                    flush=True,
                )
            time.sleep(60 / (per_minute or 1))


@commands.command()
def close(
    context: typer.Context,
    count: Annotated[int, typer.Option(min=1, max=10_000, help="How many Cases to close.")] = 1,
    by_customer: Annotated[bool, typer.Option("--by-customer", help="A customer closes them.")] = False,
    lose_message: Annotated[bool, typer.Option("--lose-message", help="Send no outbound message.")] = False,
) -> None:
    """Have an agent close a new Case."""
    _steer(context, "close", count=count, by_customer=by_customer, lose_message=lose_message)


@commands.command()
def api(context: typer.Context, mode: Annotated[ApiMode, typer.Argument(case_sensitive=False)]) -> None:
    """Make the workforce API fail, or work again.

    With down, it answers 503. With reject, it answers 422. With hang, it stores each closure but never
    answers. With ok, it works normally.
    """
    _steer(context, "api", mode=mode)


@commands.command()
def show(context: typer.Context, number: str) -> None:
    """Show the Case with this number as Salesforce has it, with its key."""
    _steer(context, "show", number=number)


@commands.command()
def export(context: typer.Context) -> None:
    """Print what the workforce API has stored, as CSV."""
    _steer(context, "export")


def _steer(context: typer.Context, action: str, **options: object) -> None:
    url = f"http://127.0.0.1:{context.obj}{CONTROL_PATH}{action}"
    try:
        reply = httpx.post(url, json=options, trust_env=False, timeout=30)
    except httpx.TransportError:
        raise RelayError(
            f"no simulator is running on port {context.obj}. Start `caserelay simulate` in another terminal"
        ) from None
    if not reply.is_success:
        raise NotFound(reply.text[:200])
    print(reply.text, end="")


def _connect_outbox(sim: Simulator, relay: str) -> None:
    try:
        settings = Settings.load(**{name.lower(): value for name, value in sim.settings().items()})
    except RelayError as error:
        print(
            f"caserelay's settings cannot be read in this folder: {error}.\n"
            "The simulator needs their ingest token, so it will send no outbound messages, and only\n"
            "reconcile will find the closures. To fix that, write .env and start the simulator again.\n"
        )
        return
    if settings.reconcile_only:
        print("CASERELAY_RECONCILE_ONLY is set, so no outbound messages are sent.\n")
    else:
        query = urlencode({"token": settings.ingest_token[0].get_secret_value()})
        sim.outbox.url = f"{relay.rstrip('/')}/salesforce/outbound?{query}"


def default_settings() -> dict[str, str]:
    """The settings for `caserelay simulate` on its default ports, with intervals short enough to watch."""
    with Simulator() as sim:
        settings = sim.settings()
    for name, port in (("SALESFORCE_URL", ORG_PORT), ("WORKFORCE_URL", WORKFORCE_PORT)):
        settings[name] = urlsplit(settings[name])._replace(netloc=f"127.0.0.1:{port}").geturl()
    return settings | {"WRITEBACK_INTERVAL": "2", "RECONCILE_INTERVAL": "30"}
