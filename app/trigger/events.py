"""The event log: one line for each change received, to answer "why was this Case not sent?"."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, computed_field
from sqlalchemy import select

from app.core.cases import Source
from app.db import Tx
from app.db.paging import Page, page
from app.db.schema import events
from app.trigger.decisions import Need
from app.trigger.facts import Why


class Verdict(StrEnum):
    CLOSURE = "closure"
    HELD = "held"
    LOOKUP = "lookup"
    DUPLICATE = "duplicate"
    IGNORED = "ignored"
    UNREADABLE = "unreadable"


class Note(StrEnum):
    """Reasons for the verdicts other than `ignored`."""

    NEW = "new_closure"
    RELEASED = "closer_named"
    NO_AGENT = "no_agent"
    IN_DOUBT = "in_doubt"
    KNOWN = "already_recorded"
    CORRECTED = "agent_corrected"
    DISPUTED = "other_agent"
    OVERFLOW = "overflow"


_EXPLANATIONS: dict[str, str] = {
    Note.NEW: "A new closure; it was queued.",
    Note.RELEASED: "It settled a held callout, which was queued.",
    Note.NO_AGENT: "A closure, but nothing in it says who closed the Case.",
    Note.IN_DOUBT: "A closure, but it is held for an operator. Its callout says why.",
    Note.KNOWN: "This closure already has a callout.",
    Note.CORRECTED: "It named the closer with more authority, and the callout's agent was changed.",
    Note.DISPUTED: "It names another closer, but the callout had already been sent.",
    Note.OVERFLOW: "Salesforce left changes unreported; reconcile finds them if an org is connected.",
    Need.CASE: "A closure; it waits for the Case to be read from the org.",
    Need.FILTER: "A closure; it waits for the org to apply CASERELAY_CASE_FILTER.",
    Need.HISTORY: "A closure; it waits for the Case's history, to be sure of its closer and its status.",
    Need.USER: "A closure; it waits for the org to say whether its user is an agent.",
    Why.OPEN: "The Case is open.",
    Why.ALREADY_CLOSED: "The Case was already closed before this change.",
    Why.NO_STATUS_CHANGE: "The change did not touch the status.",
    Why.DELETED: "The record was deleted.",
    Why.UNDELETED: "The Case was restored from the recycle bin, which closes nothing.",
    Why.OTHER_OBJECT: "The record is not a Case.",
    Why.MERGED: "The Case was merged into another.",
    Why.IGNORED_STATUS: "Its status is in CASERELAY_IGNORED_STATUSES.",
    Why.IGNORED_AGENT: "Its closer or agent is in CASERELAY_IGNORED_AGENTS.",
    Why.NOT_AN_AGENT: "Its user's type is not in CASERELAY_AGENT_USER_TYPES.",
    Why.FILTERED: "The Case does not match CASERELAY_CASE_FILTER.",
    Why.TOO_OLD: "It was closed before sending began, or has been pruned. A backfill can send it.",
    Why.ALREADY_SENT: "The Case has a receipt for this closure, so it was sent before.",
    Why.HAS_KEY: "It is from before sending began, and the Case has a key, so it was probably sent then.",
    Why.SELFTEST: "`caserelay selftest` created the Case, so none of its closures is sent.",
}


def explanation_of(reason: str) -> str:
    return _EXPLANATIONS.get(reason, f"The event does not say enough: {reason}.")


class Event(BaseModel):
    id: int
    received_at: datetime
    source: Source
    case_id: str | None
    case_number: str | None
    status: str | None
    changed_at: datetime | None
    closed_at: datetime | None
    agent_id: str | None
    verdict: Verdict
    reason: str

    @computed_field  # type: ignore[prop-decorator]
    @property
    def explanation(self) -> str:
        """The reason as a sentence."""
        return explanation_of(self.reason)


def list_events(
    tx: Tx, case_id: str | None = None, limit: int = 50, cursor: int | None = None
) -> Page[Event]:
    query = select(events).where(events.c.case_id == case_id) if case_id else select(events)
    return page(tx, query, events.c.id, Event.model_validate, limit, cursor)
