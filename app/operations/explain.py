"""Why was this Case not sent? `preview`, `callouts show` and the console all ask it here.

The answer comes from the Case's facts and callouts, so it outlasts the event log.
"""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, Field
from sqlalchemy import exists, func, select

from app.callouts.received import RECEIVED, SUCCEEDED, Evidence, Received, made, over_attempts
from app.callouts.records import QUEUED, WITH_JOB, State, Writeback
from app.callouts.waiting_keys import NOT_FOUND
from app.core.reasons import Need, NoKey
from app.core.steps import NextStep, with_commands
from app.core.times import day_and_time
from app.core.wording import (
    CANCEL,
    MARK_DELIVERED,
    NAME_AGENT,
    RESEND,
    WORDING,
    Told,
    cause,
    for_callout,
    sentence,
)
from app.db import Row, Tx
from app.db.schema import callouts, jobs, waiting_keys
from app.operations import left_out
from app.operations.known_case import KnownCase, Person, agent_id, closer_id, stored_people
from app.queue.lanes import Lane
from app.trigger.decisions import Hold, LeftOut, Sent, Wait
from app.trigger.diff import ClosurePlan

IF_IT_IS_CLOSED = (
    "If it is closed in Salesforce, check the Flow, or connect an org so that reconcile finds it."
)
_NOTHING = "There is nothing to do."
_BY_ITSELF = "It will be sent without any action from you."
_STATUS = NextStep(label="If it does not, see the status", command="caserelay status", page="/")
_RESUME = NextStep(label="Resume", command="caserelay resume", page="/")
_SERVE = NextStep(label="Start sending", command="caserelay serve")
_CORRECTIONS = NextStep(label="See the corrections", command="caserelay corrections", page="/corrections")
_SHOWN_BY = {
    Evidence.RECEIPT: "The receipt on the Case shows this; the attempt itself was lost in a restore.",
    Evidence.OPERATOR: "An operator marked it as delivered; caserelay saw no reply.",
}
_AWAITED = {Lane.AWAITS_RECEIPT: Need.RECEIPT, Lane.AWAITS_FIELDS: Need.FIELDS}

# For each state of the write-back: with a key, and with only a receipt. {} is why there is no key to write.
_WRITEBACKS = {
    Writeback.PENDING: (
        "the secret key waits to be written to the Case",
        "{}, and the receipt waits to be written to the Case",
    ),
    Writeback.WRITTEN: ("the secret key was written to the Case", "{}, so only the receipt was written"),
    Writeback.FAILED: (
        "Salesforce refused the secret key, which is kept",
        "{}, and Salesforce refused the receipt",
    ),
    Writeback.SKIPPED: ("the secret key was not written: {}", "{}, and nothing was written to the Case"),
}

_CALLOUTS = select(
    *callouts.c[
        "id", "case_id", "state", "reason", "reason_detail", "agent_id", "resend_agent_id", "voided_at"
    ],
    *callouts.c["writeback", "writeback_error", "no_key"],
    exists()
    .where(
        waiting_keys.c.case_id == callouts.c.case_id, waiting_keys.c.callout_id == callouts.c.id, NOT_FOUND
    )
    .label("has_unread_reply"),
    jobs.c.lane,
    RECEIVED.label("received"),
    # "operator" sorts first, and "reply" last, so this is the best evidence of a delivery.
    over_attempts(func.max(made.c.evidence), SUCCEEDED).label("evidence"),
).select_from(WITH_JOB)


class ClosureOutcome(StrEnum):
    """What became of a closure that has no callout. Any other has its callout's state."""

    WOULD_SEND = "would_send"
    WOULD_HOLD = "would_hold"
    WAITING = "waiting"
    LEFT_OUT = "left_out"  # also where a rule cancelled its callout


class Explained(BaseModel):
    closed_at: datetime
    is_dated: bool = Field(description="Otherwise `closed_at` is an estimate")
    closer: Person | None
    agent: Person | None
    status: str | None
    outcome: ClosureOutcome | State
    reason: str | None = Field(description="The code of the rule, the wait or the hold that stops it")
    callout_id: int | None
    explanation: str
    advice: str = Field(description="The guidance, followed by the steps' commands")
    guidance: str
    steps: list[NextStep]


