"""The operator API. The console and the CLI call the same functions as these routes."""

from datetime import UTC
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.callouts import views
from app.callouts.records import State, Writeback
from app.callouts.try_now import try_now as send_one
from app.callouts.views import MAX_CASES, Callout, CalloutDetail, Filter, StoredId
from app.chains import chains
from app.chains.chains import ChainState
from app.core.ids import CaseId, UserId
from app.core.reasons import Held
from app.core.typed_times import Time
from app.db import Tx, audit
from app.db.audit import AuditEntry
from app.db.paging import Page
from app.db.shown import Shown
from app.monitoring import health
from app.monitoring.health import Health
from app.operations import actions, plans
from app.operations.actions import Changed
from app.operations.notes import Note
from app.operations.search import find_cases
from app.operations.typed_filter import read_filter
from app.operations.verbs import Verb
from app.salesforce.operations import chain_list
from app.salesforce.operations.chain_list import ChainOrBackfill, ChainView
from app.salesforce.operations.chosen_agent import chosen_agent
from app.service import Service
from app.trigger.events import Event, list_events
from app.web.auth import Actor, CurrentService, OperatorRoute
from app.web.problems import documented

MAX_ID = 2**63 - 1

# The dependency only documents the scheme; `OperatorRoute` does the checking.
router = APIRouter(
    prefix="/api/v1",
    route_class=OperatorRoute,
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses=documented(401, 403, 422, 503),
)
Id = Annotated[StoredId, Path()]
CaseNumber = Annotated[str, Field(min_length=1, max_length=255, examples=["00001042"])]
_ONE = documented(404)
_ACTION = documented(400, 404, 408, 409, 413)


class Paging(BaseModel):
    # An ignored `?status=failed` would list every callout as if it had failed.
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(50, ge=1, le=500)
    cursor: int | None = Field(None, ge=0, le=MAX_ID, description="`next_cursor` of the previous page")

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if value != ""}


class CalloutQuery(Paging):
    state: State | None = None
    held_for: Held | None = Field(None, description="Held with this `reason_code`")
    case_id: CaseId | None = None
    case_number: CaseNumber | None = None
    agent_id: UserId | None = None
    since: Time | None = Field(None, description="Closed at or after this time")
    until: Time | None = Field(None, description="Closed before this time")
    writeback: Writeback | None = None
    voided: bool | None = None
    released: bool | None = None


class EventQuery(Paging):
    case_id: CaseId | None = None
    case_number: CaseNumber | None = None


class ChainQuery(Paging):
    state: ChainState | None = None


class Reasoned(BaseModel):
    model_config = ConfigDict(extra="forbid")

    reason: str = Field("", max_length=audit.MAX_REASON, description="Why, for the audit log")


class ActionRequest(Reasoned):
    shown: str | None = Field(
        None,
        description="`shown` of the callout, the chain or the dry run that you looked at. "
        "The action then applies only to what that showed, and only once",
    )

    def parsed(self) -> Shown | None:
        return None if self.shown is None else Shown.parse(self.shown)


class OnCallouts(ActionRequest):
    dry_run: bool = Field(False, description="Change nothing, and only say what the action would do and risk")


class WithAgent(OnCallouts):
    agent_id: str | None = Field(
        None,
        min_length=1,
        description="The id, name or e-mail address of the user who closed the Case. "
        "It is needed if the callout has no agent. If the workforce API may already have received the "
        "closure, only a forced resend can name another agent",
    )


class Resend(WithAgent):
    model_config = ConfigDict(json_schema_extra={"examples": [{"reason": "The roster has been corrected"}]})

    force: bool = Field(False, description="Send a delivered callout again. The API will count it again.")


class Bulk(Filter, OnCallouts):
    case_numbers: list[CaseNumber] | None = Field(None, max_length=MAX_CASES)


class BulkResend(Bulk):
    force: bool = Field(
        False,
        description="Send delivered callouts again. The API will count them again. "
        "Needs `callout_ids`, or `state`, `since` and `until`",
    )


class ActedOn(CalloutDetail):
    notes: list[Note] = Field(description="What the action risked, and what the callout waits for")


class TriedNow(BaseModel):
    callout_id: int
    message: str


class Void(OnCallouts):
    undo: bool = Field(False, description="Count it again. Otherwise `reason` is needed")

    @property
    def verb(self) -> Verb:
        return Verb.UNDO_VOID if self.undo else Verb.VOID


class BulkVoid(Bulk, Void):
    pass


class Paused(BaseModel):
    paused: bool


@router.get("/callouts", tags=["callouts"])
def list_callouts(service: CurrentService, query: Annotated[CalloutQuery, Query()]) -> Page[Callout]:
    """Newest first."""
    fields = query.model_dump(include=set(Filter.model_fields), exclude_none=True)
    with service.db.read() as tx:
        matching = read_filter(tx, fields | {"case_ids": _case_of(tx, query)}, UTC, {})
        return views.list_callouts(tx, matching, query.limit, query.cursor)


