"""A drain with PostgreSQL some milliseconds away, as a managed one is, beside pgqueuer on the same link."""

from collections import defaultdict
from itertools import product
from statistics import median

from benchmarks.drain import backlog, drain_caserelay
from benchmarks.output import progress, spread, table
from benchmarks.peers.launch import PEERS
from benchmarks.rig import Plan, Rig, limit, measure_round_trip
from benchmarks.sink import Sink

LATENCY_MS = 100


def run(rig: Rig, plan: Plan) -> str:
    if "postgresql" not in plan.databases:
        return "Skipped: it needs PostgreSQL."
    drains = {"caserelay": drain_caserelay, "pgqueuer": PEERS["pgqueuer"].drain}
    systems = [name for name in drains if name in plan.systems]
    if "pgqueuer" in systems and (missing := PEERS["pgqueuer"].missing()):
        progress(f"Skipped pgqueuer: {missing}.")
        systems.remove("pgqueuer")
    rates: dict[tuple[float, str], list[float]] = defaultdict(list)
    measured: dict[float, list[float]] = defaultdict(list)
    for _, ms, name in product(range(plan.repeats), plan.round_trips, systems):
        with (
            rig.database("postgresql") as near,
            rig.distant(near, ms) as url,
            Sink(LATENCY_MS, backlog(plan, LATENCY_MS)) as sink,
        ):
            measured[ms].append(measure_round_trip(url))
            rates[ms, name].append(rate := drains[name](url, sink).rate)
        progress(f"distance, {ms:g} ms, {name}: {rate:,.0f}/s, {rate / limit(LATENCY_MS):.1%}")
    lines = [
        [
            f"{ms:g} ms, measured {median(measured[ms]):.1f}",
            name,
            f"{median(own):,.0f}",
            spread(own),
            f"{median(own) / limit(LATENCY_MS):.1%}",
        ]
        for (ms, name), own in rates.items()
    ]
    header = ["Round trip", "System, with a global cap", "Jobs/s", "Range", "Of limit"]
    return f"API latency {LATENCY_MS} ms:\n\n{table(header, lines, labels=2)}"
