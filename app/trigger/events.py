"""The event log: one line for each change received, to answer "why was this Case not sent?"."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, computed_field
from sqlalchemy import select

from app.core.cases import Source
from app.db import Tx
from app.db.paging import Page, page
from app.db.schema import events
from app.trigger.rules import Why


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
    KNOWN = "already_recorded"
    CORRECTED = "agent_corrected"
    DISPUTED = "other_agent"
    OVERFLOW = "overflow"


_EXPLANATIONS: dict[str, str] = {
    Note.NEW: "A new closure; it was queued.",
    Note.RELEASED: "It named the closer of a held callout, which was queued.",
    Note.NO_AGENT: "A closure, but nothing in it says who closed the Case.",
    Note.KNOWN: "This closure already has a callout.",
    Note.CORRECTED: "It named the closer with more authority, and the callout's agent was changed.",
    Note.DISPUTED: "It names another closer, but the callout had already been delivered.",
    Note.OVERFLOW: "Salesforce left changes unreported; reconcile finds them if an org is connected.",
    Why.OPEN: "The Case is open.",
    Why.ALREADY_CLOSED: "The Case was already closed before this change.",
    Why.NO_STATUS_CHANGE: "The change did not touch the status.",
    Why.DELETED: "The record was deleted.",
    Why.UNDELETED: "The Case was restored from the recycle bin, which closes nothing.",
    Why.OTHER_OBJECT: "The record is not a Case.",
    Why.MERGED: "The Case was merged into another.",
    Why.IGNORED_STATUS: "Its status is in CASERELAY_IGNORED_STATUSES.",
    Why.IGNORED_AGENT: "Its closer is in CASERELAY_IGNORED_AGENTS.",
    Why.TOO_OLD: "It was closed before START_AT, the first start or the pruned time. A backfill can send it.",
}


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
        return _EXPLANATIONS.get(self.reason, f"The event does not say enough: {self.reason}.")


def list_events(
    tx: Tx, case_id: str | None = None, limit: int = 50, cursor: int | None = None
) -> Page[Event]:
    query = select(events).where(events.c.case_id == case_id) if case_id else select(events)
    return page(tx, query, events.c.id, Event.model_validate, limit, cursor)
