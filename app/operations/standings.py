"""Sorts callouts by the few facts on which an operator's action depends."""

from itertools import chain
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Text, case, cast, func, select

from app.callouts.received import RECEIVED, Received
from app.callouts.records import SEND_JOB, State
from app.core.errors import NotFound
from app.core.reasons import PROBABLY_SENT
from app.db import Tx
from app.db.schema import callouts, jobs
from app.queue.store import CLAIMED

# The names of a plan's groups, which scripts read.
_GROUPS = {Received.NO: "never_counted", Received.MAYBE: "possibly_counted", Received.YES: "counted"}


class Standing(NamedTuple):
    state: State
    received: Received
    # It has no attempt that says so, but its Case's key or receipt suggests that it was sent.
    probably_sent: bool
    sending: bool
    has_agent: bool
    voided: bool
    held_for: str | None
    held_detail: str | None

    @property
    def group(self) -> str:
        if self.voided:
            return "voided"
        return self.state if self.state in (State.HELD, State.CANCELLED) else _GROUPS[self.received]


# Few jobs run at once, so this is quicker than to look up each callout's job.
_RUNNING = select(jobs.c.ref).where(CLAIMED, jobs.c.name == SEND_JOB)
_FACTS = select(
    callouts.c.state,
    RECEIVED.label("received"),
    func.coalesce(callouts.c.reason.in_(PROBABLY_SENT), False).label("probably_sent"),
    callouts.c.id.in_(_RUNNING).label("sending"),
    callouts.c.agent_id.is_not(None).label("has_agent"),
    callouts.c.voided_at.is_not(None).label("voided"),
    case((callouts.c.state == State.HELD, callouts.c.reason)).label("held_for"),
    case((callouts.c.state == State.HELD, callouts.c.reason_detail)).label("held_detail"),
    callouts.c.id,
)

# The ids of callouts, by their standing.
Sorted = dict[Standing, list[int]]


def sort(tx: Tx, conditions: list[Any]) -> Sorted:
    """The ids come as one string for each standing, which is several times faster than a row each."""
    *facts, callout_id = _FACTS.where(*conditions).subquery().c
    joined = func.aggregate_strings(cast(callout_id, Text), ",")
    return {
        Standing(State(state), Received(received), *others): orjson.loads(f"[{ids}]")
        for ids, state, received, *others in tx.execute(select(joined, *facts).group_by(*facts))
    }


def standing_of(tx: Tx, callout_id: int) -> Standing:
    for standing in sort(tx, [callouts.c.id == callout_id]):
        return standing
    raise NotFound(f"there is no callout {callout_id}")


def ids_of(found: Sorted) -> list[int]:
    return sorted(chain.from_iterable(found.values()))
