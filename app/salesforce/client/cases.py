"""Reads Cases and their history, in an org that may lack our stamps or may not track history."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from simple_salesforce.format import format_soql

from app.core.cases import CaseChange, Source
from app.core.ids import CASE, USER, as_id, parse_id
from app.core.times import iso, parse_time
from app.intake import read_record
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org

# Seconds for which the org's fields and statuses are taken to stay as they are.
REMEMBER = 3600

STANDARD_FIELDS = (
    "Id",
    "CaseNumber",
    "Status",
    "IsClosed",
    "ClosedDate",
    "CreatedDate",
    "CreatedById",
    "LastModifiedDate",
    "LastModifiedById",
    "SystemModstamp",
)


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

    def undoes(self, other: "StatusChange") -> bool:
        """Whether one user made the two in one save, and they cancel out."""
        is_opposite = (self.closes and other.reopens) or (self.reopens and other.closes)
        return (
            is_opposite and self.user_id == other.user_id and abs(self.at - other.at) <= timedelta(seconds=1)
        )


@dataclass(frozen=True)
class Layout:
    optional: tuple[str, ...]  # the fields that the org may lack, and that were looked for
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
        settings = self.org.current_settings()
        names = settings.org_names
        optional = (
            "MasterRecordId",
            names.closed_at,
            names.closed_by,
            names.receipt,
            settings.salesforce_key_field,
        )
        known = self._layout
        if known is None or known.optional != optional or time.monotonic() - known.read_at > REMEMBER:
            statuses = list(self.org.query("SELECT ApiName, MasterLabel, IsClosed FROM CaseStatus"))
            known = self._layout = Layout(
                optional,
                (*STANDARD_FIELDS, *self._readable_of(optional)),
                {
                    row[name].casefold(): row["IsClosed"]
                    for name in ("MasterLabel", "ApiName")
                    for row in statuses
                },
                {row["MasterLabel"].casefold(): row["ApiName"] for row in statuses},
                time.monotonic(),
            )
        return known

    def read(self, source: Source, where: str, *values: object) -> Iterator[CaseChange]:
        layout = self.layout
        wanted = (*layout.fields, self.org.current_settings().agent_field)
        # SOQL refuses a field that is selected twice.
        fields = ", ".join({name.lower(): name for name in wanted if name}.values())
        try:
            for record in self.org.query(f"SELECT {fields} FROM Case WHERE {where}", *values):
                yield read_record(record, source)
        except OrgError as error:
            if error.code == "INVALID_FIELD" and any(name in str(error) for name in layout.optional):
                self._layout = None
            raise

    def by_id(self, case_ids: Collection[str], source: Source) -> dict[str, CaseChange | None]:
        """None for a Case that the org does not show."""
        shown = {record.case_id: record for record in self.read(source, "Id IN {}", sorted(case_ids))}
        return {case_id: shown.get(case_id) for case_id in case_ids}

    def matching(self, case_ids: Collection[str], condition: str) -> set[str]:
        among = format_soql("Id IN {}", sorted(case_ids))
        return {
            parse_id(row["Id"], CASE)
            for row in self.org.query(f"SELECT Id FROM Case WHERE {among} AND ({condition})")
        }

    def closed_between(self, since: datetime, until: datetime | None = None) -> str:
        """A SOQL condition. After a reopen only the stamp still has the closure's time."""
        span = "{0} >= {1}" if until is None else "({0} >= {1} AND {0} < {2})"
        dates = ("ClosedDate", self.org.current_settings().org_names.closed_at)
        fields = [name for name in dates if name in self.layout.fields]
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
            if not error.is_lack_of_access:
                raise

    def _readable_of(self, fields: tuple[str, ...]) -> tuple[str, ...]:
        return fields if self._readable(*fields) else tuple(filter(self._readable, fields))

    def _readable(self, *fields: str) -> bool:
        try:
            list(self.org.query(f"SELECT {', '.join(fields)} FROM Case LIMIT 1"))
        except OrgError as error:
            if error.code == "INVALID_FIELD":
                return False
            raise
        return True
