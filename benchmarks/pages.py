"""How long each console page takes with many callouts stored: `python -m benchmarks.pages`.

The server is `caserelay serve --no-worker`, so the backlog stays as it was seeded. Each figure is the median
of three requests over loopback, after one that warms the caches. It exits with 1 if any misses the target.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

from sqlalchemy import update

from app.auth import access
from app.core.times import iso, utcnow
from app.db import Database, schema
from app.reports import days
from app.salesforce.sync import backfill
from app.service import Service
from app.simulator import Simulator
from benchmarks.seed import agent_id, case_id, count_days, seed, vacuum
from tests.support.postgres import Postgres
from tests.support.relay import OPERATOR_TOKEN, Processes, as_settings, environment

TARGET_MS = 300
# The share of the callouts that is still waiting.
SHAPES = {"delivered": 0.01, "waiting": 0.99}


def pages(callouts: int) -> dict[str, str]:
    middle = callouts // 2
    hours_ago, month_ago = (iso(utcnow() - timedelta(hours=hours)) for hours in (6, 24 * 30))
    states = ("pending", "retrying", "held", "delivered", "failed")
    return {
        "overview": "/",
        "overview, 24 hours": "/?range=24h",
        "callouts": "/callouts",
        "callouts, a deep page": f"/callouts?cursor={middle}",
        **{f"state {state}": f"/callouts?state={state}" for state in states},
        **{
            f"write-back {state}": f"/callouts?writeback={state}"
            for state in ("written", "failed", "skipped")
        },
        "agent": f"/callouts?agent_id={agent_id(7)}",
        "agent, pending": f"/callouts?agent_id={agent_id(7)}&state=pending",
        "closed in the last 6 hours": f"/callouts?since={hours_ago}",
        "closed over 6 hours ago": f"/callouts?until={hours_ago}",
        "closed over 30 days ago": f"/callouts?until={month_ago}",
        "failed in the last 30 days": f"/callouts?state=failed&since={month_ago}",
        "search by number": f"/callouts?q={middle}",
        "search by id": f"/callouts?q={case_id(middle)}",
        "search by id, pending": f"/callouts?q={case_id(middle)}&state=pending",
        "search, no match": "/callouts?q=99999999",
        "one callout": f"/callouts/{middle}",
        "count to resend the failed": "/bulk/resend?state=failed",
        "count to cancel the pending": "/bulk/cancel?state=pending",
        "reports, 30 days": f"/reports?first={month_ago[:10]}",
        "events": "/events",
        "chains": "/chains",
        "one chain": "/chains/1",
        "audit": "/audit",
        "/api/v1/stats": "/api/v1/stats",
        "/metrics": "/metrics",
    }


def fill(url: str, callouts: int, shape: str) -> None:
    """What waits is a backfill's. A worker has counted every day, and today has changed since."""
    waiting = round(callouts * SHAPES[shape])
    with Simulator() as sim, Service(as_settings(environment(sim, url))) as service:
        db = service.db
        service.migrate()
        seed(db, callouts - waiting, waiting)
        with db.write() as tx:
            yesterday = backfill.Backfill(since=tx.now - timedelta(days=1), until=tx.now)
            backfill.start(tx, yesterday, 1, "benchmark")
            tx.execute(
                update(schema.callouts).where(schema.callouts.c.state == "pending").values(backfill_id=1)
            )
        vacuum(db)
        count_days(service)
        with db.write() as tx:
            today = [day for day in days.not_frozen(tx) if day.since <= tx.now][-1]
            days.change(tx, today, fingerprint=None)


def measure(url: str, callouts: int, folder: Path) -> dict[str, float]:
    with closing(Database(url)) as db, db.write() as tx:
        ticket = access.open_session(tx, OPERATOR_TOKEN)
    with Simulator() as sim, Processes(folder, environment(sim, url)) as processes:
        client = processes.serve("--no-worker")
        client.get("/login", params={"ticket": ticket})

        def milliseconds(path: str) -> float:
            began = time.perf_counter()
            client.get(path).raise_for_status()
            return (time.perf_counter() - began) * 1000

        timings = {name: [milliseconds(path) for _ in range(4)] for name, path in pages(callouts).items()}
    return {name: statistics.median(taken[1:]) for name, taken in timings.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--callouts", type=int, default=1_000_000)
    parser.add_argument("--shape", choices=SHAPES, help="default: both")
    parser.add_argument("--database", choices=("sqlite", "postgresql"), help="default: both")
    options = parser.parse_args()

    columns = {}
    for database in [options.database] if options.database else ["sqlite", "postgresql"]:
        for shape in [options.shape] if options.shape else SHAPES:
            print(f"{database}: seeding {options.callouts:,} callouts, mostly {shape}", file=sys.stderr)
            with ExitStack() as stack:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                url = f"sqlite:///{folder / 'pages.db'}"
                if database == "postgresql":
                    url = stack.enter_context(Postgres(durable=False)).new_database()
                fill(url, options.callouts, shape)
                columns[f"{database}, {shape}"] = measure(url, options.callouts, folder)

    print(f"{'median, ms':28}", *(f"{title:>22}" for title in columns))
    for name in pages(options.callouts):
        print(f"{name:28}", *(f"{column[name]:22.0f}" for column in columns.values()))
    slowest = max(max(column.values()) for column in columns.values())
    print(f"\nThe slowest took {slowest:.0f} ms; the target is {TARGET_MS} ms.")
    return int(slowest > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
