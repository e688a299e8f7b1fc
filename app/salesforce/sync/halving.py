"""Saves Cases in as few calls as the org's triggers allow.

A trigger runs once for all the Cases of a call, so one bad Case, or too many Cases, fails them all. Such a
call is halved, down to one Case. If both halves then pass, it was too large, and later calls are smaller.

Halving a call of 200 bad Cases takes 399 calls, and saves nothing. So after a long run of failures, a failed
call is halved only if its last Case can be saved alone.
"""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Generic, TypeVar

from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH, Org

# A long run of calls that failed as a whole. Halving a full call down to one Case takes nine.
MAX_FAILURES = 48
# Quick calls of the full size, after which twice the size is tried.
GROWS_AFTER = 10

# Halving cannot help with these: each is about its own record, or about a field, or passes by itself.
_NOT_FROM_NEIGHBOURS = (
    "ENTITY_IS_DELETED",
    "FIELD_CUSTOM_VALIDATION_EXCEPTION",
    "INSUFFICIENT_ACCESS_OR_READONLY",
    "INVALID_CROSS_REFERENCE_KEY",
    "INVALID_FIELD",
    "INVALID_FIELD_FOR_INSERT_UPDATE",
    "INVALID_TYPE",
    "STRING_TOO_LONG",
    "UNABLE_TO_LOCK_ROW",
)

# Whatever stands for one Case in a call.
Row = TypeVar("Row", bound=Hashable)
Results = dict[Row, OrgError | None]


class Halving(Generic[Row]):
    def __init__(
        self, org: Org, call: Callable[[list[Row]], Sequence[OrgError | None]], expects_failure: bool = False
    ) -> None:
        """With `expects_failure`, it begins as if after a long run of failures."""
        self._org, self._call = org, call
        self._failures, self._quick_calls = MAX_FAILURES if expects_failure else 0, 0

    def save(self, rows: list[Row]) -> Iterator[Results[Row]]:
        """Yields results as they become final."""
        while rows:
            size = self._org.save_size
            yield from self._halving(rows[:size])
            rows = rows[size:]

    def _halving(self, rows: list[Row]) -> Iterator[Results[Row]]:
        results = self._try(rows)
        suspects = _failed_together(results)
        if len(suspects) < 2:
            yield results
            return
        yield {row: error for row, error in results.items() if row not in suspects}
        if self._failures >= MAX_FAILURES:
            yield (sample := self._try([suspects.pop()]))
            if _failed_together(sample):
                yield {row: results[row] for row in suspects}
                return
        half = _half(suspects)
        all_passed = True
        for part in (suspects[:half], suspects[half:]):
            for part_results in self.save(part):
                all_passed = all_passed and not any(part_results.values())
                yield part_results
        if all_passed:
            self._shrink(half)

    def _try(self, rows: list[Row]) -> Results[Row]:
        began = time.monotonic()
        try:
            results = dict(zip(rows, self._call(rows), strict=True))
        except OrgError as error:
            # The org may still be working on that call, so the first half waits for the next step.
            if error.code == "TIMEOUT":
                self._shrink(_half(rows))
            raise
        if _failed_together(results):
            self._failures += 1
        elif None in results.values():
            self._failures = 0
            is_quick = time.monotonic() - began < self._org.settings.salesforce_timeout / 4
            if is_quick and len(rows) == self._org.save_size:
                self._grow()
        return results

    def _shrink(self, size: int) -> None:
        self._org.save_size, self._quick_calls = min(self._org.save_size, size), 0

    def _grow(self) -> None:
        self._quick_calls += 1
        if self._quick_calls == GROWS_AFTER:
            self._org.save_size, self._quick_calls = min(BATCH, self._org.save_size * 2), 0


def _half(rows: list[Row]) -> int:
    return (len(rows) + 1) // 2


def _failed_together(results: Results[Row]) -> list[Row]:
    """The rows whose error may be another's fault. If any was saved, the call did not fail as a whole."""
    if None in results.values():
        return []
    return [row for row, error in results.items() if error and error.code not in _NOT_FROM_NEIGHBOURS]
