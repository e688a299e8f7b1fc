"""At an ordinary load: how soon a closure is sent after its Ack. And what a service at rest costs."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import product
from math import ceil
from pathlib import Path
from subprocess import Popen

from app.simulator import Simulator, outbound_message
from benchmarks.checks import all_sent
from benchmarks.output import progress, table
from benchmarks.rig import DATABASES, InvalidRun, Plan, Rig, caserelay
from benchmarks.sink import Sink
from tests.support.events import ORG, closed
from tests.support.relay import Client, environment
from tests.support.waiting import until

PER_MINUTE, CLOSURES, API_MS = 200, 100, 100
LAYOUTS = {"`serve`": False, "`serve --no-worker` and `worker`": True}
# Seconds for the periodic jobs that run at start.
SETTLE = 2


def run(rig: Rig, plan: Plan) -> str:
    return f"{_delays(rig, plan)}\n\n{_idle(rig, plan)}"


def _delays(rig: Rig, plan: Plan) -> str:
    closures, cells = plan.jobs or CLOSURES, list(product(LAYOUTS, plan.databases))
    progress(f"latency: {closures * 60 / PER_MINUTE:.0f} s of closures")
    with ExitStack() as stack, ThreadPoolExecutor(len(cells)) as threads:
        started = [_start(stack, rig, database, LAYOUTS[layout], closures) for layout, database in cells]
        time.sleep(SETTLE)
        runs = [threads.submit(_trickle, *cell, seed) for seed, cell in enumerate(started)]
        rows = [
            [layout, DATABASES[database], *(f"{_percentile(run.result(), p):.1f}" for p in (50, 99, 100))]
            for (layout, database), run in zip(cells, runs, strict=True)
        ]
    header = ["Processes", "Database", "p50, ms", "p99, ms", "Most, ms"]
    title = f"From the Ack to arrival at the API, for {closures} closures at {PER_MINUTE} a minute"
    return f"{title}:\n\n{table(header, rows, labels=2)}"


def _start(
    stack: ExitStack, rig: Rig, database: str, apart: bool, closures: int
) -> tuple[Client, Popen[bytes], Sink]:
    url = stack.enter_context(rig.database(database))
    sink = stack.enter_context(Sink(API_MS, closures))
    processes = stack.enter_context(caserelay(url, sink.url))
    relay = processes.serve("--no-worker") if apart else processes.serve()
    worker = processes.start("worker") if apart else relay.process
    until(lambda: relay.api("stats")["workers"], every=0.2)
    return relay, worker, sink


def _trickle(relay: Client, worker: Popen[bytes], sink: Sink, seed: int) -> list[float]:
    """Milliseconds. One is negative if the request overtook the Ack."""
    # Random moments, so that the closures cannot fall into step with a poll.
    chance, began, acks = random.Random(seed), time.monotonic(), {}
    moments = sorted(chance.uniform(0, sink.jobs * 60 / PER_MINUTE) for _ in range(sink.jobs))
    for number, moment in enumerate(moments):
        time.sleep(max(0, began + moment - time.monotonic()))
        record = closed(number)
        relay.ingest("outbound", content=outbound_message(ORG, [record])).raise_for_status()
        acks[record["Id"].encode()] = time.monotonic()
    arrivals = all_sent(sink, worker).arrivals
    return [(arrivals[case_id] - ack) * 1000 for case_id, ack in acks.items()]


def _percentile(values: list[float], percent: int) -> float:
    return sorted(values)[ceil(len(values) * percent / 100) - 1]


def _idle(rig: Rig, plan: Plan) -> str:
    progress(f"latency: {plan.idle} s at rest")
    with ExitStack() as stack:
        relays = {}
        for database in plan.databases:
            url, sim = stack.enter_context(rig.database(database)), stack.enter_context(Simulator())
            relays[database] = stack.enter_context(caserelay(**environment(sim, url, org=True))).serve()
        for relay in relays.values():
            until(lambda relay=relay: relay.api("stats")["reconciled_at"], every=0.2)
        time.sleep(SETTLE)
        before = {database: _cpu_seconds(relay.process) for database, relay in relays.items()}
        time.sleep(plan.idle)
        rows = [
            [DATABASES[database], f"{(_cpu_seconds(relay.process) - before[database]) / plan.idle:.2%}"]
            for database, relay in relays.items()
        ]
    title = f"`serve` at rest for {plan.idle} s with an org connected, PostgreSQL's own processes aside"
    return f"{title}:\n\n{table(['Database', 'Share of a core'], rows)}"


def _cpu_seconds(process: Popen[bytes]) -> float:
    if process.poll() is not None:
        raise InvalidRun(f"the service ended with status {process.returncode}")
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
