"""Would this Case be sent, why, and with what request? It only reads, from the database and from the org."""

from dataclasses import replace

from pydantic import BaseModel, Field

from app.callouts.fields import own_values, request, why_held
from app.callouts.records import State
from app.callouts.send import next_request
from app.core.cases import CaseChange, Source
from app.core.errors import NotFound, RelayError
from app.db import Database, Tx
from app.db.shared_values import Shared
from app.operations.search import find_cases, spellings
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.sync import users
from app.salesforce.sync.fields import Wanted, read_values
from app.salesforce.sync.inquiry import inquire
from app.settings import Settings
from app.trigger import explain, handler, lookups, store
from app.trigger.decisions import LeftOut
from app.trigger.diff import Plan
from app.trigger.explain import Explained, Explainer, Outcome, Person, hold_words
from app.trigger.facts import SAME_SAVE, Why
from app.trigger.policy import Policy
from app.trigger.timeline import Timeline


class Request(BaseModel):
    method: str
    url: str
    encoding: str
    fields: dict[str, str]
    idempotency_key: str
    held_because: str | None = None


class Previewed(Explained):
    request: Request | None = None


class Preview(BaseModel):
    case_id: str
    case_number: str | None = None
    status: str | None = Field(None, description="As the org shows it now")
    notes: list[str] = []
    problem: str | None = Field(None, description="Why the org gave no full answer")
    closures: list[Previewed] = []


class _FilterRefused(RelayError):
    pass


def describe_request(settings: Settings, fields: dict[str, str], idempotency_key: str) -> Request:
    return Request(
        method="POST",
        url=Shared.of(settings).workforce_url,
        encoding=settings.workforce_encoding,
        fields=fields,
        idempotency_key=idempotency_key,
    )


def preview(db: Database, settings: Settings, cases: Cases | None, reference: str) -> Preview:
    """`reference` is a Case's id, number or URL. `cases` is None where no org is connected."""
    found = Preview(case_id=_case_id(db, cases, reference))
    record = None
    if cases is None:
        found.notes.append("No org is connected, so this is only what events have said of the Case.")
    else:
        try:
            record = _read(db, cases, found)
            _explain_with_org(db, cases, found, record)
            return found
        except _FilterRefused as error:
            found.problem = str(error)
        except OrgError as error:
            found.problem = f"The org could not be asked ({error}). Run `caserelay doctor`."
    _explain_without_org(db, settings, found, record)
    return found


def _case_id(db: Database, cases: Cases | None, reference: str) -> str:
    with db.read() as tx:
        case_ids = find_cases(tx, [reference])[reference]
    if not case_ids and cases:
        case_ids = set(filter(None, [cases.id_by_number(spellings(reference))]))
    if len(case_ids) > 1:
        raise RelayError(f"several Cases have that number; give one of {', '.join(sorted(case_ids))}")
    if not case_ids:
        where = "the org shows none" if cases else "no org is connected to look it up in"
        raise NotFound(f"no Case with the number {reference!r} is known, and {where}; try its id or its URL")
    return case_ids.pop()


def _read(db: Database, cases: Cases, found: Preview) -> CaseChange | None:
    with db.read() as tx:
        source = lookups.pending(tx, [found.case_id]).get(found.case_id, Source.RECONCILE)
    record = cases.by_id([found.case_id], source)[found.case_id]
    if record is None:
        found.notes.append(
            "The org does not show this Case: it is deleted, is hidden from the integration user, "
            "or is another org's. If it exists, give that user View All on Case."
        )
        return None
    found.case_number, found.status = record.new.number, record.new.status
    if not record.new.is_closed:
        found.notes.append("The Case is open. Nothing more is sent until it is closed.")
    return record


