"""What is measured on a bad day, in unscaled seconds and in the same way for every system.

A closure is delivered at the moment when the API sent the success reply that the system recorded. Its wait
runs from the moment when it was closed, so intake is included. A closure that is not delivered when the run
is cut off counts with the time that it has waited so far. Any figure that it could still raise is shown as
a lower bound.

A system has caught up when it has delivered every closure from before the end of the fault, and the time is
counted from that end. On a day without a fault, it is counted from the end of the arrivals.

A request is wasted if the system recorded any result for it other than success. That includes a refused
connection, which the API never sees.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil

from app.simulator import Workforce
from benchmarks.rig import InvalidRun
from tests.support.bad_days import MINUTE, Day
from tests.support.events import case_id


@dataclass(frozen=True, order=True)
class Wait:
    seconds: float
    is_lower_bound: bool = False

    def __str__(self) -> str:
        short = self.seconds < 5 * MINUTE
        length = f"{self.seconds:.1f} s" if short else f"{self.seconds / MINUTE:.1f} min"
        return f"over {length}" if self.is_lower_bound else length


@dataclass(frozen=True)
class Capacity:
    """For an API with a limit, over the time in which closures arrive. The backlog lasts longer than that."""

    used: float  # The share of its slots' time that it spent on requests.
    refused: float  # The share of requests that got a 503.


@dataclass(frozen=True)
class Figures:
    closures: int
    median: Wait
    p90: Wait
    catch_up: Wait
    wasted: int
    doubled: int  # Closures that the API stored more than once.
    undelivered: int
    ended: float
    capacity: Capacity | None


def work_out(
    day: Day,
    api: Workforce,
    attempts: Sequence[tuple[str, str]],
    seconds_at: Callable[[datetime], float],
    ended: float,
) -> Figures:
    """`attempts` has the Case id and the outcome of each attempt, from the system's own database."""
    succeeded = {case for case, outcome in attempts if outcome == "success"}
    # A reply can leave just as its client gives up. The client then asks again, so the last reply is the one.
    replied = {each.case_id: seconds_at(each.answered_at) for each in api.accepted if each.status == 200}
    if invented := succeeded - replied.keys():
        raise InvalidRun(f"{len(invented):,} closures are recorded as delivered, but got no success reply")
    closed = {case_id(number): moment for number, moment in enumerate(day.arrivals())}

    def wait(case: str, since: float) -> Wait:
        return Wait(max(0, replied[case] - since)) if case in succeeded else Wait(ended - since, True)

    waits = [wait(case, moment) for case, moment in closed.items()]
    recovery = day.fault.end if day.fault else day.length
    behind = [wait(case, recovery) for case, moment in closed.items() if moment <= recovery]
    return Figures(
        closures=len(closed),
        median=percentile(waits, 50),
        p90=percentile(waits, 90),
        catch_up=percentile(behind, 100),
        wasted=sum(outcome != "success" for _, outcome in attempts),
        doubled=sum(count > 1 for count in Counter(each.case_id for each in api.accepted).values()),
        undelivered=len(closed) - len(succeeded),
        ended=ended,
        capacity=_capacity(day, api, seconds_at) if day.capacity else None,
    )


def percentile(waits: Sequence[Wait], percent: int) -> Wait:
    """It is exact only if no unfinished wait is among the shortest `percent` in a hundred."""
    shortest = sorted(waits)[: ceil(len(waits) * percent / 100)]
    return Wait(shortest[-1].seconds, any(each.is_lower_bound for each in shortest))


def _capacity(day: Day, api: Workforce, seconds_at: Callable[[datetime], float]) -> Capacity:
    requests = [
        each for each in api.requests if each.answered_at and seconds_at(each.arrived_at) < day.length
    ]
    served = [each for each in requests if each.accepted]
    busy = sum(min(seconds_at(each.answered_at), day.length) - seconds_at(each.arrived_at) for each in served)
    return Capacity(busy / (day.capacity * day.length), 1 - len(served) / len(requests) if requests else 0)
