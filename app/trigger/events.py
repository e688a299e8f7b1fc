"""The event log: one line for each change received, to answer "why was this Case not sent?"."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, computed_field
from sqlalchemy import select

from app.core.cases import Source
from app.core.wording import WORDING, sentence
from app.db import Tx
from app.db.paging import Page, page
from app.db.schema import events


class EventVerdict(StrEnum):
    CLOSURE = "closure"
    HELD = "held"
    LOOKUP = "lookup"
    DUPLICATE = "duplicate"
    IGNORED = "ignored"
    UNREADABLE = "unreadable"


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
    verdict: EventVerdict
    reason: str

    @computed_field  # type: ignore[prop-decorator]
    @property
    def explanation(self) -> str:
        """The reason as a sentence."""
        if self.reason not in WORDING:
            # An unreadable event's reason is what it lacks.
            return f"caserelay cannot tell whether this is a closure: {self.reason}."
        cause, remedy, _ = WORDING[self.reason]
        return f"{sentence(cause)} {sentence(remedy)}".strip()


def list_events(
    tx: Tx, case_ids: list[str] | None = None, limit: int = 50, cursor: int | None = None
) -> Page[Event]:
    query = select(events) if case_ids is None else select(events).where(events.c.case_id.in_(case_ids))
    return page(tx, query, events.c.id, Event.model_validate, limit, cursor)
