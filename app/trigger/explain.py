"""Says in plain words what became of each closure of a Case, and what to do about it.

`preview`, `callouts show` and the console all use these words. They come from the Case's facts and callouts,
so they outlast the event log.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from enum import StrEnum
from typing import NamedTuple, Self

from pydantic import BaseModel, Field
from sqlalchemy import select

from app.callouts.records import QUEUED, State
from app.core.cases import PUSHED, Source
from app.core.times import iso
from app.db import Tx, among
from app.db.schema import lookups, users
from app.settings import Settings
from app.trigger import decisions, store
from app.trigger.decisions import Hold, LeftOut, Need, Wait
from app.trigger.diff import ASKING, LEFT_OUT, Plan, diff
from app.trigger.events import explanation_of
from app.trigger.facts import LONGEST_SAVE, Kind, Why
from app.trigger.policy import Policy
from app.trigger.timeline import CalloutRow, Timeline


class Outcome(StrEnum):
    """What became of a closure that has no callout. Any other has its callout's state."""

    WOULD_SEND = "would_send"
    WOULD_HOLD = "would_hold"
    WAITING = "waiting"
    LEFT_OUT = "left_out"  # also where a rule cancelled its callout


class Person(BaseModel):
    id: str
    name: str | None = None
    type: str | None = None

    def __str__(self) -> str:
        known = ", ".join(filter(None, (self.id, self.type)))
        return f"{self.name} ({known})" if self.name else known


class Explained(BaseModel):
    closed_at: datetime
    is_dated: bool = Field(description="Otherwise `closed_at` is an estimate")
    closer: Person | None
    agent: Person | None
    status: str | None
    outcome: Outcome | State
    reason: str | None = Field(description="The rule that left it out, or what it waits for")
    callout_id: int | None
    explanation: str
    advice: str


class Words(NamedTuple):
    explanation: str
    advice: str


NOTHING = "There is nothing to do."
IF_IT_IS_CLOSED = (
    "If it is closed in Salesforce, check the Flow, or connect an org so that reconcile finds it."
)
_BY_ITSELF = "It goes on by itself; if it does not, run `caserelay status`."
_NAME_THE_AGENT = "Run `caserelay resend {id} --agent USER_ID` with the agent's id, or cancel it."
_RESEND_IF_MISSING = "If the API does not have it, run `caserelay resend {id}`; otherwise cancel it."

# For each reason to hold a callout: the cause, and how to end the hold.
_HOLDS = {
    decisions.NO_CLOSER: Words("nothing says who closed the Case", _NAME_THE_AGENT),
    decisions.NOT_IN_HISTORY: Words("neither the Case nor its history says who closed it", _NAME_THE_AGENT),
    decisions.UNDATED: Words(
        "the Case was seen closed, but the org does not show when it was closed",
        "If it counts, run `caserelay resend {id}`; otherwise cancel it.",
    ),
    decisions.IN_THE_FUTURE: Words(
        "its closure time is in the future",
        "Check this host's clock, then run `caserelay resend {id}` or cancel it.",
    ),
    decisions.HIDDEN_USER: Words(
        "the org does not show its agent, whose user type is therefore unknown",
        "Give the integration user View All Users, or set CASERELAY_AGENT_USER_TYPES=any, "
        "or run `caserelay resend {id}`.",
    ),
    decisions.HIDDEN_CASE: Words(
        "the org does not show the Case, so CASERELAY_CASE_FILTER cannot judge it",
        "Give the integration user View All on Case, or run `caserelay resend {id}`. "
        "If the Case is deleted and does not count, cancel it.",
    ),
    decisions.LATER_RECEIPT: Words(
        "the Case has a receipt for a later closure that this database did not send, "
        "so this one was probably sent too",
        _RESEND_IF_MISSING,
    ),
    decisions.KEY_WITHOUT_RECEIPT: Words(
        "it is from before this database's first start, and the Case already has a key", _RESEND_IF_MISSING
    ),
    ASKING: Words(ASKING, _BY_ITSELF),
}
_WAITS = {
    Need.CASE: "the Case to be read from the org",
    Need.FILTER: "the org to apply CASERELAY_CASE_FILTER",
    Need.HISTORY: "the Case's history, to be sure of its closer and its status",
    Need.USER: "the org to say whether {agent} is an agent",
}


