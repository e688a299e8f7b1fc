"""`caserelay simulate`: an org and a workforce API to try the service with."""

import random
import time
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlencode, urlsplit

import typer

from app.core.errors import RelayError
from app.settings import Settings
from app.settings.files import env_file_text
from app.simulator import Simulator

ORG_PORT, WORKFORCE_PORT = 8101, 8102

Port = Annotated[int, typer.Option(min=0, max=65535)]


def simulate(
    relay: Annotated[str, typer.Option(help="Where `caserelay serve` listens.")] = "http://127.0.0.1:8000",
    per_minute: Annotated[int, typer.Option(min=0, max=6000, help="Cases that the agents close.")] = 30,
    org_port: Port = ORG_PORT,
    workforce_port: Port = WORKFORCE_PORT,
) -> None:
    """Run a simulated org and workforce API on loopback, until Ctrl-C."""
    # A new seed each time, or a second run would close the first run's Case ids again.
    seed = random.getrandbits(32)
    with (
        Simulator(seed, org_port=org_port, workforce_port=workforce_port) as sim,
        suppress(KeyboardInterrupt),
    ):
        print("The settings that reach this simulator, as `caserelay init --simulator` writes them:\n")
        print(env_file_text(sim.settings()), flush=True)
        try:
            settings = Settings.load(**{name.lower(): value for name, value in sim.settings().items()})
            if settings.reconcile_only:
                print("RECONCILE_ONLY is set, so no outbound messages are sent.\n")
            else:
                query = urlencode({"token": settings.ingest_token[0].get_secret_value()})
                sim.outbox.url = f"{relay.rstrip('/')}/salesforce/outbound?{query}"
        except RelayError as error:
            print(f"No outbound messages are sent, so only reconcile finds the closures: {error}\n")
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


def default_settings() -> dict[str, str]:
    """The settings for `caserelay simulate` on its default ports, with intervals short enough to watch."""
    with Simulator() as sim:
        settings = sim.settings()
    for name, port in (("SALESFORCE_URL", ORG_PORT), ("WORKFORCE_URL", WORKFORCE_PORT)):
        settings[name] = urlsplit(settings[name])._replace(netloc=f"127.0.0.1:{port}").geturl()
    return settings | {"WRITEBACK_INTERVAL": "2", "RECONCILE_INTERVAL": "30"}
