"""Callouts as operators see them. The secret key is never selected here (G8)."""

import json
from datetime import datetime
from operator import itemgetter
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from sqlalchemy import RowMapping, Select, func, select, true

from app.callouts import counters
from app.callouts.received import Evidence, over_attempts
from app.callouts.records import QUEUED, SENDING, WITH_JOB, State, Writeback
from app.core.cases import AgentSource, Source
from app.core.errors import NotFound
from app.core.ids import CaseId, UserId
from app.core.reasons import Held, NoKey, Stopped
from app.core.times import iso
from app.core.typed_times import Time, check_span
from app.core.wording import in_words
from app.core.words import listed
from app.db import Tx, among, audit
from app.db.paging import Page, page
from app.db.schema import KEY_UNWRITTEN, UNDELIVERED, VOIDED, attempts, callouts, jobs, users
from app.db.shown import DESCRIPTION, Shown
from app.workforce.replies import Outcome

MAX_CASES = 100_000
# Counting further would make a page slow.
MAX_COUNTED = 100_000


def _not_a_case_number(value: object) -> object:
    """Read as a number, 00000774 would be callout 774, which is another Case's."""
    if isinstance(value, str) and len(digits := value.strip()) > 1 and digits.startswith("0"):
        raise ValueError(
            f"{digits[:20]} looks like a Case number, and is not an id. To find that Case's callouts, use "
            f"/api/v1/callouts?case_number={digits[:20]}, or case_numbers in a bulk action"
        )
    return value


StoredId = Annotated[int, Field(ge=0, lt=2**63), BeforeValidator(_not_a_case_number)]


class Filter(BaseModel):
    """Callouts that match every field that is given."""

    model_config = ConfigDict(extra="forbid")

    state: State | None = None
    held_for: Held | None = Field(None, description="Held with this `reason_code`")
    since: Time | None = Field(None, description="Closed at or after this time")
    until: Time | None = Field(None, description="Closed before this time")
    case_ids: list[CaseId] | None = Field(None, max_length=MAX_CASES)
    callout_ids: list[StoredId] | None = Field(None, max_length=MAX_CASES)
    agent_id: UserId | None = None
    writeback: Writeback | None = None
    voided: bool | None = None
    released: bool | None = Field(None, description="An operator has released, resent or cancelled it")

    @model_validator(mode="after")
    def _has_a_span(self) -> Self:
        check_span(self.since, self.until)
        return self

    @model_validator(mode="after")
    def _a_reason_for_a_hold_names_the_state(self) -> Self:
        if self.held_for:
            if self.state not in (None, State.HELD):
                raise ValueError(f"a {self.state} callout has no reason for a hold")
            self.state = State.HELD
        return self

    @property
    def is_empty(self) -> bool:
        return all(getattr(self, name) is None for name in Filter.model_fields)

    def conditions(self) -> list[Any]:
        found: list[Any] = []
        if self.state:
            found.append(callouts.c.state == self.state)
            # UNDELIVERED lets the query use the partial index on state. Leave it out when Cases are given,
            # or SQLite chooses that index over the far more selective one on the Case id.
            if self.state is not State.DELIVERED and self.case_ids is None and self.callout_ids is None:
                found.append(UNDELIVERED)
        if self.held_for:
            found.append(callouts.c.reason == self.held_for)
        if self.writeback:
            found.append(callouts.c.writeback == self.writeback)
            if self.writeback in (Writeback.PENDING, Writeback.FAILED):
                # Lets the query use the partial index of unwritten secret keys.
                found.append(KEY_UNWRITTEN)
        if self.voided is not None:
            found.append(VOIDED if self.voided else callouts.c.voided_at.is_(None))
        if self.released is not None:
            found.append(callouts.c.by_operator == self.released)
        if self.since:
            found.append(callouts.c.closed_at >= self.since)
        if self.until:
            found.append(callouts.c.closed_at < self.until)
        if self.case_ids is not None:
            found.append(among(callouts.c.case_id, self.case_ids))
        if self.callout_ids is not None:
            found.append(among(callouts.c.id, self.callout_ids))
        if self.agent_id:
            found.append(callouts.c.agent_id == self.agent_id)
        return found

    def describe(self) -> str:
        """Such as "state failed; closed from 2026-06-01T00:00:00Z", for the audit log."""
        given = [
            self.state and f"state {self.state}",
            self.held_for and f"hold {self.held_for}",
            self.since and f"closed from {iso(self.since)}",
            self.until and f"closed before {iso(self.until)}",
            self.case_ids and f"Case ids {listed(sorted(self.case_ids), 5)}",
            self.callout_ids and f"ids {listed(sorted(self.callout_ids), 5)}",
            self.agent_id and f"agent {self.agent_id}",
            self.writeback and f"write-back {self.writeback}",
            {True: "voided", False: "not voided", None: ""}[self.voided],
            {True: "changed by an operator", False: "not changed by an operator", None: ""}[self.released],
        ]
        return "; ".join(map(str, filter(None, given)))


