"""Compares a Case's closures with its callouts, and says which to create, revise or cancel. Pure.

A callout belongs to whichever closure holds its fact. So when a closure is split, the callout stays with one
half and the other gets a new one. When two are merged, only a callout that is unsent is cancelled.

A callout whose request is out is left as it is. The rules are applied to it again when that request fails.
"""

from collections import defaultdict
from dataclasses import dataclass

from app.callouts.received import Received
from app.callouts.records import QUEUED, State
from app.core.cases import AgentSource, Source
from app.core.reasons import FIELD_HOLDS, Held
from app.trigger.closures import closures
from app.trigger.decisions import (
    Agent,
    Circumstances,
    Decision,
    Hold,
    LeftOut,
    Send,
    Sent,
    UserTypes,
    Wait,
    agent_of,
    decide,
)
from app.trigger.facts import SAME_SAVE, FactKind
from app.trigger.known_closure import KnownClosure
from app.trigger.policy import Policy
from app.trigger.repeats import Repeats
from app.trigger.timeline import CalloutRow, Timeline


@dataclass(slots=True, eq=False)
class ClosurePlan:
    """What is to become of one closure."""

    closure: KnownClosure
    agent: Agent
    # None where there is nothing left to decide: it is delivered, or an operator has cancelled it.
    decision: Decision | None
    before: CalloutRow | None
    after: CalloutRow | None
    # Further callouts of this closure, which are to be cancelled.
    surplus: list[CalloutRow]

    @property
    def can_be_backfilled(self) -> bool:
        """Whether it has no callout, or one that a rule cancelled. A backfill judges these afresh."""
        return self.decision is not None and (self.before is None or self.before.state == State.CANCELLED)


def diff(timeline: Timeline, policy: Policy, users: UserTypes) -> list[ClosurePlan]:
    found = closures(timeline.facts)
    owned = _callouts_by_closure(timeline, found)
    given = _circumstances(timeline, policy, users)
    has_new_receipt = any(fact.kind == FactKind.RECEIPT for fact in timeline.new_facts)
    repeats = Repeats(timeline.callouts, found, owned, policy)
    plans = []
    for closure in found:
        agent, callouts = agent_of(closure, policy), sorted(owned.get(closure, ()), key=_precedence)
        before = callouts[0] if callouts else None
        decision: Decision | None = None
        if before is None:
            decision = decide(closure, agent, given, is_admitted=False)
            decision = repeats.unless_repeat(decision, closure, agent.id)
            after = _created(closure, agent, decision, timeline)
        else:
            number = before.case_number or timeline.case_number
            after = before._replace(closed_at=closure.at.replace(microsecond=0), case_number=number)
            decision = _decide_again(before, closure, agent, given)
            if decision and before.received == Received.NO and not before.by_operator:
                decision = repeats.unless_repeat(decision, closure, agent.id)
            if decision and not before.sending:
                after = _revised(after, agent, decision, has_new_receipt)
                if before.state == State.CANCELLED != after.state and closure.source is Source.BACKFILL:
                    after = after._replace(source=Source.BACKFILL)
        if after:
            repeats.add(after)
        plans.append(
            ClosurePlan(closure, agent, decision, before, after, list(filter(_is_unsent, callouts[1:])))
        )
    return plans


def _decide_again(
    callout: CalloutRow, closure: KnownClosure, agent: Agent, given: Circumstances
) -> Decision | None:
    if callout.state == State.DELIVERED:
        return None
    is_admitted = callout.state != State.CANCELLED and closure.at >= callout.closed_at
    decision = decide(closure, agent, given, is_admitted)
    if decision == Sent() and (callout.received == Received.YES or callout.has_other_evidence):
        # The receipt is of a delivery that is on record already, and an operator has asked for another.
        decision = Send()
    is_cancelled_for_good = callout.state == State.CANCELLED and callout.by_operator
    return None if is_cancelled_for_good and decision != Sent() else decision


def _callouts_by_closure(
    timeline: Timeline, found: list[KnownClosure]
) -> dict[KnownClosure, list[CalloutRow]]:
    owned: dict[KnownClosure, list[CalloutRow]] = defaultdict(list)
    holders = {fact: closure for closure in found for fact in closure.facts} if timeline.callouts else {}
    for callout in timeline.callouts:
        if callout.fact in holders:
            owned[holders[callout.fact]].append(callout)
    return owned


