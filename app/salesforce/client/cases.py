"""Reads Cases and their history, in an org that may lack our stamps or may not track history."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from app.core.cases import CaseChange, Source
from app.core.ids import CASE, USER, as_id, parse_id
from app.core.times import iso, parse_time
from app.intake import read_record
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org

STAMP = "Closed_At__c"
# Seconds for which the org's fields and statuses are taken to stay as they are.
REMEMBER = 3600

STANDARD_FIELDS = (
    "Id",
    "CaseNumber",
    "Status",
    "IsClosed",
    "ClosedDate",
    "CreatedDate",
    "LastModifiedDate",
    "LastModifiedById",
    "SystemModstamp",
)
_OPTIONAL_FIELDS = ("MasterRecordId", STAMP, "Closed_By__c")


@dataclass(frozen=True)
class StatusChange:
    """A row of CaseHistory. A status that the org no longer lists is neither open nor closed."""

    id: str
    case_id: str
    at: datetime
    user_id: str | None
    status: str
    was_closed: bool | None
    is_closed: bool | None

    @property
    def closes(self) -> bool:
        return self.was_closed is False and self.is_closed is True

    @property
    def reopens(self) -> bool:
        return self.was_closed is True and self.is_closed is False


@dataclass(frozen=True)
class Layout:
    fields: tuple[str, ...]
    statuses: dict[str, bool]  # by API name and by label, in lower case: history holds labels
    names: dict[str, str]  # API names by lower-case label
    read_at: float


class Cases:
    def __init__(self, org: Org) -> None:
        self.org = org
        self._layout: Layout | None = None

    @property
    def layout(self) -> Layout:
        if self._layout is None or time.monotonic() - self._layout.read_at > REMEMBER:
            statuses = list(self.org.query("SELECT ApiName, MasterLabel, IsClosed FROM CaseStatus"))
            self._layout = Layout(
                (*STANDARD_FIELDS, *self._optional_fields()),
                {
                    row[name].casefold(): row["IsClosed"]
                    for name in ("MasterLabel", "ApiName")
                    for row in statuses
                },
                {row["MasterLabel"].casefold(): row["ApiName"] for row in statuses},
                time.monotonic(),
            )
        return self._layout

    def read(
        self, source: Source, where: str, *values: object, extra: str | None = None
    ) -> Iterator[CaseChange]:
        wanted = (*self.layout.fields, self.org.settings.agent_field, extra)
        # SOQL refuses a field that is selected twice.
        fields = ", ".join({name.lower(): name for name in wanted if name}.values())
        try:
            for record in self.org.query(f"SELECT {fields} FROM Case WHERE {where}", *values):
                yield read_record(record, source)
        except OrgError as error:
            if error.code == "INVALID_FIELD" and any(name in str(error) for name in _OPTIONAL_FIELDS):
                self._layout = None
            raise

    def closed_between(self, since: datetime, until: datetime | None = None) -> str:
        """A SOQL condition. After a reopen only the stamp still has the closure's time."""
        span = "{0} >= {1}" if until is None else "({0} >= {1} AND {0} < {2})"
        fields = [name for name in ("ClosedDate", STAMP) if name in self.layout.fields]
        return f"({' OR '.join(span.format(name, iso(since), until and iso(until)) for name in fields)})"

    def history(self, where: str, *values: object) -> Iterator[StatusChange]:
        """Yields nothing where the integration user may not read CaseHistory."""
        layout = self.layout
        fields = "Id, CaseId, CreatedDate, CreatedById, OldValue, NewValue"
        try:
            for row in self.org.query(
                f"SELECT {fields} FROM CaseHistory WHERE Field = 'Status' AND {where}", *values
            ):
                old, new = (str(row[name]).casefold() for name in ("OldValue", "NewValue"))
                yield StatusChange(
                    row["Id"],
                    parse_id(row["CaseId"], CASE),
                    parse_time(row["CreatedDate"]),
                    as_id(row["CreatedById"], USER),
                    layout.names.get(new, str(row["NewValue"])),
                    layout.statuses.get(old),
                    layout.statuses.get(new),
                )
        except OrgError as error:
            if error.code not in ("INVALID_TYPE", "INVALID_FIELD", "INSUFFICIENT_ACCESS"):
                raise

    def _optional_fields(self) -> tuple[str, ...]:
        if self._readable(*_OPTIONAL_FIELDS):
            return _OPTIONAL_FIELDS
        return tuple(filter(self._readable, _OPTIONAL_FIELDS))

    def _readable(self, *fields: str) -> bool:
        try:
            list(self.org.query(f"SELECT {', '.join(fields)} FROM Case LIMIT 1"))
        except OrgError as error:
            if error.code == "INVALID_FIELD":
                return False
            raise
        return True
