"""Large walks and a lossy org, with default settings unless a scenario says otherwise.

python -m benchmarks.large_work [--postgresql] [walk batch lossy backfill allowance]
"""

import argparse
import io
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil

from app import logs
from app.core.redaction import Redactor
from app.core.times import utcnow
from app.jobs import Batch, Context, Job, Ouroboros
from app.service import Service
from app.simulator import Simulator, outbound_message
from app.simulator.org import Call
from tests.support.postgres import Postgres
from tests.support.relay import Client, Processes, as_settings, environment
from tests.support.waiting import until
from tests.support.world import World

MILLION = 1_000_000
PLUGIN = "benchmarks.large_work"
# Every Case passes it, which leaves the most keys to write back.
FILTER = "RecordType.DeveloperName = 'Support'"


class Walk(Ouroboros):
    job_name = "benchmark.walk"

    def fetch(self, ctx: Context, after: int | None, limit: int) -> list[dict[str, Any]]:
        return [{"id": n, "text": f"{n:0200}"} for n in range(after or 0, MILLION + 1)[1 : limit + 1]]

    def key(self, record: dict[str, Any]) -> int:
        return record["id"]

    def execute(self, ctx: Context, chunk: list[dict[str, Any]]) -> None:
        ctx.shared["sum"] += sum(record["id"] for record in chunk)


class Spool(Batch):
    job_name = "benchmark.spool"

    def start(self, ctx: Context) -> Iterator[dict[str, Any]]:
        return ({"id": n, "text": f"{n:0200}"} for n in range(1, MILLION + 1))

    def execute(self, ctx: Context, scope: list[dict[str, Any]]) -> None:
        ctx.shared["sum"] += sum(record["id"] for record in scope)


def megabytes(client: Client, which: str = "VmRSS") -> int:
    """Of the server and its children, such as the plugin process."""
    server = psutil.Process(client.process.pid)
    statuses = [Path(f"/proc/{each.pid}/status").read_text() for each in (server, *server.children())]
    return sum(map(int, re.findall(rf"{which}:\s+(\d+)", "".join(statuses)))) // 1024


def live_delay(sim: Simulator) -> float:
    """Close one Case, and return the seconds until the workforce API hears of it."""
    seen, began = len(sim.workforce.requests), time.monotonic()
    (case,) = sim.org.create_cases(1)
    sim.org.close(case)
    request = until(
        lambda: next((r for r in sim.workforce.requests[seen:] if r.case_id == case), None), 120, 0.1
    )
    return request.arrived_monotonic - began


def million(job: Job, url: str, folder: Path) -> str:
    with Simulator() as sim, Processes(folder, environment(sim, url, plugins=PLUGIN)) as processes:
        client = processes.serve()
        sim.outbox.url = client.outbound_url
        with Service(as_settings(processes.values)) as service, service.transaction() as tx:
            job.set_shared("sum", 0).execute(tx)
        early, delays = 0, []
        while (chain := client.api("chains")["items"][0])["state"] == "running":
            early = early or megabytes(client) * (chain["current"]["records"] >= 100_000)
            delays.append(live_delay(sim))
        assert chain["shared"]["sum"] == MILLION * (MILLION + 1) // 2, chain
        return (
            f"{early} MB at 100,000 records, {megabytes(client)} MB at the end, "
            f"peak {megabytes(client, 'VmHWM')} MB; "
            f"the slowest of {len(delays)} live closures took {max(delays):.2f} s"
        )


def lossy(url: str, folder: Path, stamps: bool) -> str:
    quick = {"writeback_interval": 1, "reconcile_interval": 10}
    with (
        Simulator(seed=stamps) as sim,
        Processes(folder, environment(sim, url, org=True, **quick)) as processes,
    ):
        org, outbox, dice = sim.org, sim.outbox, random.Random(0)
        org.stamps, outbox.max_delay = stamps, 8
        outbox.drop = outbox.repeat = outbox.delay = outbox.thin = 0.2
        client = processes.serve()
        outbox.url = client.outbound_url
        cases = org.create_cases(4500)
        for step, count in ((org.close, 4500), (org.edit, 1500), (org.reopen, 700), (org.close, 500)):
            for case in cases[:count]:
                step(case, by=dice.choice(org.agents))
            time.sleep(4)
        client.wait_for("delivered", 5000, timeout=180, every=1)
        time.sleep(15)
        told = Counter((request.case_id, request.agent_id) for request in sim.workforce.requests)
        truth = Counter((closure.case_id, closure.agent_id) for closure in org.closures)
        report = processes.run("report", "--day", "today")
        return (
            f"{truth.total()} closures, {(truth - told).total()} missed, {(told - truth).total()} doubled or "
            f"miscredited; report: {' '.join(report.stdout.split())}"
        )


