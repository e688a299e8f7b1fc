"""The values that travel from intake to the queue: a change to a Case, and a closure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum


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
FROM_ORG = frozenset({Source.LOOKUP, Source.RECONCILE, Source.BACKFILL})


class ChangeType(StrEnum):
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
    AGENT_FIELD_LATER = "agent_field_later"  # the field as it was after a later edit
    STAMP = "closed_by"
    CHANGE = "change_user"
    HISTORY = "case_history"
    LAST_MODIFIED = "last_modified_by"
    CREATED_BY = "created_by"


@dataclass(slots=True)
class CaseRecord:
    """A Case's fields. None means that the message left the field out, or that it is empty."""

    number: str | None = None
    status: str | None = None
    is_closed: bool | None = None
    closed_date: datetime | None = None
    created_date: datetime | None = None
    created_by: str | None = None
    modified_date: datetime | None = None
    modified_by: str | None = None
    merged: bool = False
    # Every non-null field by lower-case name, for those whose names are settings. Never stored or logged.
    fields: Mapping[str, object] = field(default_factory=dict, repr=False)


@dataclass(slots=True)
class CaseChange:
    source: Source
    action: ChangeType
    case_id: str | None = None
    new: CaseRecord = field(default_factory=CaseRecord)
    old: CaseRecord | None = None
    changed: frozenset[str] | None = None  # lower-case field names, where the event lists them
    user_id: str | None = None
    committed_at: datetime | None = None
    problem: str | None = None  # why a MALFORMED change could not be read
    changed_bits: int | None = None  # how many fields changed, where the event lists them as a bitmap

    @property
    def saved_at(self) -> datetime | None:
        """When the change was made. A long transaction commits well after it saves."""
        return self.new.modified_date or self.committed_at

    @property
    def has_bitmap(self) -> bool:
        return self.changed_bits is not None

    @property
    def enriched(self) -> bool:
        """Whether the event has more fields, besides its header, than its bitmap says have changed."""
        return self.changed_bits is not None and self.changed_bits < len(self.new.fields) - 1


@dataclass(slots=True)
class Closure:
    """A Case's move from open to closed, as hooks see it. `case_id` and `closed_at` identify it."""

    case_id: str
    closed_at: datetime
    agent_id: str | None = None
    agent_source: AgentSource | None = None
    case_number: str | None = None
