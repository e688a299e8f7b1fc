"""`@schedule`: a function that gives the job or chain to start in each period."""

from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple, TypeVar

from cronsim import CronSim, CronSimError

F = TypeVar("F", bound=Callable[[], Any])


class Schedule(NamedTuple):
    cron: str
    function: Callable[[], Any]


# Every schedule that this process has imported, by its function's module and name.
SCHEDULES: dict[str, Schedule] = {}


def schedule(cron: str) -> Callable[[F], F]:
    """Call the function at each time that `cron` names in TIMEZONE, and start what it returns."""
    if not isinstance(cron, str):
        raise TypeError('@schedule takes a cron expression, as in @schedule("0 2 * * *")')
    try:
        next_time(cron, datetime.now(UTC), UTC)
    except (CronSimError, StopIteration) as error:
        raise ValueError(f"@schedule({cron!r}) is not a valid cron expression: {error}") from None

    def register(function: F) -> F:
        name = f"{function.__module__}.{function.__qualname__}"
        if name in SCHEDULES:
            raise ValueError(f"{name} has two schedules; give each a function with its own name")
        SCHEDULES[name] = Schedule(cron, function)
        return function

    return register


def next_time(cron: str, after: datetime, zone: tzinfo) -> datetime:
    """In UTC. A fixed time in an hour that the clocks repeat comes once, in its first pass."""
    # During the second pass, cronsim gives times of the first, which are over.
    times = (moment.astimezone(UTC) for moment in CronSim(cron, after.astimezone(zone)))
    return next(moment for moment in times if moment > after)
