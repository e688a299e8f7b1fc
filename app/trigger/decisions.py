"""Is this closure sent, and for whom? Pure. The rules apply to a whole closure, never to one change."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from app.core.cases import FROM_ORG, PUSHED, AgentSource, Source
from app.core.reasons import Held, Need, Why
from app.trigger.facts import LONGEST_SAVE, Fact, FactKind
from app.trigger.known_closure import KnownClosure
from app.trigger.policy import Policy

# Each user's type, or None for one that the org did not show. A user that is absent has not been asked for.
UserTypes = Mapping[str, str | None]


@dataclass(frozen=True, slots=True)
class Send:
    pass


@dataclass(frozen=True, slots=True)
class Sent:
    """The Case's receipt shows that it was delivered, by a database that has since been restored or lost."""


@dataclass(frozen=True, slots=True)
class Hold:
    reason: Held
    detail: str | None = None


@dataclass(frozen=True, slots=True)
class Wait:
    need: Need


@dataclass(frozen=True, slots=True)
class LeftOut:
    why: Why
    subject: str | None = None  # the status, user or window that it is for


Decision = Send | Sent | Hold | Wait | LeftOut


class Agent(NamedTuple):
    id: str | None
    source: AgentSource | None
    fact: Fact  # with no agent, the closure's first fact


class Circumstances(NamedTuple):
    """What a decision needs besides the closure."""

    policy: Policy
    users: UserTypes
    # The latest receipt on the Case that this database did not write.
    foreign_receipt: datetime | None
    has_foreign_key: bool
    # The latest closure that was delivered live. Its key has replaced any that the Case had.
    last_delivered: datetime | None
    is_selftest: bool


def agent_of(closure: KnownClosure, policy: Policy) -> Agent:
    # AGENT_FIELD may have named another field when a fact was read.
    credited = [fact for fact in closure.credited if fact.subject == policy.agent_field]
    if policy.agent_field and credited:
        fact = credited[0]
        is_later = fact.seen_at is not None and closure.delay(fact) > timedelta(0)
        return Agent(
            fact.credited, AgentSource.AGENT_FIELD_LATER if is_later else AgentSource.AGENT_FIELD, fact
        )
    if not policy.agent_field and closure.closer:
        return Agent(closure.closer.user_id, closure.closer.basis, closure.closer)
    return Agent(None, None, closure.facts[0])


def decide(closure: KnownClosure, agent: Agent, given: Circumstances, is_admitted: bool) -> Decision:
    """`is_admitted`: it has a callout already, so only START_AT can make it too old."""
    policy = given.policy
    if given.is_selftest:
        return LeftOut(Why.SELFTEST)
    if closure.has_receipt:
        return _by_receipt(closure, agent, given, is_admitted)
    if closure.source is Source.BACKFILL:
        if given.has_foreign_key and closure.at < policy.sending_began:
            return LeftOut(Why.HAS_KEY)
    elif closure.at < policy.start_at:
        return LeftOut(Why.TOO_OLD)
    elif not is_admitted and (too_old := _too_old(closure, policy)):
        return too_old
    if closure.is_noted(FactKind.FILTERED):
        return LeftOut(Why.FILTERED)
    left_out = _ignored_status(closure, policy) or _ignored_user(closure, agent, given)
    wants_history = policy.connected and _history_may_know_better(closure, policy, bool(left_out))
    if left_out and not wants_history:
        return left_out
    need = _need(closure, agent, given, wants_history) if policy.connected else None
    if need:
        return Wait(need)
    return _doubt(closure, agent, given) or Send()


def _by_receipt(closure: KnownClosure, agent: Agent, given: Circumstances, is_admitted: bool) -> Decision:
    """No rule can take a delivery back. A closure with no callout waits only to learn its agent."""
    policy = given.policy
    if is_admitted:
        return Sent()
    if closure.at < policy.pruned_before:
        # Its callout has been pruned, and must not come back each time that the Case is edited.
        return LeftOut(Why.ALREADY_SENT)
    wants_history = _history_may_know_better(closure, policy, is_left_out=False)
    need = _need(closure, agent, given, wants_history) if policy.connected else None
    return Wait(need) if need else Sent()


def _was_left_out(closure: KnownClosure, why: Why, subject: str | None) -> bool:
    """A changed setting revives nothing, so a verdict holds for as long as its subject is the same."""
    return any((note.reason, note.subject) == (why, subject) for note in closure.notes)


def _too_old(closure: KnownClosure, policy: Policy) -> LeftOut | None:
    noted = any(note == Fact(FactKind.LEFT_OUT, closure.at, reason=Why.TOO_OLD) for note in closure.notes)
    if noted or closure.at < policy.pushed_from:
        return LeftOut(Why.TOO_OLD)
    # History outlives our callouts, and its row for a pruned closure may be dated a little after it.
    may_be_pruned = not closure.is_dated and closure.at < policy.pruned_before + LONGEST_SAVE
    if closure.source is Source.RECONCILE and (may_be_pruned or closure.at < policy.reconciled_from):
        # The subject limits this verdict to reconcile, so a pushed event can still send the closure.
        return LeftOut(Why.TOO_OLD, Source.RECONCILE)
    return None