def _circumstances(timeline: Timeline, policy: Policy, users: UserTypes) -> Circumstances:
    receipts = [fact.at for fact in timeline.facts if fact.kind == FactKind.RECEIPT]
    written = [
        each.closed_at for each in timeline.callouts if each.is_written_back and not each.has_other_evidence
    ]
    # Our own receipt may hold an estimate of the time, which was corrected afterwards.
    foreign = [at for at in receipts if not any(abs(at - own) <= SAME_SAVE for own in written)]
    kinds = {fact.kind for fact in timeline.facts}
    has_foreign_key = FactKind.KEY in kinds and not receipts
    live = [
        each.closed_at
        for each in timeline.callouts
        if each.received == Received.YES and each.source != Source.BACKFILL
    ]
    return Circumstances(
        policy,
        users,
        max(foreign, default=None),
        has_foreign_key,
        max(live, default=None),
        FactKind.SELFTEST in kinds,
    )


def _precedence(callout: CalloutRow) -> tuple[object, ...]:
    """Which of a closure's callouts it keeps: the lowest."""
    return (
        callout.state != State.DELIVERED,
        -callout.received,
        not callout.by_operator,
        callout.state == State.CANCELLED,
        callout.id,
    )


def _is_unsent(callout: CalloutRow) -> bool:
    return callout.received == Received.NO and not (callout.by_operator or callout.state == State.CANCELLED)


def _created(
    closure: KnownClosure, agent: Agent, decision: Decision, timeline: Timeline
) -> CalloutRow | None:
    if not isinstance(decision, Send | Sent | Hold):
        return None
    closed_at = closure.at.replace(microsecond=0)
    created = CalloutRow(
        None,
        State.PENDING,
        None,
        closed_at,
        timeline.case_number,
        agent.id,
        agent.source,
        closure.source,
        agent.fact,
    )
    if isinstance(decision, Hold):
        return created.moved(State.HELD, decision.reason, decision.detail)
    return _delivered(created) if decision == Sent() else created


def _delivered(callout: CalloutRow) -> CalloutRow:
    return callout.moved(State.DELIVERED)._replace(received=Received.YES)


def _revised(callout: CalloutRow, agent: Agent, decision: Decision, has_new_receipt: bool) -> CalloutRow:
    agent_before = callout.agent_id
    is_other_agent = agent != (callout.agent_id, callout.agent_source, callout.fact)
    if is_other_agent and callout.received == Received.NO and callout.agent_source != AgentSource.OPERATOR:
        callout = callout._replace(agent_id=agent.id, agent_source=agent.source, fact=agent.fact)

    has_new_agent = callout.agent_id != agent_before

    if decision == Sent():
        return _delivered(callout)
    is_probably_sent = decision == Hold(Held.LATER_RECEIPT)
    if callout.by_operator:
        # An operator outranks every rule, but could not know of a receipt that has only now been read.
        yields_to_receipt = is_probably_sent and has_new_receipt and callout.received != Received.YES
        if not yields_to_receipt:
            return _as_operator_wants(callout, had_agent=agent_before is not None)
    elif callout.received != Received.NO and not is_probably_sent and decision != Send():
        # The API may already have received it, and no rule can take that back.
        return callout

    match decision:
        case LeftOut(why):
            return callout.moved(State.CANCELLED, why)
        case _ if callout.reason in (Held.TOO_MANY, Held.LATER_RECEIPT) and not is_probably_sent:
            # Only an operator releases it, so no hold that could end by itself takes its place.
            return callout
        case Hold(reason, detail):
            return callout.moved(State.HELD, reason, detail)
        case Wait() if callout.state in QUEUED or (has_new_agent and callout.state != State.CANCELLED):
            return callout.moved(State.HELD, Held.ASKING)
        case Send() if callout.reason in FIELD_HOLDS and not has_new_agent:
            return callout
        case Send() if callout.state in (State.HELD, State.CANCELLED):
            return callout.moved(State.PENDING)
    return callout


def _as_operator_wants(callout: CalloutRow, had_agent: bool) -> CalloutRow:
    """It is sent, as soon as it has an agent."""
    if callout.agent_id is None:
        return callout.moved(State.HELD, Held.NO_CLOSER)
    return callout if had_agent else callout.moved(State.PENDING)
