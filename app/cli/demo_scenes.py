"""What the demo shows after its first closures. The sentences and figures come from the service."""

import asyncio
import random
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from app.cli.common import print_table
from app.core.errors import RelayError
from app.core.times import utcnow
from app.monitoring import health
from app.operations.compare.kinds import WORDS
from app.operations.compare.matching import Dates
from app.operations.compare.run import compare
from app.operations.compare.their_export import read_export
from app.operations.explain import ClosureOutcome, explain
from app.operations.known_case import KnownCase
from app.reports import proof
from app.reports.report import report, span_of
from app.salesforce.sync import backfill
from app.service import Service
from app.simulator import Reply, Simulator

T = TypeVar("T")

# Seconds without progress after which the demo has failed.
PATIENCE = 60


async def show(service: Service, sim: Simulator) -> None:
    sim.workforce.error_rate = sim.workforce.hang_rate = 0
    for scene in (_a_customer_closes, _the_api_goes_down, _the_daily_proof, _an_audit):
        await asyncio.to_thread(scene, service, sim)
    sim.workforce.error_rate, sim.workforce.hang_rate = 0.1, 0.01


def _a_customer_closes(service: Service, sim: Simulator) -> None:
    print("\nA customer closes a Case in the portal, and the API does not hear of it:")
    (case_id,) = sim.org.create_cases(1)
    sim.org.close(case_id, by=sim.org.customer)

    def explanations() -> list[str]:
        with service.db.read() as tx:
            closures = explain(tx, KnownCase.stored(tx, service.settings, case_id))
        return [closure.explanation for closure in closures if closure.outcome is ClosureOutcome.LEFT_OUT]

    print(f"  {_wait_for(explanations)[0]}")


def _the_api_goes_down(service: Service, sim: Simulator) -> None:
    print("\nThe API goes down with three closures waiting, and comes back. `caserelay status` says:")
    sim.workforce.outage = "503"
    sim.org.close(sim.org.create_cases(3))
    print(f"  {_wait_for(lambda: health.check(service.db, service.settings).problems)[0].summary}")
    sim.workforce.outage = None
    print(f"  {_wait_for(lambda: _sentence_when_idle(service))}")


def _the_daily_proof(service: Service, sim: Simulator) -> None:
    org, db, settings = sim.org, service.db, service.settings
    today, before = utcnow(), len(sim.workforce.accepted)
    yesterday = today - timedelta(days=1)
    counts = {agent: 12 - 4 * place for place, agent in enumerate(org.agents[:3])}
    for agent, count in counts.items():
        org.close(org.create_cases(count), by=agent, at=yesterday)
    _wait_for(lambda: len(sim.workforce.accepted) - before >= sum(counts.values()))
    _wait_for(lambda: _sentence_when_idle(service))

    print("\nYesterday, compared with the org, as `caserelay report --day yesterday --by agent` has it:")
    with db.read() as tx:
        span = span_of(tx, yesterday.date(), today.date(), settings.timezone)
    with service.org_cases() as cases:
        proof.compare_now(db, cases, span[0])
    with db.read() as tx:
        found = report(tx, settings, span, settings.timezone)
    rows = [(row.agent_name, row.total, row.missing) for row in found.agents]
    print_table(("agent", "closures", "missing"), rows)


def _an_audit(service: Service, sim: Simulator) -> None:
    print(
        "\nThe workforce system loses a row and doubles another. `caserelay compare` finds those, and any\n"
        "request that was counted twice because it hung:"
    )
    rows, hour = sim.workforce.accepted, timedelta(hours=1)
    rows[-1] = rows[-2]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "export.csv").write_text(sim.workforce.export())
        export = read_export(service.db, path, None, None)
    counts = compare(service.db, export, Dates(utcnow() - hour, utcnow() + hour)).counts
    print_table(
        ("difference", "count", "meaning"), [(kind, n, WORDS[kind].label) for kind, n in counts.items()]
    )


def _sentence_when_idle(service: Service) -> str:
    now = health.check(service.db, service.settings)
    return "" if now.problems or any(stage.waiting for stage in now.stages) else now.health


def _wait_for(answer: Callable[[], T]) -> T:
    give_up_at = time.monotonic() + PATIENCE
    while not (found := answer()):
        if time.monotonic() > give_up_at:
            raise RelayError(f"the demo has made no progress for {PATIENCE} s")
        time.sleep(0.1)
    return found


async def go_on(service: Service, sim: Simulator) -> None:
    """Gives the console something of each kind: failed, held and retrying callouts, and a backfill."""
    org, api = sim.org, sim.workforce
    # Created well before they are closed, or their creator would count as their closer.
    unnamed = org.create_cases(2)
    await asyncio.sleep(3)
    api.script(*[Reply(422, {"success": False, "error": "This agent is not on any roster"})] * 3)
    org.close(org.create_cases(3), by=org.agents[1])
    await asyncio.sleep(3)
    api.failing_ids.update(stubborn := org.create_cases(2))
    org.close(stubborn)

    # Closed while the Flow and history tracking were off, then edited by someone else: no closer is known.
    sim.outbox.enabled = org.history_tracking = False
    old = org.create_cases(300)
    org.close(unnamed)
    org.edit(
        unnamed, by=org.agents[2], at=utcnow() + timedelta(seconds=5), **dict.fromkeys(org.schema.stamps)
    )
    org.close(old, at=utcnow() - timedelta(days=7))
    sim.outbox.enabled = org.history_tracking = True
    with service.db.write() as tx:
        last_week = backfill.Backfill(since=tx.now - timedelta(days=8), until=tx.now - timedelta(days=6))
        backfill.start(tx, last_week, len(old), "demo")
    while True:
        org.close(org.create_cases(random.randint(1, 6)), by=random.choice(org.agents))
        await asyncio.sleep(1)