def backfill(url: str, folder: Path, count: int = 200_000) -> str:
    with Simulator() as sim, Processes(folder, environment(sim, url, org=True)) as processes:
        sim.outbox.enabled, last_week = False, utcnow() - timedelta(days=7)
        sim.org.close(cases := sim.org.create_cases(count, at=last_week), at=last_week)
        sim.outbox.enabled = True
        client = processes.serve()
        sim.outbox.url = client.outbound_url
        processes.start("backfill", "--since", last_week.date(), "--until", utcnow().date(), "--yes")
        sizes, delays = [], []
        for share in (0.1, 0.45, 0.5, 0.6, 1):
            while len(sim.workforce.requests) < share * count:
                delays.append(live_delay(sim))
                time.sleep(1)
            sizes.append(megabytes(client))
            if share == 0.5:
                client.process.kill()
                client.process.wait()
                client = processes.serve(port=client.base_url.port)
                # The dead worker's jobs keep their slots until their leases end.
                stall = live_delay(sim)
        client.wait_for("delivered", len(sim.org.closures), timeout=300, every=1)
        told = Counter(request.case_id for request in sim.workforce.requests)
        return (
            f"{len(set(cases) - set(told))} of {count:,} missed, {told.total() - len(told)} repeated; "
            f"MB at 10, 45, 50, 60 and 100%: {sizes}; the slowest of {len(delays)} live closures took "
            f"{max(delays):.2f} s, and the first after the kill {stall:.1f} s"
        )


def allowance(url: str, folder: Path, worst: bool, **settings: str) -> str:
    """An hour in simulated time.

    At worst the org has no stamps, drops and thins a fifth of its messages each, and edits closed Cases.
    """
    dice, lost = random.Random(0), 1 if "reconcile_only" in settings else 0.2 * worst
    with World(url) as world:
        org = world.org
        org.stamps = not worst
        world.command("migrate")
        world.start(**settings)
        began = world.now
        # It ends just short of the hour, when each periodic job would run once more.
        for second in range(5, 3600, 6):
            org.close(cases := org.create_cases(20))
            arriving = [case for case in cases if dice.random() >= lost]
            thin = [case for case in arriving if dice.random() < 0.2 * worst]
            if whole := [case for case in arriving if case not in thin]:
                world.send_message(whole)
            if thin:
                world.ingest("outbound", content=outbound_message(org.id, [{"Id": case} for case in thin]))
            world.let_pass(seconds=second - (world.now - began).total_seconds(), step=3)
            if worst:
                org.edit(cases[:10])
        delivered = world.api("stats")["callouts"]["delivered"]
        kinds = ", ".join(f"{n} {kind}" for kind, n in Counter(map(kind_of, org.calls)).most_common())
        return f"{len(org.calls)} API calls ({kinds}); {delivered:,} of 12,000 delivered within the hour"


def kind_of(call: Call) -> str:
    if call.soql is None:
        return call.method
    table = call.soql.partition(" FROM ")[2].split()[0]
    return f"{table} by id" if "Id IN " in call.soql else table


SCENARIOS: dict[str, dict[str, Callable[[str, Path], str]]] = {
    "walk": {"Ouroboros": lambda url, folder: million(Walk(), url, folder)},
    "batch": {"Batch": lambda url, folder: million(Spool(), url, folder)},
    "lossy": {
        "with stamps": lambda url, folder: lossy(url, folder, stamps=True),
        "without stamps": lambda url, folder: lossy(url, folder, stamps=False),
    },
    "backfill": {"killed halfway": backfill},
    "allowance": {
        "as packaged": lambda url, folder: allowance(url, folder, worst=False),
        "at worst": lambda url, folder: allowance(url, folder, worst=True),
        "with a filter": lambda url, folder: allowance(url, folder, worst=False, case_filter=FILTER),
        "with a filter, at worst": lambda url, folder: allowance(url, folder, worst=True, case_filter=FILTER),
        "reconcile alone": lambda url, folder: allowance(
            url, folder, worst=False, reconcile_only="true", reconcile_interval="60"
        ),
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SCENARIOS), metavar="SCENARIO")
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    logs.configure("error", Redactor(), io.StringIO())
    with ExitStack() as stack:
        server = stack.enter_context(Postgres()) if options.postgresql else None
        for name in options.names:
            for variant, scenario in SCENARIOS[name].items():
                with tempfile.TemporaryDirectory() as folder:
                    url = server.new_database() if server else f"sqlite:///{folder}/caserelay.db"
                    print(f"{name}, {variant}: {scenario(url, Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