def explain(tx: Tx, case: KnownCase) -> list[Explained]:
    """Each closure, oldest first."""
    rows = {row.id: row for row in tx.execute(_CALLOUTS.where(callouts.c.case_id == case.timeline.case_id))}
    named = {row.resend_agent_id for row in rows.values() if row.resend_agent_id}
    case.people = stored_people(tx, named) | case.people
    return [_explained(tx, case, plan, rows.get(plan.before and plan.before.id)) for plan in case.plans]


def about_key(writeback: Writeback, no_key: str | None) -> str:
    with_key, without = _WRITEBACKS[writeback]
    return sentence(
        (without if no_key in (NoKey.NOT_GIVEN, NoKey.NO_REPLY) else with_key).format(
            no_key and cause(no_key)
        )
    )


def _explained(tx: Tx, case: KnownCase, plan: ClosurePlan, callout: Row | None) -> Explained:
    outcome, reason, told = _verdict(tx, case, plan, callout)
    closure, closer = plan.closure, case.person(closer_id(plan))
    when = f"{'on' if closure.is_dated else 'around'} {day_and_time(closure.at, case.zone)}"
    explanation = f"It was closed {when} by {closer or 'an unknown user'}. {told.words}"
    if plan.before and plan.after and plan.before.state != plan.after.state:
        explanation += f" By what is known now, it would be {plan.after.state}."
    guidance = told.guidance or ("" if told.steps else _NOTHING)
    return Explained(
        closed_at=closure.at.replace(microsecond=0),
        is_dated=closure.is_dated,
        closer=closer,
        agent=case.person(agent_id(plan)),
        status=closure.status,
        outcome=outcome,
        reason=reason,
        callout_id=callout.id if callout else None,
        explanation=explanation,
        advice=with_commands(guidance, told.steps),
        guidance=guidance,
        steps=list(told.steps),
    )


def _verdict(
    tx: Tx, case: KnownCase, plan: ClosurePlan, callout: Row | None
) -> tuple[ClosureOutcome | State, str | None, Told]:
    credit = _credit(case, plan, agent_id(plan))
    if callout and not (plan.can_be_backfilled and isinstance(plan.decision, LeftOut)):
        reason = callout.reason or _AWAITED.get(callout.lane)
        if callout.state == State.DELIVERED:
            return State.DELIVERED, None, _delivered(callout, credit)
        if callout.received == Received.YES:
            return State(callout.state), reason, _forced(tx, case, plan, callout)
        return State(callout.state), reason, _undelivered(tx, callout, "It", credit)

    match plan.decision:
        case LeftOut(why) as verdict:
            return ClosureOutcome.LEFT_OUT, why, left_out.tell(tx, case, plan, verdict)
        case Sent():
            return State.DELIVERED, None, Told(f"It was sent, {credit}. {_SHOWN_BY[Evidence.RECEIPT]}")
        case Wait(need):
            return ClosureOutcome.WAITING, need, Told(sentence(cause(need)), _BY_ITSELF, [_STATUS])
        case Hold(held, detail):
            _, remedy, steps = WORDING[held]
            words = f"It would be held, because {cause(held, detail)}."
            commands = [step.model_copy(update={"page": None}) for step in for_callout("ID", *steps)]
            return ClosureOutcome.WOULD_HOLD, held, Told(words, sentence(remedy), commands)
    words = f"It would be sent, {credit}. It has no callout yet."
    if tx.gate.first_started_at is None:
        return ClosureOutcome.WOULD_SEND, None, Told(words, "", [_SERVE])
    return ClosureOutcome.WOULD_SEND, None, Told(words, "The next lookup or reconcile sends it.", [_STATUS])