def _ignored_status(closure: KnownClosure, policy: Policy) -> LeftOut | None:
    status = closure.status
    if closure.merged:
        return LeftOut(Why.MERGED)
    if status and (status in policy.ignored_statuses or _was_left_out(closure, Why.IGNORED_STATUS, status)):
        return LeftOut(Why.IGNORED_STATUS, status)
    return None


def _ignored_user(closure: KnownClosure, agent: Agent, given: Circumstances) -> LeftOut | None:
    policy = given.policy
    for user_id in filter(None, (closure.closer and closure.closer.user_id, agent.id)):
        if user_id in policy.ignored_agents or _was_left_out(closure, Why.IGNORED_AGENT, user_id):
            return LeftOut(Why.IGNORED_AGENT, user_id)
    if agent.id is None:
        return None
    user_type, types = given.users.get(agent.id), policy.agent_user_types
    is_other_type = types is not None and user_type is not None and user_type.casefold() not in types
    if is_other_type or _was_left_out(closure, Why.NOT_AN_AGENT, agent.id):
        return LeftOut(Why.NOT_AN_AGENT, agent.id)
    return None


def _history_may_know_better(closure: KnownClosure, policy: Policy, is_left_out: bool) -> bool:
    if closure.is_noted(FactKind.HISTORY_READ):
        return False
    if closure.awaits_history:
        return True
    closer, with_status = closure.closer, closure.with_status
    closer_matters = not policy.agent_field or bool(policy.ignored_agents)
    if closer_matters and (closer is None or closer.basis == AgentSource.CREATED_BY):
        return True
    if with_status is None and all(fact.merged is None for fact in closure.facts):
        # Only the stamps of a reopened Case tell of it, and they do not record a status.
        return True
    if closure.is_proven and not (with_status and closure.delay(with_status)):
        return False
    # The closer or the status is a guess. A pushed closure goes at once unless something speaks against it.
    is_pushed = any(fact.source in PUSHED for fact in closure.facts)
    return is_left_out or not is_pushed or (closure.may_be_the_previous and not closure.is_proven)


def _need(closure: KnownClosure, agent: Agent, given: Circumstances, wants_history: bool) -> Need | None:
    policy = given.policy
    # A closure from before the first start may have been sent from a database that is lost.
    is_doubtful = closure.at < policy.first_start or policy.is_in_the_future(closure.at)
    wants_case = is_doubtful or not closure.is_dated or agent.id is None
    was_read = closure.is_noted_for(FactKind.CASE_READ, policy.agent_field) or any(
        fact.source in FROM_ORG and fact.subject == policy.agent_field for fact in closure.facts
    )
    if wants_case and not was_read and not closure.is_noted(FactKind.NOT_SHOWN):
        return Need.CASE
    if _is_unfiltered(closure, policy) and not (closure.has_receipt or closure.is_noted(FactKind.NOT_SHOWN)):
        return Need.FILTER
    if wants_history:
        return Need.HISTORY
    if agent.id and policy.agent_user_types is not None and agent.id not in given.users:
        return Need.USER
    return None


def _is_unfiltered(closure: KnownClosure, policy: Policy) -> bool:
    return bool(policy.case_filter) and not closure.is_noted_for(FactKind.PASSED, policy.filter_digest)


def _doubt(closure: KnownClosure, agent: Agent, given: Circumstances) -> Hold | None:
    """Why an operator must decide."""
    policy = given.policy
    if given.foreign_receipt and closure.at < given.foreign_receipt:
        return Hold(Held.LATER_RECEIPT)
    if given.has_foreign_key and closure.at < policy.first_start:
        return Hold(Held.KEY_WITHOUT_RECEIPT)
    is_replaced = given.last_delivered and closure.at < min(given.last_delivered, policy.sending_began)
    if is_replaced and closure.source is Source.BACKFILL:
        return Hold(Held.KEY_REPLACED)
    if policy.is_in_the_future(closure.at):
        return Hold(Held.IN_THE_FUTURE)
    if _is_unfiltered(closure, policy):
        return Hold(Held.HIDDEN_CASE)
    if agent.id is None and policy.agent_field:
        return Hold(Held.EMPTY_AGENT_FIELD, policy.agent_field)
    if agent.id is None:
        return Hold(Held.NOT_IN_HISTORY if closure.is_noted(FactKind.HISTORY_READ) else Held.NO_CLOSER)
    if policy.agent_user_types is not None and given.users.get(agent.id) is None:
        return Hold(Held.HIDDEN_USER)
    return None