def hold_words(reason: str, callout_id: int | None = None) -> Words:
    # Any other reason has its advice after a semicolon, or else lacks an agent.
    own_cause, _, own_advice = reason.partition("; ")
    other = Words(
        own_cause, _sentence(own_advice[:1].upper() + own_advice[1:]) if own_advice else _NAME_THE_AGENT
    )
    cause, advice = _HOLDS.get(reason, other)
    return Words(cause, advice.format(id=callout_id or "ID"))


def rule_of(reason: str | None) -> str | None:
    """The rule that cancelled a callout, if its reason names one."""
    return reason.removeprefix(LEFT_OUT) if reason and reason.startswith(LEFT_OUT) else None


def in_words(reason: str | None) -> str | None:
    """A callout's reason, with a sentence in place of a rule's name."""
    rule = rule_of(reason)
    return f"Left out. {explanation_of(rule)}" if rule else reason


def pending_lookups(tx: Tx, case_ids: Collection[str]) -> dict[str, Source]:
    """Those of the Cases that wait for a lookup, each with the source that its record will then have."""
    rows = tx.execute(select(lookups.c.case_id, lookups.c.source).where(among(lookups.c.case_id, case_ids)))
    found: dict[str, Source] = {}
    for case_id, source in rows:
        found[case_id] = Source.LOOKUP if source in PUSHED else found.get(case_id, Source.RECONCILE)
    return found


def user_ids(plans: Iterable[Plan]) -> set[str]:
    return {user_id for plan in plans for user_id in (_closer_id(plan), _agent_id(plan)) if user_id}


def stored_closures(tx: Tx, settings: Settings, case_id: str) -> list[Explained]:
    """Oldest first. The org is not asked."""
    policy = Policy.load(tx, settings, org_statuses=False)
    timeline = store.load(tx, [case_id])[case_id]
    plans = diff(timeline, policy, store.user_types(tx, [timeline], policy))
    explainer = Explainer.load(tx, policy, timeline, plans, settings.timezone)
    return [explainer.explain(plan) for plan in plans]


