"""REPEAT_WINDOW: an agent who closes a Case again soon is credited once. Pure."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from app.core.reasons import Why
from app.trigger.closures import KnownClosure
from app.trigger.decisions import LeftOut


class Repeats:
    """The closures of one Case that another may repeat, by agent."""

    def __init__(self, window: float | None) -> None:
        self._window = window or 0
        self._standing: dict[str | None, list[datetime]] = defaultdict(list)
        self._cancelled: dict[str | None, list[datetime]] = defaultdict(list)

    def add(self, agent_id: str | None, at: datetime) -> None:
        insort(self._standing[agent_id], at)

    def add_cancelled(self, agent_id: str | None, at: datetime) -> None:
        """One that an operator has cancelled makes no new repeats, but does not revive those that it made."""
        insort(self._cancelled[agent_id], at)

    def verdict(self, closure: KnownClosure, agent_id: str) -> LeftOut | None:
        # The verdict's subject is its window, so that a shorter setting revives nothing.
        noted = [float(note.subject or 0) for note in closure.notes if note.reason == Why.REPEAT]
        window = max([self._window, *noted])
        others = [self._standing[agent_id], self._cancelled[agent_id] if noted else []]
        if window and _has_near(others, closure.at.replace(microsecond=0), timedelta(seconds=window)):
            return LeftOut(Why.REPEAT, str(float(window)))
        return None


def _has_near(sorted_lists: Iterable[list[datetime]], at: datetime, window: timedelta) -> bool:
    for times in sorted_lists:
        place = bisect_left(times, at - window)
        if place < len(times) and times[place] <= at + window:
            return True
    return False
