"""The figures of the bad days, and how caserelay's compare with its targets."""

from collections.abc import Iterator, Sequence

from benchmarks.bad_days.figures import Figures, Wait
from benchmarks.bad_days.runs import Result
from benchmarks.output import table
from tests.support.bad_days import MINUTE

LEAST_USED, MOST_REFUSED = 0.85, 0.35

# What is measured, its target, the figure, and whether the target is met.
Check = tuple[str, str, str, str]


def describe(results: Sequence[Result]) -> Iterator[str]:
    header = ["Day", "System", "Closures", "Median", "90th percentile", "Catch-up", "Wasted", "Stored twice"]
    header += ["Not delivered", "Cores busy", "Timers late"]
    yield table(header, map(_row, results), labels=2)
    trusted = [each for each in results if not each.load.is_too_high]
    if any(each.figures.undelivered for each in results):
        yield 'A time marked "over" is a lower bound: closures still waited when the run was cut off.'
    for each in results:
        if capacity := each.figures.capacity:
            yield (
                f"{each.run.day.title}, {each.run.system.label}: {capacity.used:.1%} of the API's capacity "
                f"was used, and {capacity.refused:.1%} of requests were refused."
            )
    peers = {each.run.name: each.figures for each in trusted if not each.run.system.is_caserelay}
    checks = [
        [each.run.name, each.run.system.label, *check]
        for each in trusted
        if each.run.system.is_caserelay
        for check in _checks(each.run.name, each.figures, peers.get(each.run.name))
    ]
    if checks:
        yield "caserelay's targets. Each ratio is caserelay's figure divided by pgqueuer's."
        yield table(["Day", "System", "Measure", "Target", "Result", "Met"], checks, labels=4)


def _row(result: Result) -> list[str]:
    figures, load = result.figures, result.load
    cut_off = f" after {figures.ended / MINUTE:.0f} min" if figures.undelivered else ""
    return [
        result.run.day.title,
        result.run.system.label + (" (run refused)" if load.is_too_high else ""),
        f"{figures.closures:,}",
        *map(str, (figures.median, figures.p90, figures.catch_up)),
        f"{figures.wasted:,}",
        f"{figures.doubled:,}",
        f"{figures.undelivered:,}{cut_off}",
        f"{load.busy:.0%}",
        f"{load.late_seconds:.2f} s",
    ]


def _checks(day: str, ours: Figures, peer: Figures | None) -> Iterator[Check]:
    if peer:
        yield "90th percentile", "1.5 at most, or within 60 s", *_waits(ours.p90, peer.p90, 1.5, MINUTE)
    if peer and day in ("hang", "outage"):
        yield "Requests wasted", "0.5 at most", *_counts(ours.wasted, peer.wasted)
    if peer and day == "hang":
        yield "Stored twice", "0.5 at most", *_counts(ours.doubled, peer.doubled)
    if peer and day == "outage":
        yield "Catch-up", "0.5 at most", *_waits(ours.catch_up, peer.catch_up, 0.5)
    if ours.capacity:
        used, refused = ours.capacity.used, ours.capacity.refused
        yield "Capacity used", f"{LEAST_USED:.0%} at least", f"{used:.1%}", _yes(used >= LEAST_USED)
        yield (
            "Requests refused",
            f"{MOST_REFUSED:.0%} at most",
            f"{refused:.1%}",
            _yes(refused <= MOST_REFUSED),
        )


def _waits(ours: Wait, peer: Wait, most: float, margin: float | None = None) -> tuple[str, str]:
    """caserelay's lower bound can prove only a miss, and pgqueuer's only that the target is met."""
    if ours.is_lower_bound and peer.is_lower_bound:
        return "both were cut off", "unknown"
    gap = ours.seconds - peer.seconds
    is_met = ours.seconds <= most * peer.seconds or (margin is not None and gap <= margin)
    is_open = ours.is_lower_bound if is_met else peer.is_lower_bound
    bound = "over " if ours.is_lower_bound else "under " if peer.is_lower_bound else ""
    result = f"{bound}{_ratio(ours.seconds, peer.seconds)} ({gap:+,.0f} s)"
    return result, "unknown" if is_open else _yes(is_met)


def _counts(ours: int, peer: int) -> tuple[str, str]:
    return _ratio(ours, peer), _yes(ours <= peer / 2)


def _ratio(ours: float, peer: float) -> str:
    return f"{ours / peer:.2f}" if peer else f"{ours:,.0f} against 0"


def _yes(is_met: bool) -> str:
    return "yes" if is_met else "no"
