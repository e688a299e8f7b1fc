"""Explains each closure of a Case from its plan: what became of it, and what to do."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import Self

from sqlalchemy import select

from app.callouts.records import QUEUED, State
from app.core.times import iso
from app.db import Tx, among
from app.db.schema import users
from app.settings import Settings
from app.trigger import decisions, store
from app.trigger.decisions import Hold, LeftOut, Need, Wait
from app.trigger.diff import Plan, rule_of
from app.trigger.events import explanation_of
from app.trigger.explain.reasons import BY_ITSELF, Words, hold_words, sentence
from app.trigger.explain.results import Explained, Outcome, Person
from app.trigger.facts import LONGEST_SAVE, Kind, Why
from app.trigger.policy import Policy
from app.trigger.timeline import CalloutRow, Timeline

NOTHING = "There is nothing to do."
IF_IT_IS_CLOSED = (
    "If it is closed in Salesforce, check the Flow, or connect an org so that reconcile finds it."
)
_WAITS = {
    Need.CASE: "the Case to be read from the org",
    Need.FILTER: "the org to apply CASERELAY_CASE_FILTER",
    Need.HISTORY: "the Case's history, to be sure of its closer and its status",
    Need.USER: "the org to say whether {agent} is an agent",
}


def user_ids(plans: Iterable[Plan]) -> set[str]:
    return {user_id for plan in plans for user_id in (_closer_id(plan), _agent_id(plan)) if user_id}


def stored_closures(tx: Tx, settings: Settings, case_id: str) -> list[Explained]:
    """Oldest first. The org is not asked."""
    policy = Policy.load(tx, settings, org_statuses=False)
    timeline = store.load(tx, [case_id])[case_id]
    plans = store.plans(tx, {case_id: timeline}, policy)[case_id]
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
                return Outcome.WAITING, need, Words(waits, BY_ITSELF)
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
            words = Words(f"It is queued, {credit}.", BY_ITSELF)
        elif state is State.RETRYING:
            advice = f"It is tried again by itself. To try now, run {resend}."
            words = Words(f"Its last attempt failed: {sentence(callout.reason)}", advice)
        elif state is State.FAILED:
            words = Words(
                f"It failed: {sentence(callout.reason)}",
                f"It is not tried again by itself. Fix the cause, then run {resend}.",
            )
        elif state is State.HELD:
            cause, advice = hold_words(callout.reason or decisions.NO_CLOSER, callout.id)
            words = Words(f"It is held, because {cause}.", advice)
        else:
            words = Words(f"It is not sent: {sentence(callout.reason)}", _resend_anyway(callout))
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


def _day_and_time(moment: datetime, zone: tzinfo) -> str:
    local = moment.astimezone(zone)
    return f"{local.day} {local:%B %Y at %H:%M:%S %Z}"
