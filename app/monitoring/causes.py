"""Why callouts are failed, held or retrying, and why Salesforce refuses keys, grouped by cause."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from sqlalchemy import Executable, literal, select

from app.callouts.records import State
from app.callouts.waiting_keys import REFUSED, WITH_CALLOUT
from app.core.reasons import Stopped
from app.core.wording import in_words
from app.db import Tx
from app.db.schema import UNDELIVERED, callouts

# Of each kind, only this many are read.
SAMPLE = 5000
KEY = "key refused"

# What differs from Case to Case, such as ids and times. A code such as E100234 is part of the cause.
_PARTICULARS = re.compile(r"\b(?![A-Za-z]{0,5}[-_]?\d{1,7}\b(?![:.-]\d))(?=[\w:.-]*\d)\w[\w:.-]{4,}\w")


class FailureCause(NamedTuple):
    kind: str  # a state, or KEY
    reason: str
    callouts: int


def causes(tx: Tx) -> list[FailureCause]:
    """The commonest first."""
    refused = select(literal(Stopped.ERROR.value), callouts.c.writeback_error).select_from(WITH_CALLOUT)
    found = [cause for state in (State.FAILED, State.HELD, State.RETRYING) for cause in of_state(tx, state)]
    return sorted(
        [*found, *_grouped(tx, KEY, refused.where(REFUSED).limit(SAMPLE))], key=lambda cause: -cause.callouts
    )


def of_state(tx: Tx, state: State) -> list[FailureCause]:
    """The commonest first."""
    reasons = select(callouts.c.reason, callouts.c.reason_detail)
    return _grouped(tx, state.value, reasons.where(UNDELIVERED, callouts.c.state == state).limit(SAMPLE))


def _grouped(tx: Tx, kind: str, query: Executable) -> list[FailureCause]:
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for (code, detail), count in Counter(tx.execute(query)).items():
        reason = in_words(code, detail) or ""
        groups[_PARTICULARS.sub("…", reason)][reason] += count
    found = (
        FailureCause(kind, general if len(reasons) > 1 else next(iter(reasons)), reasons.total())
        for general, reasons in groups.items()
    )
    return sorted(found, key=lambda cause: -cause.callouts)
