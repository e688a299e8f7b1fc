"""Compares a Case's closures with its callouts, and says which to create, revise or cancel. Pure.

A callout belongs to whichever closure holds its fact. So when a closure is split, the callout stays with one
half and the other gets a new one. When two are merged, only a callout that is unsent is cancelled.
"""

from collections import defaultdict
from dataclasses import dataclass

from app.callouts import fields
from app.callouts.records import QUEUED, State
from app.core.cases import AgentSource, Source
from app.trigger.closures import KnownClosure, closures
from app.trigger.decisions import (
    LATER_RECEIPT,
    NO_CLOSER,
    Agent,
    Circumstances,
    Decision,
    Hold,
    LeftOut,
    Send,
    UserTypes,
    Wait,
    agent_of,
    decide,
)
from app.trigger.facts import SAME_SAVE, Kind, Why
from app.trigger.policy import Policy
from app.trigger.timeline import CalloutRow, Timeline

ASKING = "its agent or a rule has changed, and the org is being asked"
SAME_CLOSURE = "it turned out to be the same closure as another callout's"
# A callout that a rule cancels has this before the rule's name as its reason.
LEFT_OUT = "left out: "


def rule_of(reason: str | None) -> str | None:
    """The rule that cancelled a callout, if its reason names one."""
    return reason.removeprefix(LEFT_OUT) if reason and reason.startswith(LEFT_OUT) else None


@dataclass(slots=True, eq=False)
class Plan:
    """What is to become of one closure."""

    closure: KnownClosure
    agent: Agent
    # None where there is nothing left to decide: it is delivered, or an operator has cancelled it.
    decision: Decision | None
    before: CalloutRow | None
    after: CalloutRow | None
    # Further callouts of this closure, which are to be cancelled.
    surplus: list[CalloutRow]


def diff(timeline: Timeline, policy: Policy, users: UserTypes) -> list[Plan]:
    found = closures(timeline.facts)
    owned = _callouts_by_closure(timeline, found)
    given = _circumstances(timeline, policy, users)
    has_new_receipt = any(fact.kind == Kind.RECEIPT for fact in timeline.new_facts)
    plans = []
    for closure in found:
        agent, callouts = agent_of(closure, policy), sorted(owned.get(closure, ()), key=_precedence)
        before = callouts[0] if callouts else None
        decision: Decision | None = None
        if before is None:
            decision = decide(closure, agent, given, is_admitted=False)
            after = _created(closure, agent, decision, timeline)
        else:
            after = _updated(before, closure, timeline)
            if not _is_final(before):
                is_admitted = before.state != State.CANCELLED and closure.at >= before.closed_at
                decision = decide(closure, agent, given, is_admitted)
                after = _revised(after, agent, decision, has_new_receipt)
                if before.state == State.CANCELLED != after.state and closure.source is Source.BACKFILL:
                    after = after._replace(source=Source.BACKFILL)
        plans.append(Plan(closure, agent, decision, before, after, list(filter(_is_unsent, callouts[1:]))))
    return plans


def _callouts_by_closure(
    timeline: Timeline, found: list[KnownClosure]
) -> dict[KnownClosure, list[CalloutRow]]:
    owned: dict[KnownClosure, list[CalloutRow]] = defaultdict(list)
    holders = {fact: closure for closure in found for fact in closure.facts} if timeline.callouts else {}
    for callout in timeline.callouts:
        fact = callout.sent_fact or callout.fact
        if fact in holders:
            owned[holders[fact]].append(callout)
    return owned


def _circumstances(timeline: Timeline, policy: Policy, users: UserTypes) -> Circumstances:
    receipts = [fact.at for fact in timeline.facts if fact.kind == Kind.RECEIPT]
    delivered = [callout.closed_at for callout in timeline.callouts if callout.was_delivered]
    # Our own receipt may hold an estimate of the time, which was corrected afterwards.
    foreign = [at for at in receipts if not any(abs(at - own) <= SAME_SAVE for own in delivered)]
    kinds = {fact.kind for fact in timeline.facts}
    has_foreign_key = Kind.KEY in kinds and not receipts
    live = [
        each.closed_at for each in timeline.callouts if each.was_delivered and each.source != Source.BACKFILL
    ]
    return Circumstances(
        policy,
        users,
        max(foreign, default=None),
        has_foreign_key,
        max(live, default=None),
        Kind.SELFTEST in kinds,
    )


