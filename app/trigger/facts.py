"""What is known of a Case. A fact is never changed, and a repeat of an event gives an equal one."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from app.core.cases import AgentSource, Source

# Times that one save writes may differ by this much.
SAME_SAVE = timedelta(seconds=2)
# A transaction may commit this long after it closed a Case.
LONGEST_SAVE = timedelta(minutes=10)


class FactKind(StrEnum):
    # What happened to the Case.
    OPEN = "open"  # it was open at this time
    CLOSED = "closed"  # it was closed at this time, by ClosedDate or the stamp
    MOVED = "moved"  # an event proves that it moved from open to closed, at about this time
    CLOSING_ROW = "closing_row"  # history shows such a move, or shows that it was created as closed
    # A row that counts only beside a date: it was undone at once, or has a status that is no longer listed.
    UNSURE_MOVE = "unsure_move"
    CLOSED_TO_CLOSED = "closed_to_closed"  # it moved between two closed statuses at this time
    RECEIPT = "receipt"  # it held the key of the closure at this time
    KEY = "key"  # it held a key and no receipt; the time is its creation
    SELFTEST = "selftest"  # `caserelay selftest` created it, so none of its closures is sent

    # Notes on the closure that has a fact at this time.
    CASE_READ = "case_read"
    NOT_SHOWN = "not_shown"  # the org was asked for the Case, and did not show it
    HISTORY_READ = "history_read"
    PASSED = "passed"  # CASE_FILTER let it through
    FILTERED = "filtered"
    LEFT_OUT = "left_out"
    BACKFILLED = "backfilled"  # a backfill asked for it


NOTES = frozenset(
    {
        FactKind.CASE_READ,
        FactKind.NOT_SHOWN,
        FactKind.HISTORY_READ,
        FactKind.PASSED,
        FactKind.FILTERED,
        FactKind.LEFT_OUT,
        FactKind.BACKFILLED,
    }
)


class Fact(NamedTuple):
    """One that was read from the database holds plain text in place of each enum, so compare with `==`."""

    kind: FactKind
    at: datetime
    source: Source | None = None
    # For MOVED: the move was made between this time and `at`.
    earliest: datetime | None = None
    # Who closed the Case, and how that is known.
    user_id: str | None = None
    basis: AgentSource | None = None
    # The value of AGENT_FIELD.
    credited: str | None = None
    # Whether it proves a move from open to closed.
    closes: bool = False
    # The closed status in lower case, and whether the Case was merged. None if the fact does not show it.
    status: str | None = None
    merged: bool | None = None
    # The save that these values are from. None if the event had no time.
    seen_at: datetime | None = None
    # For LEFT_OUT: why, and the status, user or window that it was for. For PASSED and FILTERED: the filter's
    # digest. For CASE_READ, and beside `credited`: the name of AGENT_FIELD.
    reason: str | None = None
    subject: str | None = None
