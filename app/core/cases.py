"""The values that travel from intake to the queue: a change to a Case, and a closure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from app.core.times import EPOCH


class Source(StrEnum):
    """The route by which a change arrived."""

    OUTBOUND = "outbound_message"
    CHANGE_EVENT = "change_event"
    WEBHOOK = "webhook"
    RECORD = "record"
    LOOKUP = "lookup"
    RECONCILE = "reconcile"
    BACKFILL = "backfill"


PUSHED = frozenset({Source.OUTBOUND, Source.CHANGE_EVENT, Source.WEBHOOK, Source.RECORD})


class Action(StrEnum):
    """What a change says was done to the record."""

    SNAPSHOT = "snapshot"  # the record as it stands, with no word of what changed
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"
    UNDELETE = "undelete"
    GAP = "gap"
    OVERFLOW = "overflow"
    OTHER_OBJECT = "other_object"
    MALFORMED = "malformed"


class AgentSource(StrEnum):
    """Where a callout's agent came from, most trusted first."""

    OPERATOR = "operator"
    AGENT_FIELD = "agent_field"
    STAMP = "closed_by"
    CHANGE = "change_user"
    HISTORY = "case_history"
    LAST_MODIFIED = "last_modified_by"

    def outranks(self, other: "AgentSource | None") -> bool:
        order = list(AgentSource)
        return other is None or order.index(self) < order.index(other)


@dataclass(slots=True)
class CaseRecord:
    """A Case's fields. None means that the message left the field out, or that it is empty."""

    number: str | None = None
    status: str | None = None
    is_closed: bool | None = None
    closed_date: datetime | None = None
    created_date: datetime | None = None
    modified_date: datetime | None = None
    modified_by: str | None = None
    stamped_at: datetime | None = None
    stamped_by: str | None = None
    merged: bool = False
    # Every non-null field by lower-case name, for AGENT_FIELD. Never stored or logged.
    fields: Mapping[str, object] = field(default_factory=dict, repr=False)


@dataclass(slots=True)
class CaseChange:
    source: Source
    action: Action
    case_id: str | None = None
    new: CaseRecord = field(default_factory=CaseRecord)
    old: CaseRecord | None = None
    changed: frozenset[str] | None = None  # lower-case field names, where the event lists them
    user_id: str | None = None
    committed_at: datetime | None = None
    problem: str | None = None  # why a MALFORMED change could not be read

    @property
    def saved_at(self) -> datetime | None:
        """When the change was made. A long transaction commits well after it saves."""
        return self.new.modified_date or self.committed_at


@dataclass(slots=True)
class Closure:
    """A Case's move from open to closed. `case_id` and `closed_at` identify it."""

    case_id: str
    closed_at: datetime
    agent_id: str | None = None
    agent_source: AgentSource | None = None
    case_number: str | None = None
    # Set when `closed_at` is an estimate: the true time lies between this and `closed_at`.
    earliest: datetime | None = None

    @property
    def is_sighting(self) -> bool:
        """The Case was only seen closed at this time, and may have been closed for any time before."""
        return self.earliest == EPOCH
