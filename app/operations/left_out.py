"""For a closure that a rule leaves out: the particulars, and what would send it."""

from collections.abc import Iterable
from datetime import timedelta

from app.core.reasons import Why
from app.core.steps import NextStep
from app.core.times import day_and_time, iso, span
from app.core.wording import NAME_AGENT, RESEND, Told, cause, for_callout, sentence
from app.db import Tx
from app.operations.known_case import KnownCase, closer_id
from app.settings import PREFIX
from app.trigger.decisions import Hold, LeftOut
from app.trigger.diff import ClosurePlan
from app.trigger.facts import LONGEST_SAVE, SAME_SAVE

# No setting sends these.
_FINAL = (Why.MERGED, Why.ALREADY_SENT, Why.HAS_KEY, Why.SELFTEST)


def tell(tx: Tx, case: KnownCase, plan: ClosurePlan, verdict: LeftOut) -> Told:
    afresh = next((each.decision for each in case.backfilled if each.closure.at == plan.closure.at), verdict)
    obstacle = afresh if isinstance(afresh, LeftOut) else None
    is_same_rule = obstacle is not None and obstacle.why == verdict.why
    words = _particulars(tx, case, plan, verdict, is_in_force=is_same_rule)
    if verdict.why in _FINAL:
        return Told(words)
    if obstacle and not is_same_rule:
        words += f" A backfill would leave it out too. {_particulars(tx, case, plan, obstacle, True)}"
    guidance = _setting_to_change(tx, case, obstacle) if obstacle else ""

    if plan.before and plan.before.id:
        step = RESEND if plan.before.agent_id else NAME_AGENT
        anyway = step.model_copy(update={"label": "Send only this one"})
        return Told(words, guidance, for_callout(plan.before.id, anyway))
    if obstacle and not guidance:
        return Told(words)
    if isinstance(afresh, Hold):
        words += f" A backfill would hold it, because {cause(afresh.reason, afresh.detail)}."
    if plan is not case.plans[-1]:
        guidance += " A backfill finds an earlier closure only if the org tracks the history of Status."
    if not case.policy.connected:
        guidance += " A backfill needs an org to be connected."
    return Told(words, guidance.strip(), [_backfill(case, plan, "Then send it" if obstacle else "Send it")])


def _particulars(tx: Tx, case: KnownCase, plan: ClosurePlan, verdict: LeftOut, is_in_force: bool) -> str:
    subject, is_or_was = verdict.subject, "is" if is_in_force else "was then"
    who = "That user" if subject == closer_id(plan) else f"It would credit {case.person(subject)}, who"
    match verdict.why:
        case Why.TOO_OLD:
            return _too_old(tx, case, plan)
        case Why.IGNORED_STATUS:
            return f'Its status, "{subject}", {is_or_was} in {PREFIX}IGNORED_STATUSES.'
        case Why.IGNORED_AGENT:
            return f"{who} {is_or_was} in {PREFIX}IGNORED_AGENTS."
        case Why.NOT_AN_AGENT:
            return f"{who} has a type that {is_or_was} not in {PREFIX}AGENT_USER_TYPES."
        case Why.FILTERED:
            which = f"({case.policy.case_filter})" if is_in_force else "as it was then"
            return f"When the Case was first read, it did not match {PREFIX}CASE_FILTER {which}."
        case Why.REPEAT:
            window = span(timedelta(seconds=float(subject or 0)))
            return (
                f"It is a repeat: its agent has another closure of the Case within {window}, "
                f"which {is_or_was} {PREFIX}REPEAT_WINDOW."
            )
    return sentence(cause(verdict.why))


def _too_old(tx: Tx, case: KnownCase, plan: ClosurePlan) -> str:
    policy = case.policy
    if plan.closure.at < policy.pruned_before:
        return "Callouts from then have been pruned, so it may have been sent."
    if tx.gate.first_started_at is None:
        return "That is before the time that sending will begin from."
    if plan.closure.at < policy.reconciled_from:
        return f"That is before sending began on {day_and_time(policy.reconciled_from, case.zone)}."
    return f"That is before {PREFIX}START_AT as it was then."


def _setting_to_change(tx: Tx, case: KnownCase, obstacle: LeftOut) -> str:
    """Gives the whole value, since a setting that is set replaces its default."""
    shared, subject = tx.shared, obstacle.subject
    person = case.person(subject)
    match obstacle.why:
        case Why.IGNORED_STATUS:
            others = (status for status in shared.ignored_statuses if status.casefold() != subject)
            change, effect = _set("IGNORED_STATUSES", others), "closures in that status are sent"
        case Why.IGNORED_AGENT:
            others = (user_id for user_id in shared.ignored_agents if user_id != subject)
            change, effect = _set("IGNORED_AGENTS", others), f"the closures of {person} are sent"
        case Why.NOT_AN_AGENT if person and person.type:
            change = _set("AGENT_USER_TYPES", [*shared.agent_user_types, person.type])
            effect = f"every user of the type {person.type} is credited as an agent, {person} among them"
        case Why.FILTERED:
            change, effect = f"change {PREFIX}CASE_FILTER", "every Case that it matches is sent"
        case Why.REPEAT:
            change, effect = (
                _set("REPEAT_WINDOW", []),
                "an agent is credited each time that they close a Case",
            )
        case _:
            return ""
    return f"If such closures should count, {change} and restart the service. From then on, {effect}."


def _set(name: str, items: Iterable[str]) -> str:
    value = ",".join(f'"{item}"' if "," in item else item for item in items)
    return f"set {PREFIX}{name}={value or 'none'}"


def _backfill(case: KnownCase, plan: ClosurePlan, label: str) -> NextStep:
    closure = plan.closure
    # History may date a closure a little later than the Case did.
    margin = (timedelta(0) if plan is case.plans[-1] else SAME_SAVE) if closure.is_dated else LONGEST_SAVE
    since, until = closure.at - margin, closure.at + margin + timedelta(seconds=1)
    force = " --force" if since < case.policy.pruned_before else ""
    return NextStep(
        label=label, command=f"caserelay backfill --since {iso(since)} --until {iso(until)}{force}"
    )