@router.post("/callouts/resend", tags=["callouts"], responses=_ACTION, response_model_exclude_none=True)
def resend_matching(service: CurrentService, actor: Actor, bulk: BulkResend) -> Changed:
    """Held and cancelled callouts are taken only if `state` names them, and delivered ones only with `force`.

    A dry run's `plan` says what is risked, what is left alone and why.
    """
    return _act_on_matching(service, Verb.FORCE if bulk.force else Verb.RESEND, actor, bulk)


@router.post("/callouts/cancel", tags=["callouts"], responses=_ACTION, response_model_exclude_none=True)
def cancel_matching(service: CurrentService, actor: Actor, bulk: Bulk) -> Changed:
    return _act_on_matching(service, Verb.CANCEL, actor, bulk)


@router.post(
    "/callouts/mark-delivered", tags=["callouts"], responses=_ACTION, response_model_exclude_none=True
)
def mark_matching_delivered(service: CurrentService, actor: Actor, bulk: Bulk) -> Changed:
    """Record that the workforce API has these callouts. It needs a `reason`. Nothing is sent."""
    return _act_on_matching(service, Verb.MARK_DELIVERED, actor, bulk)


@router.post("/callouts/void", tags=["callouts"], responses=_ACTION, response_model_exclude_none=True)
def void_matching(service: CurrentService, actor: Actor, bulk: BulkVoid) -> Changed:
    """Take delivered callouts out of the totals. Nothing is sent."""
    return _act_on_matching(service, bulk.verb, actor, bulk)


@router.post(
    "/callouts/retry-writeback", tags=["callouts"], responses=_ACTION, response_model_exclude_none=True
)
def retry_writeback(service: CurrentService, actor: Actor, bulk: Bulk | None = None) -> Changed:
    """Retry writing the secret keys that Salesforce refused: all of them, or those that match."""
    return _act_on_matching(service, Verb.RETRY_WRITEBACK, actor, bulk or Bulk())


@router.get("/callouts/{callout_id}", tags=["callouts"], responses=_ONE)
def show_callout(service: CurrentService, callout_id: Id) -> CalloutDetail:
    with service.db.read() as tx:
        return views.show_callout(tx, callout_id)


@router.post("/callouts/{callout_id}/resend", tags=["callouts"], status_code=202, responses=_ACTION)
def resend(
    service: CurrentService, actor: Actor, callout_id: Id, response: Response, how: Resend | None = None
) -> ActedOn:
    """Send one callout again. This resends a failed or cancelled callout, releases a held one, and sends a
    waiting one sooner. A delivered callout is refused, unless you give `force`. The body is optional.

    The reply comes when the callout is queued, before the workforce API has answered. The id is a
    callout's, and not a Case number: find it with `GET /api/v1/callouts?case_number=00001042`.

        curl -X POST -H "Authorization: Bearer $TOKEN" https://relay.example.com/api/v1/callouts/17/resend
    """
    how = how or Resend()
    if how.dry_run:
        response.status_code = 200
    return _act_on_one(service, Verb.FORCE if how.force else Verb.RESEND, actor, callout_id, how)


@router.post("/callouts/{callout_id}/mark-delivered", tags=["callouts"], responses=_ACTION)
def mark_delivered(service: CurrentService, actor: Actor, callout_id: Id, how: WithAgent) -> ActedOn:
    """Record that the workforce API has this callout. It needs a `reason`. Nothing is sent."""
    return _act_on_one(service, Verb.MARK_DELIVERED, actor, callout_id, how)


@router.post("/callouts/{callout_id}/cancel", tags=["callouts"], responses=_ACTION)
def cancel(service: CurrentService, actor: Actor, callout_id: Id, how: OnCallouts | None = None) -> ActedOn:
    """Of a forced resend, only the resend is cancelled: the callout is delivered again."""
    return _act_on_one(service, Verb.CANCEL, actor, callout_id, how or OnCallouts())


@router.post("/callouts/{callout_id}/void", tags=["callouts"], responses=_ACTION)
def void(service: CurrentService, actor: Actor, callout_id: Id, how: Void) -> ActedOn:
    """Take a delivered callout out of the totals. Nothing is sent."""
    return _act_on_one(service, how.verb, actor, callout_id, how)


@router.get("/events", tags=["callouts"])
def events(service: CurrentService, query: Annotated[EventQuery, Query()]) -> Page[Event]:
    """Every change that was received, with its verdict and reason."""
    with service.db.read() as tx:
        return list_events(tx, _case_of(tx, query), query.limit, query.cursor)