def _explain_with_org(db: Database, cases: Cases, found: Preview, record: CaseChange | None) -> None:
    case_id, settings = found.case_id, cases.org.settings
    if record and settings.case_filter:
        verb = "matches" if _matches(cases, case_id, settings.case_filter) else "does not match"
        found.notes.append(f"As it is now, the Case {verb} CASERELAY_CASE_FILTER.")
    with_history = [case_id] if record else []
    inquiry = inquire(db, cases, {case_id: record}, with_history)
    timeline, plans = inquiry.timelines[case_id], inquiry.plans[case_id]
    with db.read() as tx:
        explainer = Explainer.load(tx, inquiry.policy, timeline, plans, settings.timezone)
    unnamed = explain.user_ids(plans) - {*explainer.people, *(user.id for user in inquiry.new_users)}
    asked = [*inquiry.new_users, *users.fetch(cases.org, unnamed)]
    explainer.people |= {user.id: Person(id=user.id, name=user.name, type=user.type) for user in asked}
    explainer.has_key |= bool(record and settings.salesforce_key_field.lower() in record.new.fields)
    with db.read() as tx:
        _add_closures(tx, settings, cases, found, explainer, timeline, plans)

    # The boundary is judged before the other rules, so it hides whether they would let a backfill send it.
    if record and plans and found.closures[-1].reason == Why.TOO_OLD and not explainer.has_key:
        closed_at = plans[-1].closure.at
        backfill = inquire(db, cases, {case_id: record}, with_history, (closed_at, closed_at + SAME_SAVE))
        afresh, latest = backfill.plans[case_id][-1], found.closures[-1]
        outcome, _, words = replace(explainer, latest=afresh).verdict(afresh)
        if outcome is Outcome.WOULD_SEND:
            with db.read() as tx:
                latest.request = _request(tx, settings, cases, timeline, afresh)
        elif isinstance(afresh.decision, LeftOut) and afresh.decision.why is not Why.TOO_OLD:
            latest.explanation += f" A backfill would leave it out too. {words.explanation}"
            latest.advice = words.advice
        elif outcome is Outcome.WOULD_HOLD:
            latest.explanation += f" A backfill would not send it at once. {words.explanation}"


def _matches(cases: Cases, case_id: str, condition: str) -> bool:
    try:
        return case_id in cases.matching([case_id], condition)
    except OrgError as error:
        if not error.permanent:
            raise
        raise _FilterRefused(
            f"The org refuses CASERELAY_CASE_FILTER ({error}). "
            "New closures wait until you correct it and restart the service."
        ) from None


def _explain_without_org(db: Database, settings: Settings, found: Preview, record: CaseChange | None) -> None:
    """From the stored facts, and from the Case's record if that could be read."""
    with db.read() as tx:
        policy = Policy.load(tx, settings)
        timeline = store.load(tx, [found.case_id])[found.case_id]
        if record:
            handler.add_change(timeline, record, policy)
        plans = store.plans(tx, {found.case_id: timeline}, policy)[found.case_id]
        explainer = Explainer.load(tx, policy, timeline, plans, settings.timezone)
        _add_closures(tx, settings, None, found, explainer, timeline, plans)


def _add_closures(
    tx: Tx,
    settings: Settings,
    cases: Cases | None,
    found: Preview,
    explainer: Explainer,
    timeline: Timeline,
    plans: list[Plan],
) -> None:
    found.case_number = found.case_number or timeline.case_number
    found.closures = []
    for plan in plans:
        closure = Previewed(**dict(explainer.explain(plan)))
        if closure.outcome not in (Outcome.LEFT_OUT, Outcome.WAITING, State.CANCELLED):
            closure.request = _request(tx, settings, cases, timeline, plan)
        if closure.request and closure.request.held_because:
            cause, closure.advice = hold_words(closure.request.held_because)
            closure.outcome = Outcome.WOULD_HOLD
            closure.explanation += f" But it would be held, because {cause}."
        if plan.before and plan.after and plan.before.state != plan.after.state:
            closure.explanation += f" By what is known now, it would be {plan.after.state}."
        found.closures.append(closure)


def _request(
    tx: Tx, settings: Settings, cases: Cases | None, timeline: Timeline, plan: Plan
) -> Request | None:
    callout = plan.after
    if callout is None or callout.agent_id is None:
        return None
    mapping = tx.shared.workforce_fields
    wanted = Wanted(timeline.case_id, timeline.case_number, callout.closed_at, callout.agent_id)
    values = read_values(cases.org, mapping, [wanted])[0] if cases else own_values(*wanted)
    fields = request(mapping, values)
    if callout.id:
        fields, key = next_request(tx, callout.id, fields)
    else:
        key = store.idempotency_key(settings, timeline, plan.closure)
    described = describe_request(settings, fields, key)
    if cases and callout.id is None:
        described.held_because = why_held(mapping, values, by_operator=False)
    return described