@dataclass
class Explainer:
    """Explains the closures of one Case."""

    policy: Policy
    people: dict[str, Person]
    latest: Plan | None
    has_key: bool
    has_started: bool
    pruned_before: datetime | None
    is_paused: bool
    zone: tzinfo

    @classmethod
    def load(cls, tx: Tx, policy: Policy, timeline: Timeline, plans: list[Plan], zone: tzinfo) -> Self:
        named = select(users.c.id, users.c.name, users.c.type).where(among(users.c.id, user_ids(plans)))
        people = {row["id"]: Person.model_validate(row) for row in tx.execute(named).mappings()}
        has_key = any(fact.kind in (Kind.KEY, Kind.RECEIPT) for fact in timeline.facts) or any(
            callout.was_delivered for callout in timeline.callouts
        )
        latest = plans[-1] if plans else None
        gate = tx.gate
        return cls(
            policy,
            people,
            latest,
            has_key,
            bool(gate.first_started_at),
            gate.pruned_before,
            gate.paused,
            zone,
        )

    def explain(self, plan: Plan) -> Explained:
        outcome, reason, words = self.verdict(plan)
        return Explained(
            closed_at=plan.closure.at.replace(microsecond=0),
            is_dated=plan.closure.is_dated,
            closer=self._person(_closer_id(plan)),
            agent=self._person(_agent_id(plan)),
            status=plan.closure.status,
            outcome=outcome,
            reason=reason,
            callout_id=plan.before.id if plan.before else None,
            explanation=f"{self._when_and_who(plan)} {words.explanation}",
            advice=words.advice,
        )

    def verdict(self, plan: Plan) -> tuple[Outcome | State, str | None, Words]:
        """The outcome, its reason, and the words that follow the sentence about when and who."""
        return self._of_callout(plan, plan.before) if plan.before else self._of_plan(plan)

    def _when_and_who(self, plan: Plan) -> str:
        when = f"{'on' if plan.closure.is_dated else 'around'} {_day_and_time(plan.closure.at, self.zone)}"
        return f"It was closed {when} by {self._person(_closer_id(plan)) or 'an unknown user'}."

    def _of_plan(self, plan: Plan) -> tuple[Outcome | State, str | None, Words]:
        agent = self._person(plan.agent.id)
        match plan.decision:
            case LeftOut(why) as left_out:
                return Outcome.LEFT_OUT, why, self._left_out(plan, left_out)
            case Wait(need):
                waits = f"It waits for {_WAITS[need].format(agent=agent)}."
                return Outcome.WAITING, need, Words(waits, _BY_ITSELF)
            case Hold(reason):
                cause, advice = hold_words(reason)
                return Outcome.WOULD_HOLD, None, Words(f"It would be held, because {cause}.", advice)
        explanation = f"It would be sent, {self._credit(plan)}. It has no callout yet."
        advice = "The next lookup or reconcile sends it; if none does, run `caserelay status`."
        if not self.has_started:
            advice = "To start sending, run `caserelay serve`."
        return Outcome.WOULD_SEND, None, Words(explanation, advice)

    def _of_callout(self, plan: Plan, callout: CalloutRow) -> tuple[Outcome | State, str | None, Words]:
        state, resend = State(callout.state), f"`caserelay resend {callout.id}`"
        credit = self._credit(plan)
        if rule := rule_of(callout.reason):
            if isinstance(plan.decision, LeftOut):
                return Outcome.LEFT_OUT, plan.decision.why, self._left_out(plan, plan.decision)
            return Outcome.LEFT_OUT, rule, Words(explanation_of(rule), _resend_anyway(callout))
        if state is State.DELIVERED:
            words = Words(f"It was sent, {credit}.", NOTHING)
        elif state in QUEUED and self.is_paused:
            words = Words(
                f"It is queued, {credit}, but sending is paused.", "To send it, run `caserelay resume`."
            )
        elif state is State.PENDING:
            words = Words(f"It is queued, {credit}.", _BY_ITSELF)
        elif state is State.RETRYING:
            advice = f"It is tried again by itself. To try now, run {resend}."
            words = Words(f"Its last attempt failed: {_sentence(callout.reason)}", advice)
        elif state is State.FAILED:
            words = Words(
                f"It failed: {_sentence(callout.reason)}",
                f"It is not tried again by itself. Fix the cause, then run {resend}.",
            )
        elif state is State.HELD:
            cause, advice = hold_words(callout.reason or decisions.NO_CLOSER, callout.id)
            words = Words(f"It is held, because {cause}.", advice)
        else:
            words = Words(f"It is not sent: {_sentence(callout.reason)}", _resend_anyway(callout))
        return state, None, words

    def _left_out(self, plan: Plan, left_out: LeftOut) -> Words:
        policy, subject = self.policy, left_out.subject or ""
        person = self._person(subject)
        who = "That user" if subject == _closer_id(plan) else f"It would credit {person}, who"
        match left_out.why:
            case Why.TOO_OLD:
                return Words(self._too_old(plan), self._how_to_send(plan, None))
            case Why.IGNORED_STATUS:
                is_listed = subject in policy.ignored_statuses
                explanation = f'Its status, "{subject}", {_is(is_listed)} in CASERELAY_IGNORED_STATUSES.'
                change = "take the status out of that setting" if is_listed else None
            case Why.IGNORED_AGENT:
                is_listed = subject in policy.ignored_agents
                explanation = f"{who} {_is(is_listed)} in CASERELAY_IGNORED_AGENTS."
                change = "take the user out of that setting" if is_listed else None
            case Why.NOT_AN_AGENT:
                user_type, types = person and person.type, policy.agent_user_types
                is_other = types is not None and bool(user_type) and str(user_type).casefold() not in types
                explanation = f"{who} has a type that {_is(is_other)} not in CASERELAY_AGENT_USER_TYPES."
                change = f"add {user_type} to that setting" if is_other else None
            case Why.FILTERED:
                # The same filter is not asked again, even by a backfill.
                digests = {note.subject for note in plan.closure.notes if note.kind == Kind.FILTERED}
                is_same = policy.filter_digest in digests
                which = f"({policy.case_filter})" if is_same else "as it was then"
                explanation = f"When the Case was first read, it did not match CASERELAY_CASE_FILTER {which}."
                change = "change the filter" if is_same else None
            case _:
                # No setting sends a merged Case, one that was already sent, or one of the self-test's.
                return Words(explanation_of(left_out.why), NOTHING)
        return Words(explanation, self._how_to_send(plan, change))

    def _too_old(self, plan: Plan) -> str:
        if self._is_pruned(plan):
            return "Callouts from then have been pruned, so it may have been sent."
        if not self.has_started:
            return "That is before the time that sending will begin from."
        if plan.closure.at < self.policy.reconciled_from:
            return f"That is before sending began on {_day_and_time(self.policy.reconciled_from, self.zone)}."
        return "That is before CASERELAY_START_AT as it was then."

    def _how_to_send(self, plan: Plan, change: str | None) -> str:
        """`change` is what must be done to the settings first."""
        if plan.before:
            return _resend_anyway(plan.before)
        if change:
            change += " and restart the service"
        if plan is not self.latest or self.has_key:
            which = "skips a Case that has a key" if self.has_key else "sends only a Case's latest closure"
            later = f"If such closures should count from now on, {change}." if change else NOTHING
            return f"It cannot be sent now, since a backfill {which}. {later}"
        margin = timedelta(0) if plan.closure.is_dated else LONGEST_SAVE
        since, until = plan.closure.at - margin, plan.closure.at + margin + timedelta(seconds=1)
        force = " --force" if self._is_pruned(plan) else ""
        first = [step for step in (change, None if self.policy.connected else "connect an org") if step]
        steps = "".join(f"{step}, then " for step in first)
        return (
            f"To send it, {steps}run `caserelay backfill --since {iso(since)} --until {iso(until)}{force}`."
        )

    def _credit(self, plan: Plan) -> str:
        agent_id = _agent_id(plan)
        return f"with {'that user' if agent_id == _closer_id(plan) else self._person(agent_id)} as its agent"

    def _is_pruned(self, plan: Plan) -> bool:
        return self.pruned_before is not None and plan.closure.at < self.pruned_before

    def _person(self, user_id: str | None) -> Person | None:
        return self.people.get(user_id, Person(id=user_id)) if user_id else None


def _closer_id(plan: Plan) -> str | None:
    return plan.closure.closer.user_id if plan.closure.closer else None


def _agent_id(plan: Plan) -> str | None:
    return plan.before.agent_id if plan.before else plan.agent.id


def _resend_anyway(callout: CalloutRow) -> str:
    agent = "" if callout.agent_id else " --agent USER_ID"
    return f"To send it anyway, run `caserelay resend {callout.id}{agent}`."


def _is(still: bool) -> str:
    return "is" if still else "was then"


def _sentence(reason: str | None) -> str:
    return f"{(reason or 'no reason was recorded').rstrip('.')}."


def _day_and_time(moment: datetime, zone: tzinfo) -> str:
    local = moment.astimezone(zone)
    return f"{local.day} {local:%B %Y at %H:%M:%S %Z}"