@router.get("/stats", tags=["service"])
def stats(service: CurrentService) -> Health:
    return health.check(service.db, service.settings)


@router.post("/pause", tags=["service"], responses=documented(400, 408, 413))
def pause(service: CurrentService, actor: Actor, how: Reasoned | None = None) -> Paused:
    """Stop sending, in every process and across restarts. Events are still accepted."""
    with service.db.write() as tx:
        actions.set_paused(tx, True, actor, reason=how.reason if how else "")
    return Paused(paused=True)


@router.post("/resume", tags=["service"], responses=documented(400, 408, 413))
def resume(service: CurrentService, actor: Actor, how: Reasoned | None = None) -> Paused:
    with service.db.write() as tx:
        actions.set_paused(tx, False, actor, reason=how.reason if how else "")
    return Paused(paused=False)


@router.post("/try-now", tags=["service"], responses=documented(400, 408, 409, 413))
def try_now(service: CurrentService, actor: Actor, how: Reasoned | None = None) -> TriedNow:
    """Send one waiting retry now, to see whether the workforce API is back."""
    with service.db.write() as tx:
        return TriedNow(**send_one(tx, actor, how.reason if how else "")._asdict())


@router.get("/audit", tags=["service"])
def audit_log(service: CurrentService, query: Annotated[Paging, Query()]) -> Page[AuditEntry]:
    with service.db.read() as tx:
        return audit.entries(tx, query.limit, query.cursor)


@router.get("/chains", tags=["chains"])
def list_chains(service: CurrentService, query: Annotated[ChainQuery, Query()]) -> Page[ChainView]:
    with service.db.read() as tx:
        return chain_list.list_chains(tx, query.state, query.limit, query.cursor)


@router.get("/chains/{chain_id}", tags=["chains"], responses=_ONE)
def show_chain(service: CurrentService, chain_id: Id) -> ChainOrBackfill:
    with service.db.read() as tx:
        return chain_list.show(tx, chain_id)


@router.post("/chains/{chain_id}/retry", tags=["chains"], status_code=202, responses=_ACTION)
def retry_chain(
    service: CurrentService, actor: Actor, chain_id: Id, how: ActionRequest | None = None
) -> ChainOrBackfill:
    """Resume the chain at the link and the chunk that failed."""
    how = how or ActionRequest()
    with service.db.write() as tx:
        chains.retry(tx, chain_id, actor, shown=how.parsed(), reason=how.reason)
    return show_chain(service, chain_id)


@router.post("/chains/{chain_id}/cancel", tags=["chains"], responses=_ACTION)
def cancel_chain(
    service: CurrentService, actor: Actor, chain_id: Id, how: ActionRequest | None = None
) -> ChainOrBackfill:
    """A backfill's unsent callouts are cancelled with it, even if its chain is done."""
    how = how or ActionRequest()
    chain_list.cancel(service.db, service.settings, chain_id, actor, shown=how.parsed(), reason=how.reason)
    return show_chain(service, chain_id)


def _case_of(tx: Tx, query: CalloutQuery | EventQuery) -> list[str] | None:
    ids, numbers = ([value] if value else None for value in (query.case_id, query.case_number))
    return _cases(tx, ids, numbers)


def _cases(tx: Tx, ids: list[str] | None, numbers: list[str] | None) -> list[str] | None:
    """Like all filters, the two narrow each other."""
    if numbers is None:
        return ids
    numbered = set[str]().union(*find_cases(tx, numbers).values())
    return sorted(numbered if ids is None else numbered.intersection(ids))


def _act_on_matching(service: Service, verb: Verb, actor: str, bulk: Bulk) -> Changed:
    with service.db.read() as tx:
        bulk.case_ids = _cases(tx, bulk.case_ids, bulk.case_numbers)
    action, shown = actions.Action(verb, actor, service.settings, bulk.reason), bulk.parsed()
    if shown and not bulk.dry_run:
        return actions.apply(service.db, bulk, action, shown)
    with service.db.read() as tx:
        planned = plans.plan(tx, verb, bulk)
    return actions.carry_out(service.db, bulk, action, planned, bulk.dry_run)


def _act_on_one(service: Service, verb: Verb, actor: str, callout_id: int, how: OnCallouts) -> ActedOn:
    typed = how.agent_id if isinstance(how, WithAgent) else None
    agent_id = typed and chosen_agent(service.db, service.settings, service.org_cases, typed)
    with service.db.read() if how.dry_run else service.db.write() as tx:
        if how.dry_run:
            notes = actions.plan_for_one(tx, callout_id, verb, agent_id).plan.notes
        else:
            action = actions.Action(verb, actor, service.settings, how.reason)
            notes = actions.apply_to_one(tx, callout_id, action, agent_id=agent_id, shown=how.parsed())
        return ActedOn(**dict(views.show_callout(tx, callout_id)), notes=notes)
