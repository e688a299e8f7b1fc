"""Compares the workforce system's own rows with what we delivered, Case by Case. It changes nothing.

Its weak point: a row names only a Case and an agent. Where one agent closed a Case twice, it cannot tell
which of the two closures a row is for, and takes the earlier.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from enum import IntEnum, StrEnum
from itertools import islice

from pydantic import BaseModel
from sqlalchemy import Label, case, func, select

from app.callouts.records import QUEUED, State
from app.core.errors import RelayError
from app.core.reasons import RULES, Stopped, Why
from app.core.redaction import storable
from app.core.times import iso
from app.core.wording import in_words
from app.db import Database, Row, Tx, among
from app.db.schema import attempts, callouts
from app.operations.search import numbers_of
from app.operations.their_export import Agent, Export
from app.settings import Settings
from app.trigger import store
from app.trigger.decisions import LeftOut, Wait
from app.trigger.diff import Plan
from app.trigger.policy import Policy
from app.workforce.replies import Outcome

# Their clock and ours differ, so a delivery this near an end of the span may be in the next export.
EDGE = timedelta(minutes=5)
BATCH = 5000


class Kind(StrEnum):
    VOIDED = "voided"
    ARRIVED = "arrived"
    WRONG_AGENT = "wrong_agent"
    DOUBLED = "doubled"
    NOT_OURS = "not_ours"
    LACKING = "lacking"


# What each kind means, and how to mend it. FILE stands for the CSV of that kind alone.
MENDS = {
    Kind.VOIDED: ("They have it, and we have voided it", "Ask the API's owners to remove the row."),
    Kind.ARRIVED: (
        "They have it, and our callout has failed or still waits",
        "Run `caserelay cancel --file FILE`, so that it is not sent again.",
    ),
    Kind.WRONG_AGENT: ("They have it for another agent", "Ask the API's owners to correct the agent."),
    Kind.DOUBLED: (
        "They have it more often than it was closed",
        "Ask the API's owners to remove the extra row.",
    ),
    Kind.NOT_OURS: ("We sent nothing", "Ask the API's owners where the row came from."),
    Kind.LACKING: (
        "We delivered it, and they have no row",
        "Run `caserelay resend --force --file FILE`; if it should not count, `caserelay void`.",
    ),
}


class Difference(BaseModel):
    difference: Kind
    callout_id: int | None = None
    case_id: str | None = None
    case_number: str | None = None
    agent_id: str | None = None  # the callout's; without one, the row's
    their_agent: str | None = None  # as their file has it
    closed_at: datetime | None = None
    delivered_at: datetime | None = None
    reason: str | None = None


class _Standing(IntEnum):
    """What a callout is to their rows. Of those with its agent, a row takes the first by this order."""

    EXPECTED = 1  # delivered in the span
    POSSIBLE = 2  # delivered near an edge, or only a receipt shows it, or it is being resent
    VOIDED = 3
    OUTSIDE = 4  # delivered outside the span
    GIVEN_UP = 5  # an operator cancelled it
    VOIDED_OUTSIDE = 6
    UNSENT = 7
    LEFT_OUT = 8  # it takes no row


# What it means that a row took such a callout. With the others, all is well.
_TAKEN = {
    _Standing.VOIDED: Kind.VOIDED,
    _Standing.VOIDED_OUTSIDE: Kind.VOIDED,
    _Standing.UNSENT: Kind.ARRIVED,
}
_DELIVERED = (_Standing.EXPECTED, _Standing.POSSIBLE, _Standing.OUTSIDE)

_ours = callouts.c
_SUCCEEDED = attempts.c.callout_id == _ours.id, attempts.c.outcome == Outcome.SUCCESS
_LAST_SUCCESS = select(func.max(attempts.c.started_at)).where(*_SUCCEEDED).scalar_subquery()
# A forced resend clears `delivered_at` until it is delivered itself.
_LAST_DELIVERY = func.coalesce(_ours.delivered_at, case((_ours.forced > 0, _LAST_SUCCESS)))
_SENT_FOR = select(_ours.case_id, attempts.c.agent_id, _ours.id).where(
    among(_ours.case_id, "case_ids"), *_SUCCEEDED
)


def check_span(tx: Tx, since: datetime) -> None:
    if since > tx.now:
        raise RelayError("the span is in the future")
    if tx.gate.pruned_before and since < tx.gate.pruned_before:
        raise RelayError(
            f"callouts from before {iso(tx.gate.pruned_before)} have been pruned, so their rows would "
            "seem not to be ours; compare a later span"
        )


def differences(
    db: Database, settings: Settings, export: Export, since: datetime, until: datetime
) -> Iterator[Difference]:
    """`since` and `until` select our deliveries by when they were delivered."""
    standing = _standing(since, until)
    ours = select(_ours.id, _ours.case_id, _ours.agent_id, standing).order_by(_ours.closed_at)
    ours = ours.where(among(_ours.case_id, "case_ids"))
    case_ids = iter(sorted([*export.cases, *_expected_elsewhere(db, export, standing)]))
    while batch := list(islice(case_ids, BATCH)):
        with db.read() as tx:
            of_case = defaultdict(list)
            for callout in tx.execute(ours, case_ids=batch).all():
                of_case[callout.case_id].append(callout)
            found = [
                difference
                for case_id in batch
                for difference in _of_case(case_id, export.cases.get(case_id, ()), of_case[case_id])
            ]
            found = _with_our_reasons(tx, settings, found)
            _describe(tx, found)
        yield from found
    for text, agent in export.unknown:
        yield _difference(Kind.NOT_OURS, None, None, agent).model_copy(
            update={"case_number": storable(text, 255)}
        )


def _standing(since: datetime, until: datetime) -> Label[int]:
    delivered_at = _LAST_DELIVERY
    in_span = (delivered_at >= since - EDGE) & (delivered_at < until + EDGE)
    well_in_span = (delivered_at >= since + EDGE) & (delivered_at < until - EDGE)
    is_voided = _ours.voided_at.is_not(None)
    rules = (
        (is_voided & in_span, _Standing.VOIDED),
        (is_voided, _Standing.VOIDED_OUTSIDE),
        (well_in_span & _ours.state.not_in(QUEUED), _Standing.EXPECTED),
        (in_span, _Standing.POSSIBLE),
        (delivered_at.is_not(None), _Standing.OUTSIDE),
        (_ours.reason == Why.ALREADY_SENT, _Standing.POSSIBLE),
        (_ours.state != State.CANCELLED, _Standing.UNSENT),
        (_ours.reason.in_([*RULES, Stopped.SAME_CLOSURE]), _Standing.LEFT_OUT),
    )
    return case(*((test, each.value) for test, each in rules), else_=_Standing.GIVEN_UP.value).label(
        "standing"
    )


def _expected_elsewhere(db: Database, export: Export, standing: Label[int]) -> set[str]:
    """The Cases that we delivered in the span, and that their file does not name."""
    expected = select(_ours.case_id).where(standing == _Standing.EXPECTED.value)
    with db.read() as tx:
        first, last = (tx.scalar(select(end(_ours.id))) or 0 for end in (func.min, func.max))
    found: set[str] = set()
    for start in range(first, last + 1, 10 * BATCH):
        with db.read() as tx:
            some = (
                tx.execute(expected.where(_ours.id >= start, _ours.id < start + 10 * BATCH)).scalars().all()
            )
        found.update(case_id for case_id in some if case_id not in export.cases)
    return found


def _of_case(case_id: str, theirs: Sequence[Agent], ours: list[Row]) -> Iterator[Difference]:
    free = sorted(
        (each for each in ours if each.standing != _Standing.LEFT_OUT), key=lambda each: each.standing
    )
    left_over = []
    # A row without an agent fits any callout, so it chooses last.
    for agent in sorted(theirs, key=lambda agent: not agent.text):
        taken = next((each for each in free if agent.may_be(each.agent_id)), None)
        if taken is None:
            left_over.append(agent)
            continue
        free.remove(taken)
        if taken.standing in _TAKEN:
            yield _difference(_TAKEN[taken.standing], case_id, taken, agent)

    for agent in left_over:
        delivered = [each for each in ours if each.standing in _DELIVERED and agent.may_be(each.agent_id)]
        voided = [
            each for each in ours if _TAKEN.get(each.standing) is Kind.VOIDED and agent.may_be(each.agent_id)
        ]
        if voided:
            yield _difference(Kind.VOIDED, case_id, voided[-1], agent)
        elif free and free[0].standing <= _Standing.VOIDED:
            taken = free.pop(0)
            yield _difference(_TAKEN.get(taken.standing, Kind.WRONG_AGENT), case_id, taken, agent)
        elif delivered:
            yield _difference(Kind.DOUBLED, case_id, min(delivered, key=lambda each: each.standing), agent)
        else:
            yield _difference(Kind.NOT_OURS, case_id, None, agent)

    for callout in free:
        if callout.standing == _Standing.EXPECTED:
            yield _difference(Kind.LACKING, case_id, callout, None)


def _difference(kind: Kind, case_id: str | None, callout: Row | None, theirs: Agent | None) -> Difference:
    return Difference(
        difference=kind,
        callout_id=callout.id if callout else None,
        case_id=case_id,
        agent_id=callout.agent_id if callout else min(theirs.ids if theirs else (), default=None),
        their_agent=storable(theirs.text, 255) if theirs and theirs.text else None,
    )


def _with_our_reasons(tx: Tx, settings: Settings, found: list[Difference]) -> list[Difference]:
    """Looks again at the rows that no callout took. One is no difference if a receipt shows its closure."""
    case_ids = {each.case_id for each in found if each.case_id and each.difference is Kind.NOT_OURS}
    if not case_ids:
        return found
    plans = store.plans(tx, store.load(tx, case_ids), Policy.load(tx, settings))
    sent = tx.execute(_SENT_FOR, case_ids=case_ids)
    sent_for = {(case_id, agent_id): callout_id for case_id, agent_id, callout_id in sent}
    kept = []
    for each in found:
        if each.case_id and each.difference is Kind.NOT_OURS:
            of_case = plans[each.case_id]
            of_agent = [plan for plan in of_case if each.agent_id in (None, plan.agent.id)]
            if received := [plan for plan in of_agent if plan.closure.has_receipt and not plan.before]:
                of_case.remove(received[0])
                continue
            # A forced resend has since named another agent, and the API kept both rows.
            if callout_id := sent_for.get((each.case_id, each.agent_id)):
                each.difference, each.callout_id = Kind.DOUBLED, callout_id
            elif of_case:
                each.reason = _why_not((of_agent or of_case)[-1])
        kept.append(each)
    return kept


def _why_not(plan: Plan) -> str | None:
    if isinstance(plan.decision, LeftOut):
        return in_words(plan.decision.why)
    if isinstance(plan.decision, Wait):
        return "it waits for a lookup in the org"
    return f"its closure is by {plan.before.agent_id if plan.before else plan.agent.id}"


def _describe(tx: Tx, found: list[Difference]) -> None:
    wanted = among(_ours.id, [each.callout_id for each in found if each.callout_id])
    details = select(
        *_ours["id", "case_number", "closed_at", "reason", "reason_detail"], _LAST_DELIVERY.label("at")
    )
    by_id = {row.id: row for row in tx.execute(details.where(wanted))}
    numbers = numbers_of(tx, {each.case_id for each in found if each.case_id and not each.callout_id})
    for each in found:
        if callout := by_id.get(each.callout_id):
            each.case_number, each.reason = (
                callout.case_number,
                in_words(callout.reason, callout.reason_detail),
            )
            each.closed_at, each.delivered_at = callout.closed_at, callout.at
        else:
            each.case_number = numbers.get(each.case_id or "")
