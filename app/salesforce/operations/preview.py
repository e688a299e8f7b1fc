"""Would this Case be sent, why, and with what request? It only reads, from the database and from the org."""

from pydantic import BaseModel, Field

from app.callouts.fields import own_values, request, why_held
from app.callouts.records import State
from app.callouts.send import next_request
from app.core.cases import CaseChange
from app.core.errors import NotFound, RelayError
from app.core.wording import in_words
from app.db import Database, Tx
from app.db.shared_values import Shared
from app.operations.explain import Explained, explain
from app.operations.known_case import KnownCase, Person, user_ids
from app.operations.search import find_cases, spellings
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.sync import users
from app.salesforce.sync.fields import Wanted, read_values
from app.salesforce.sync.inquiry import inquire
from app.settings import Settings
from app.trigger import lookups, mass_closes, store
from app.trigger.decisions import Hold, LeftOut, Send
from app.trigger.diff import ClosurePlan
from app.trigger.facts import SAME_SAVE
from app.trigger.timeline import Timeline


class PreviewedRequest(BaseModel):
    method: str
    url: str
    encoding: str
    fields: dict[str, str]
    idempotency_key: str
    held_because: str | None = None


class Previewed(Explained):
    request: PreviewedRequest | None = None


class Preview(BaseModel):
    case_id: str
    case_number: str | None = None
    status: str | None = Field(None, description="As the org shows it now")
    notes: list[str] = []
    problem: str | None = Field(None, description="Why the org gave no full answer")
    closures: list[Previewed] = []


class OrgNotAsked(RelayError):
    """Only the org could say which Case a number means, and it gave no answer."""


class _FilterRefused(RelayError):
    pass


def preview(db: Database, settings: Settings, cases: Cases | None, reference: str) -> Preview:
    """`reference` is a Case's id, number or URL. `cases` is None where no org is connected."""
    found = Preview(case_id=_case_id(db, cases, reference))
    record = None
    if cases is None:
        found.notes.append("No org is connected, so this is only what events have said of the Case.")
    else:
        try:
            record = _read(db, cases, found)
            case = _ask_the_org(db, cases, found, record)
            _add_closures(db, settings, cases, found, case)
            return found
        except _FilterRefused as error:
            found.problem = str(error)
        except OrgError as error:
            found.problem = f"Salesforce could not be asked ({error}). Run `caserelay doctor`."
    with db.read() as tx:
        case = KnownCase.stored(tx, settings, found.case_id, record)
    _add_closures(db, settings, None, found, case)
    return found


def _case_id(db: Database, cases: Cases | None, reference: str) -> str:
    with db.read() as tx:
        case_ids = find_cases(tx, [reference])[reference]
    if not case_ids and cases:
        try:
            case_ids = set(filter(None, [cases.id_by_number(spellings(reference))]))
        except OrgError as error:
            raise OrgNotAsked(
                f"no event has carried the number {reference!r}, and Salesforce could not be asked "
                f"({error}); "
                "try again later, or try the Case's id or its URL"
            ) from None
    if len(case_ids) > 1:
        raise RelayError(f"several Cases have that number; give one of {', '.join(sorted(case_ids))}")
    if not case_ids:
        where = "Salesforce shows none" if cases else "no org is connected to look it up in"
        raise NotFound(f"no Case with the number {reference!r} is known, and {where}; try its id or its URL")
    return case_ids.pop()


def _read(db: Database, cases: Cases, found: Preview) -> CaseChange | None:
    with db.read() as tx:
        source = lookups.source_of(tx, found.case_id)
    record = cases.by_id([found.case_id], source)[found.case_id]
    if record is None:
        found.notes.append(
            "Salesforce does not show this Case. It is deleted, is hidden from the integration user, "
            "or is another org's. If it exists, give that user View All on Case."
        )
        return None
    found.case_number, found.status = record.new.number, record.new.status
    if not record.new.is_closed:
        found.notes.append("The Case is open. Nothing more is sent until it is closed.")
    return record


def _ask_the_org(db: Database, cases: Cases, found: Preview, record: CaseChange | None) -> KnownCase:
    case_id, settings = found.case_id, cases.org.settings
    if record and settings.case_filter:
        verb = "matches" if _matches(cases, case_id, settings.case_filter) else "does not match"
        found.notes.append(f"As it is now, the Case {verb} CASERELAY_CASE_FILTER.")
    with_history = [case_id] if record else []
    inquiry = inquire(db, cases, {case_id: record}, with_history)
    plans, backfilled = inquiry.plans[case_id], []
    if any(isinstance(plan.decision, LeftOut) for plan in plans):
        span = plans[0].closure.at - SAME_SAVE, plans[-1].closure.at + SAME_SAVE
        backfilled = inquire(db, cases, {case_id: record}, with_history, span).plans[case_id]
    # Our copy of the users may be a few minutes behind.
    asked = users.fetch(cases.org, user_ids(plans))
    people = {user.id: Person(id=user.id, name=user.name, type=user.type) for user in asked}
    with db.read() as tx:
        mass_closes.hold_planned(tx, plans)
    return KnownCase(inquiry.policy, inquiry.timelines[case_id], plans, backfilled, people, settings.timezone)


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


def _add_closures(
    db: Database, settings: Settings, cases: Cases | None, found: Preview, case: KnownCase
) -> None:
    found.case_number = found.case_number or case.timeline.case_number
    by_backfill = {plan.closure.at: plan for plan in case.backfilled if plan.decision == Send()}
    # For a closure that is left out, the request is the one that a backfill would make.
    sending = [plan if plan.after else by_backfill.get(plan.closure.at, plan) for plan in case.plans]
    with db.read() as tx:
        requests = [_request(tx, settings, cases, case.timeline, plan) for plan in sending]
        explained = explain(tx, case)
    found.closures = [
        Previewed(**dict(closure), request=request)
        for closure, request in zip(explained, requests, strict=True)
    ]


def _request(
    tx: Tx, settings: Settings, cases: Cases | None, timeline: Timeline, plan: ClosurePlan
) -> PreviewedRequest | None:
    """Also holds a plan for which a value is missing, as the first claim of its callout would."""
    callout = plan.after
    if callout is None or callout.agent_id is None or callout.state == State.CANCELLED:
        return None
    mapping = tx.shared.workforce_fields
    wanted = Wanted(timeline.case_id, timeline.case_number, callout.closed_at, callout.agent_id)
    values = read_values(cases.org, mapping, [wanted])[0] if cases else own_values(*wanted)
    fields = request(mapping, values)
    if callout.id:
        fields, key = next_request(tx, callout.id, fields)
    else:
        key = store.idempotency_key(settings, timeline, plan.closure)
    url, encoding = Shared.of(settings).workforce_url, settings.workforce_encoding
    described = PreviewedRequest(
        method="POST", url=url, encoding=encoding, fields=fields, idempotency_key=key
    )
    if cases and callout.id is None and (hold := why_held(mapping, values, by_operator=False)):
        plan.decision, described.held_because = Hold(*hold), in_words(*hold)
    return described
