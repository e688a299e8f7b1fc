"""The demo: the real service on loopback, between a simulated org and an API that has bad moments."""

import asyncio
import os
import secrets
import sys
import tempfile
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from app import logs
from app.auth import access
from app.cli import demo_scenes
from app.cli.common import print_table, progress_bars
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


def demo(
    cases: Annotated[int, typer.Option(min=1, max=200_000, help="How many Cases the agents close.")] = 500,
    exit: Annotated[
        bool, typer.Option("--exit", help="Exit at the end: with 0 if all was delivered, else 1.")
    ] = False,
) -> None:
    """Run the real service against a simulated org and workforce API."""
    stay = not exit and sys.stdout.isatty()
    # The demo must not pick up a real database, org or alert URL, nor send loopback calls to a proxy.
    for name in list(os.environ):
        if name.upper().startswith(PREFIX) or name.upper().endswith("_PROXY"):
            del os.environ[name]
    with (
        tempfile.TemporaryDirectory(prefix="caserelay-demo-") as folder,
        Path(folder, "service.log").open("w") as log,
        Simulator() as sim,
        Service(_settings(sim, Path(folder))) as service,
    ):
        logs.configure("info", service.redact, log)
        service.migrate()
        succeeded = stay
        with suppress(KeyboardInterrupt):
            succeeded = asyncio.run(_run(service, sim, cases, stay))
    raise typer.Exit(0 if succeeded else 1)


def _settings(sim: Simulator, folder: Path) -> Settings:
    tokens = {name: secrets.token_hex(24) for name in ("INGEST_TOKEN", "OPERATOR_TOKEN", "STORAGE_KEY")}
    values = sim.settings() | HURRIED | tokens | {"DATABASE_URL": f"sqlite:///{folder / 'demo.db'}"}
    values["START_AT"] = iso(utcnow() - timedelta(days=2))
    return Settings.load(_env_file=None, **{name.lower(): value for name, value in values.items()})


async def _run(service: Service, sim: Simulator, cases: int, stay: bool) -> bool:
    stop = asyncio.Event()
    with server.listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        running = asyncio.create_task(server.run(service, stop, listener=listener, work=True))
        try:
            token = service.settings.ingest_token[0].get_secret_value()
            sim.outbox.url = f"{url}/salesforce/outbound?token={token}"
            with service.db.write() as tx:
                ticket = access.open_session(tx, service.settings.operator_token[0].get_secret_value())
            print(f"Console: {url}/login?ticket={ticket}\n", flush=True)
            print("Messages are repeated and reordered; the API fails 10% of calls and hangs on 1%.\n")
            is_complete = await _close_cases(sim, cases)
            peak = sim.workforce.peak
            _print_tally(sim, service.settings.max_running_jobs)
            if is_complete:
                print("\nEvery closed Case holds its key.")
                await demo_scenes.show(service, sim)
            else:
                print("\nNot every closure came through.")
            if stay:
                print("\nThe agents go on, and a few Cases go wrong for you to fix. Ctrl-C ends it.")
                await demo_scenes.go_on(service, sim)
            return is_complete and peak <= service.settings.max_running_jobs
        finally:
            stop.set()
            await running


async def _close_cases(sim: Simulator, cases: int) -> bool:
    """Whether the API was told of each closure rightly, and its Case got the key and kept its owner."""
    sim.workforce.latency, sim.workforce.error_rate, sim.workforce.hang_rate = 0.1, 0.1, 0.01
    sim.outbox.repeat, sim.outbox.delay, sim.outbox.max_delay = 0.2, 0.2, 1
    case_ids, agents = sim.org.create_cases(cases), sim.org.agents
    for turn, agent in enumerate(agents):
        sim.org.close(case_ids[turn :: len(agents)], by=agent)

    with progress_bars() as progress:
        task, give_up_at = progress.add_task("Keys on Cases", total=cases), time.monotonic() + PATIENCE
        told = keyed = 0
        while keyed < cases and time.monotonic() < give_up_at:
            await asyncio.sleep(0.2 + cases / 10_000)
            if (now := await asyncio.to_thread(_told_and_keyed, sim)) != (told, keyed):
                (told, keyed), give_up_at = now, time.monotonic() + PATIENCE
            progress.update(task, completed=keyed)
    return keyed == cases and not _miscredited(sim) and not _owners_moved(sim)


def _told_and_keyed(sim: Simulator) -> tuple[int, int]:
    keys = {(request.case_id, request.secret_key) for request in list(sim.workforce.accepted)}
    keyed = sum((case["Id"], case["Secret_Key__c"]) in keys for case in sim.org.records("Case"))
    return len({case_id for case_id, _ in keys}), keyed


def _miscredited(sim: Simulator) -> int:
    closures = {(closure.case_id, closure.agent_id) for closure in sim.org.closures}
    return sum((request.case_id, request.agent_id) not in closures for request in sim.workforce.accepted)


def _owners_moved(sim: Simulator) -> int:
    return sum(case["OwnerId"] != sim.org.queue_id for case in sim.org.records("Case"))


def _print_tally(sim: Simulator, limit: int) -> None:
    """Nothing here is taken from the service's own records."""
    print("\nAs the simulator saw it:")
    told, keyed = _told_and_keyed(sim)
    rows = [
        ("Cases closed", len(sim.org.closures)),
        ("Closures the API accepted", told),
        ("Credited to the wrong agent", _miscredited(sim)),
        ("Requests, with retries", len(sim.workforce.requests)),
        ("Repeated after a timeout", len(sim.workforce.accepted) - told),
        ("Most requests at once", f"{sim.workforce.peak} (limit {limit})"),
        ("Cases that hold their key", keyed),
        ("Owners moved", _owners_moved(sim)),
    ]
    print_table((), rows)
