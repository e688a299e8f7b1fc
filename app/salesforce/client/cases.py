"""Reads Cases, in an org that may lack our stamps and our receipt."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from simple_salesforce.format import format_soql

from app.core.cases import CaseChange, Source
from app.core.ids import CASE, parse_id
from app.core.times import iso
from app.intake import read_record
from app.salesforce.client.described import Described, distinct
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org
from app.salesforce.client.walk import Rows, Walk

# Seconds for which the org's fields and statuses are taken to stay as they are.
REMEMBER = 3600
# The same, while history has a status that they lack.
REMEMBER_UNKNOWN = 240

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
class Layout:
    """What the org has, and shows to the integration user."""

    case: Described
    statuses: dict[str, bool]  # whether each is closed, by API name and by label, in lower case
    labels: dict[str, str]  # API names, by each lower-case text that history may hold for them
    read_at: float


class Cases:
    def __init__(self, org: Org, also: Sequence[str] = ()) -> None:
        """`also` names further fields to read, where the org shows them."""
        self.org, self._also = org, also
        # Set when CaseHistory has timed out however few seconds were asked for.
        self.history_needs_case_ids = False
        self._layout: Layout | None = None

    @property
    def layout(self) -> Layout:
        return self._layout_within(REMEMBER)

    def layout_with(self, labels: Collection[str]) -> Layout:
        """The layout, read again if it lacks one of these statuses, which may be new."""
        is_complete = all(label.casefold() in self.layout.labels for label in labels)
        return self._layout_within(REMEMBER if is_complete else REMEMBER_UNKNOWN)

    def has_field(self, name: str) -> bool:
        return self.layout.case.field(name) is not None

    def step(
        self, place: Walk, source: Source, since: datetime, until: datetime | None
    ) -> tuple[list[CaseChange], Walk | None]:
        """The next chunk of a walk over the Cases that were closed in a span, by when they last changed."""
        condition = self._closed_between(since, until)
        rows, following = place.step(
            "SystemModstamp", lambda rest: self._rows(f"{condition} AND {rest}"), self.org.now()
        )
        return [read_record(row, source) for row in rows], following

    def by_id(self, case_ids: Collection[str], source: Source) -> dict[str, CaseChange | None]:
        """None for a Case that the org does not show."""
        records = (read_record(row, source) for row in self._rows(format_soql("Id IN {}", sorted(case_ids))))
        shown = {record.case_id: record for record in records}
        return {case_id: shown.get(case_id) for case_id in case_ids}

    def id_by_number(self, spellings: Sequence[str]) -> str | None:
        """The Case whose number is the first of these that any has."""
        rows = self.org.query("SELECT Id, CaseNumber FROM Case WHERE CaseNumber IN {}", spellings)
        shown = {row["CaseNumber"].upper(): parse_id(row["Id"], CASE) for row in rows}
        return next((shown[number] for number in spellings if number in shown), None)

    def matching(self, case_ids: Collection[str], condition: str) -> set[str]:
        among = format_soql("Id IN {}", sorted(case_ids))
        # Salesforce refuses a subquery in parentheses beside another condition. It also refuses one beside
        # OR, so such a condition is a series of ANDs and needs no parentheses.
        has_subquery = re.search(r"(?i)\(\s*select\s", re.sub(r"'(?:[^'\\]|\\.)*'", "", condition))
        condition = condition if has_subquery else f"({condition})"
        return {
            parse_id(row["Id"], CASE)
            for row in self.org.query(f"SELECT Id FROM Case WHERE {among} AND {condition}")
        }

    def _closed_between(self, since: datetime, until: datetime | None) -> str:
        """A SOQL condition. After a reopen only the stamp still has the closure's time."""
        span = "{0} >= {1}" if until is None else "({0} >= {1} AND {0} < {2})"
        dates = ("ClosedDate", self.org.current_settings().org_names.closed_at)
        fields = [name for name in dates if name == "ClosedDate" or self.has_field(name)]
        return f"({' OR '.join(span.format(name, iso(since), until and iso(until)) for name in fields)})"

    def _rows(self, where: str) -> Rows:
        settings = self.org.current_settings()
        names = settings.org_names
        optional = (
            "MasterRecordId",
            names.closed_at,
            names.closed_by,
            names.receipt,
            settings.salesforce_key_field,
            *self._also,
        )
        fields = ", ".join(
            distinct([*STANDARD_FIELDS, *filter(self.has_field, optional), settings.agent_field])
        )
        try:
            return list(self.org.query(f"SELECT {fields} FROM Case WHERE {where}"))
        except OrgError as error:
            if error.code == "INVALID_FIELD" and any(name in str(error) for name in optional):
                self._layout = None
            raise

    def _layout_within(self, seconds: float) -> Layout:
        known = self._layout
        if known is None or self.org.monotonic() - known.read_at > seconds:
            known = self._layout = self._read_layout()
        return known

    def _read_layout(self) -> Layout:
        statuses = self.org.query_or_less("SELECT ApiName, MasterLabel, IsClosed FROM CaseStatus")
        case = self.org.describe("Case")
        is_closed = {row["ApiName"]: row["IsClosed"] for row in statuses}
        # History holds a label, which may be translated. Only describe has the translation.
        status = case.field("Status")
        choices = (status.choices if status else None) or ()
        translated = [(choice.label, choice.value) for choice in choices if choice.value in is_closed]
        texts = [(row[name], row["ApiName"]) for name in ("ApiName", "MasterLabel") for row in statuses]
        labels = {text.casefold(): name for text, name in [*texts, *translated] if text}
        by_label = {label: is_closed[name] for label, name in labels.items()}
        by_name = {name.casefold(): closed for name, closed in is_closed.items()}
        return Layout(case, by_label | by_name, labels, self.org.monotonic())