class Basics(BaseModel):
    id: int
    case_id: str
    case_number: str | None
    agent_id: str | None
    agent_source: AgentSource | None
    closed_at: datetime
    source: Source
    state: State
    sending: bool = Field(description="A request is out now")
    reason: str | None
    attempt_count: int
    next_attempt_at: datetime | None
    created_at: datetime
    delivered_at: datetime | None
    writeback: Writeback | None
    writeback_error: str | None
    written_at: datetime | None
    agent_name: str | None


_WITHOUT_KEY: dict[Writeback | None, str] = {
    Writeback.PENDING: "no key, receipt pending",
    Writeback.WRITTEN: "no key, only the receipt written",
    Writeback.FAILED: "no key, receipt refused",
}


class Callout(Basics):
    voided: bool = Field(description="Delivered, but not to be counted")
    no_key: NoKey | None = Field(description="Why no key is written to the Case")

    @property
    def key_state(self) -> str | None:
        """`writeback` in words. It alone would say "written" where there was only a receipt to write."""
        if self.no_key in (NoKey.NOT_GIVEN, NoKey.NO_REPLY):
            return _WITHOUT_KEY.get(self.writeback, "no key")
        return self.writeback


class Attempt(BaseModel):
    number: int
    started_at: datetime
    duration_ms: int | None
    outcome: Outcome | None = Field(description="Null while the request is out")
    status_code: int | None
    evidence: Evidence = Field(description="How the outcome is known")
    error: str | None
    response: str | None
    agent_id: str | None = Field(description="Whom the request named")
    agent_name: str | None


class CalloutDetail(Callout):
    fields: dict[str, str] | None = Field(
        description="The request while it is fixed, if WORKFORCE_FIELDS is set"
    )
    reason_code: str | None = Field(description="What `reason` puts in words. It never changes its spelling")
    attempts: list[Attempt]
    forced: int = Field(description="Forced resends, made or under way. Cancelled ones do not count")
    shown: str = Field(description=DESCRIPTION)


CALLOUTS = select(
    *(callouts.c[name] for name in Callout.model_fields if name in callouts.c),
    callouts.c.reason_detail,
    over_attempts(func.count()).label("attempt_count"),
    select(users.c.name).where(users.c.id == callouts.c.agent_id).label("agent_name"),
    callouts.c.voided_at.is_not(None).label("voided"),
    SENDING,
    jobs.c.id.label("job_id"),
    jobs.c.due_at,
).select_from(WITH_JOB)


def list_callouts(tx: Tx, matching: Filter, limit: int = 50, cursor: int | None = None) -> Page[Callout]:
    found = page_of(tx, CALLOUTS, matching, limit, cursor)
    return Page(items=[Callout(**values) for values in found.items], next_cursor=found.next_cursor)