def _delivered(callout: Row, credit: str) -> Told:
    words = f"It was sent, {credit}. {_SHOWN_BY.get(callout.evidence, '')}".strip()
    if callout.voided_at:
        words += " It was voided, so the totals do not count it, and it is on the list of corrections."
    if callout.writeback:
        words += f" {about_key(callout.writeback, callout.no_key)}"
    if callout.writeback == Writeback.FAILED:
        retry = NextStep(
            label="Try it now",
            command=f"caserelay retry-writeback --case {callout.case_id}",
            page=f"/callouts/{callout.id}",
        )
        error = sentence(f"the error: {callout.writeback_error}")
        return Told(
            f"{words} {error}", "Fix the cause in Salesforce. caserelay tries again within the hour.", [retry]
        )
    if callout.has_unread_reply:
        guidance = "The reply is kept. If it has a key, correct CASERELAY_WORKFORCE_KEY_FIELD and restart."
        return Told(words, guidance)
    if callout.voided_at:
        return Told(words, "Send the list of corrections to the API's owners, if nobody has yet.")
    return Told(words)


def _forced(tx: Tx, case: KnownCase, plan: ClosurePlan, callout: Row) -> Told:
    """Whatever becomes of a forced resend, the API has the closure."""
    delivered = f"It was delivered, {_credit(case, plan, callout.agent_id)}."
    credit = _credit(case, plan, callout.resend_agent_id or callout.agent_id)
    told = _undelivered(tx, callout, "Its forced resend", credit)
    drop = CANCEL.model_copy(update={"label": "Or cancel the resend, which leaves it delivered"})
    steps = [step for step in told.steps if step.label != CANCEL.label]
    return Told(f"{delivered} {told.words}", told.guidance, [*steps, *for_callout(callout.id, drop)])


def _undelivered(tx: Tx, callout: Row, it: str, credit: str) -> Told:
    if callout.state in QUEUED and tx.gate.paused:
        return Told(f"{it} is queued, {credit}, but sending is paused.", "", [_RESUME])
    if need := _AWAITED.get(callout.lane):
        return Told(f"{it} is queued, {credit}. {sentence(cause(need))}", _BY_ITSELF, [_STATUS])
    if callout.reason is None:
        return Told(f"{it} is queued, {credit}.", _BY_ITSELF, [_STATUS])

    because = cause(callout.reason, callout.reason_detail).rstrip(".")
    _, remedy, steps = WORDING[callout.reason]
    resend = RESEND if callout.agent_id else NAME_AGENT
    match callout.state:
        case State.HELD:
            ways = [resend if step is RESEND else step for step in steps]
            guidance = sentence(remedy) if steps else _BY_ITSELF
            return Told(f"{it} is held, because {because}.", guidance, for_callout(callout.id, *ways))
        case State.RETRYING:
            words, guidance = f"{it} is retrying. The last attempt failed", "It is tried again by itself."
        case State.FAILED if callout.received == Received.MAYBE:
            guidance = (
                "The workforce API may already have received it, so ask its owners. "
                "If they have it, mark it as delivered. If not, resend it."
            )
            return Told(f"{it} failed: {because}.", guidance, for_callout(callout.id, MARK_DELIVERED, resend))
        case State.CANCELLED if callout.received == Received.MAYBE:
            words = (
                f"{it} was {because}, and does not count. "
                "The workforce API may have it all the same, because a request got no clear answer."
            )
            guidance = (
                "It is on the list of corrections. If it should count and they have it, mark it as delivered."
            )
            return Told(words, guidance, [_CORRECTIONS, *for_callout(callout.id, MARK_DELIVERED, resend)])
        case State.FAILED:
            words, guidance = f"{it} failed", "It is not tried again by itself. Fix the cause first."
        case _:
            words, guidance = f"{it} is not sent", "To send it, resend it."
    return Told(f"{words}: {because}.", guidance, for_callout(callout.id, resend))


def _credit(case: KnownCase, plan: ClosurePlan, user_id: str | None) -> str:
    return f"with {'that user' if user_id == closer_id(plan) else case.person(user_id)} as its agent"