def _precedence(callout: CalloutRow) -> tuple[object, ...]:
    """Which of a closure's callouts it keeps: the lowest."""
    is_sent = callout.is_counted or callout.sent_fact is not None
    return (
        callout.state != State.DELIVERED,
        not is_sent,
        not callout.by_operator,
        callout.state == State.CANCELLED,
        callout.id,
    )


def _is_final(callout: CalloutRow) -> bool:
    return callout.state == State.DELIVERED or (callout.state == State.CANCELLED and callout.by_operator)


def _is_unsent(callout: CalloutRow) -> bool:
    return not (
        callout.is_counted or callout.by_operator or callout.state in (State.DELIVERED, State.CANCELLED)
    )


def _created(
    closure: KnownClosure, agent: Agent, decision: Decision, timeline: Timeline
) -> CalloutRow | None:
    if not isinstance(decision, Send | Hold):
        return None
    state, reason = (State.HELD, decision.reason) if isinstance(decision, Hold) else (State.PENDING, None)
    closed_at = closure.at.replace(microsecond=0)
    return CalloutRow(
        None,
        state,
        reason,
        closed_at,
        timeline.case_number,
        agent.id,
        agent.source,
        closure.source,
        agent.fact,
    )


def _updated(callout: CalloutRow, closure: KnownClosure, timeline: Timeline) -> CalloutRow:
    """With the closure's best time, and the Case's number."""
    closed_at, number = closure.at.replace(microsecond=0), callout.case_number or timeline.case_number
    if (closed_at, number) == (callout.closed_at, callout.case_number):
        return callout
    return callout._replace(closed_at=closed_at, case_number=number)


def _revised(callout: CalloutRow, agent: Agent, decision: Decision, has_new_receipt: bool) -> CalloutRow:
    agent_before = callout.agent_id
    is_other_agent = agent != (callout.agent_id, callout.agent_source, callout.fact)
    if is_other_agent and not callout.is_counted and callout.agent_source != AgentSource.OPERATOR:
        callout = callout._replace(agent_id=agent.id, agent_source=agent.source, fact=agent.fact)

    has_new_agent = callout.agent_id != agent_before

    is_sent_already = decision in (LeftOut(Why.ALREADY_SENT), Hold(LATER_RECEIPT))
    if callout.by_operator:
        # An operator outranks every rule, but could not know of a receipt that has only now been read.
        yields_to_receipt = is_sent_already and has_new_receipt and not callout.forced
        if not yields_to_receipt:
            return _as_operator_wants(callout, had_agent=agent_before is not None)
    elif callout.is_counted and not is_sent_already and decision != Send():
        # The API may have counted it, and no rule can take that back.
        return callout

    match decision:
        case LeftOut(why):
            return callout._replace(state=State.CANCELLED, reason=f"{LEFT_OUT}{why}")
        case Hold(reason):
            return callout._replace(state=State.HELD, reason=reason)
        case Wait() if callout.state in QUEUED or (has_new_agent and callout.state != State.CANCELLED):
            return callout._replace(state=State.HELD, reason=ASKING)
        case Send() if fields.is_own_hold(callout.reason) and not has_new_agent:
            return callout
        case Send() if callout.state in (State.HELD, State.CANCELLED):
            return callout._replace(state=State.PENDING, reason=None)
    return callout


def _as_operator_wants(callout: CalloutRow, had_agent: bool) -> CalloutRow:
    """It is sent, as soon as it has an agent."""
    if callout.agent_id is None:
        return callout._replace(state=State.HELD, reason=NO_CLOSER)
    return callout if had_agent else callout._replace(state=State.PENDING, reason=None)
