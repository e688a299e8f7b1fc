"""Sorts callouts by the few facts on which an operator's action depends."""

from enum import StrEnum
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Text, case, cast, func, select

from app.callouts.records import SENDING, WITH_JOB, State
from app.callouts.views import UNKNOWN_ATTEMPTS
from app.core.errors import NotFound
from app.core.reasons import Held, Why
from app.db import Tx
from app.db.schema import callouts


class Counted(StrEnum):
    """Whether the workforce API has counted the closure, by our own attempts."""

    NO = "never_counted"
    POSSIBLY = "possibly_counted"
    YES = "counted"


class Standing(NamedTuple):
    state: State
    counted: Counted
    sent_before: bool
    sending: bool
    has_agent: bool
    voided: bool
    held_for: str | None
    held_detail: str | None

    @property
    def group(self) -> str:
        if self.voided:
            return "voided"
        return self.state if self.state in (State.HELD, State.CANCELLED) else self.counted


# With these reasons, the Case's receipt or key shows a delivery that this database has no record of.
_SENT_BEFORE = Why.ALREADY_SENT, Why.HAS_KEY, Held.LATER_RECEIPT, Held.KEY_WITHOUT_RECEIPT, Held.KEY_REPLACED

_FACTS = select(
    callouts.c.state,
    case(
        ((callouts.c.state == State.DELIVERED) | (callouts.c.forced > 0), Counted.YES.value),
        (UNKNOWN_ATTEMPTS > 0, Counted.POSSIBLY.value),
        else_=Counted.NO.value,
    ).label("counted"),
    func.coalesce(callouts.c.reason.in_(_SENT_BEFORE), False).label("sent_before"),
    SENDING,
    callouts.c.agent_id.is_not(None).label("has_agent"),
    callouts.c.voided_at.is_not(None).label("voided"),
    case((callouts.c.state == State.HELD, callouts.c.reason)).label("held_for"),
    case((callouts.c.state == State.HELD, callouts.c.reason_detail)).label("held_detail"),
    callouts.c.id,
).select_from(WITH_JOB)


def sort(tx: Tx, conditions: list[Any]) -> dict[Standing, list[int]]:
    """The ids come as one string for each standing, which is several times faster than a row each."""
    *facts, callout_id = _FACTS.where(*conditions).subquery().c
    joined = func.aggregate_strings(cast(callout_id, Text), ",")
    return {
        Standing(State(state), Counted(counted), *others): orjson.loads(f"[{ids}]")
        for ids, state, counted, *others in tx.execute(select(joined, *facts).group_by(*facts))
    }


def standing_of(tx: Tx, callout_id: int) -> Standing:
    for standing in sort(tx, [callouts.c.id == callout_id]):
        return standing
    raise NotFound(f"there is no callout {callout_id}")