def page_of(tx: Tx, query: Select[Any], matching: Filter, limit: int, cursor: int | None) -> Page[Any]:
    """The fields of each row. `query` is CALLOUTS, perhaps with more columns."""
    # The page's ids come first, so that the join and the count are done for those rows alone.
    ids = _page_of_ids(tx, matching, limit, cursor)
    rows = tx.execute(query.where(among(callouts.c.id, ids.items)).order_by(callouts.c.id.desc()))
    return Page(items=[_values_of(row, tx.now) for row in rows.mappings()], next_cursor=ids.next_cursor)


def count_callouts(tx: Tx, matching: Filter) -> int | None:
    """None if there are more than MAX_COUNTED."""
    if matching.model_dump(exclude_none=True) in ({}, {"state": State.DELIVERED}):
        totals = counters.totals(tx)
        delivered = int(totals[counters.DELIVERED] - totals[counters.UNDELIVERED])
        others = select(func.count()).select_from(callouts).where(UNDELIVERED)
        return delivered if matching.state else delivered + int(tx.scalar(others))
    some = select(true()).select_from(callouts).where(*matching.conditions()).limit(MAX_COUNTED + 1)
    count: int = tx.scalar(select(func.count()).select_from(some.subquery()))
    return count if count <= MAX_COUNTED else None


def latest_of_cases(tx: Tx, case_ids: list[str]) -> int | None:
    """The callout of the latest closure. A backfill may have added an earlier closure's afterwards."""
    is_closure = callouts.c.reason.is_distinct_from(Stopped.SAME_CLOSURE.value)
    query = select(callouts.c.id).where(among(callouts.c.case_id, case_ids), is_closure)
    latest: int | None = tx.scalar(query.order_by(callouts.c.closed_at.desc(), callouts.c.id.desc()).limit(1))
    return latest


def show_callout(tx: Tx, callout_id: int) -> CalloutDetail:
    position = audit.position(tx)
    query = CALLOUTS.add_columns(*callouts.c["fields", "forced", "resend_agent_id"]).where(
        callouts.c.id == callout_id
    )
    row = tx.execute(query).mappings().first()
    if row is None:
        raise NotFound(f"there is no callout {callout_id}")
    named = select(attempts, users.c.name.label("agent_name")).outerjoin(
        users, users.c.id == attempts.c.agent_id
    )
    made = tx.execute(named.where(attempts.c.callout_id == callout_id).order_by(attempts.c.number))
    return CalloutDetail(
        **dict(Callout(**_values_of(row, tx.now))),
        fields=json.loads(row["fields"] or "null"),
        reason_code=row["reason"],
        attempts=list(map(Attempt.model_validate, made.mappings())),
        forced=row["forced"],
        shown=str(Shown(position, summary(row["state"], row["resend_agent_id"] or row["agent_id"]))),
    )


def summary(state: str, agent_id: str | None) -> str:
    """What an operator's decision about a callout rests on. Another failed attempt does not change it."""
    return f"{'queued' if state in QUEUED else state} for {agent_id or 'no agent'}"


def _page_of_ids(tx: Tx, matching: Filter, limit: int, cursor: int | None) -> Page[int]:
    def find(*conditions: Any) -> Page[int]:
        return page(
            tx, select(callouts.c.id).where(*conditions), callouts.c.id, itemgetter("id"), limit, cursor
        )

    conditions = matching.conditions()
    if matching.state in QUEUED:
        # The index on state is not in id order, so using it means sorting the whole backlog. Try the next
        # few ids without it first: a large backlog fills the page from those, and a small one sorts quickly.
        top = cursor or tx.scalar(select(func.max(callouts.c.id))) or 0
        near = find(callouts.c.id > top - 20 * limit, *(c for c in conditions if c is not UNDELIVERED))
        if near.next_cursor:
            return near
    return find(*conditions)


def _values_of(row: RowMapping, now: datetime) -> dict[str, Any]:
    """The fields of a row of CALLOUTS."""
    waiting = row["job_id"] is not None and not row["sending"]
    next_attempt_at = (row["due_at"] or now) if waiting else None
    reason = in_words(row["reason"], row["reason_detail"])
    return {**row, "next_attempt_at": next_attempt_at, "reason": reason}
