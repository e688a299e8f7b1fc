"""Reads the changes of Status from CaseHistory. It finds none where they are untracked or hidden."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from simple_salesforce.format import format_soql

from app.core.ids import CASE, USER, as_id, parse_id
from app.core.times import parse_time
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import in_batches
from app.salesforce.client.walk import Rows, Walk

_SELECT = "SELECT Id, CaseId, CreatedDate, CreatedById, OldValue, NewValue, Case.CreatedDate FROM CaseHistory"


@dataclass(frozen=True)
class StatusChange:
    """A row of CaseHistory. A status that the org does not list is neither open nor closed."""

    id: str
    case_id: str
    at: datetime
    user_id: str | None
    status: str
    was_closed: bool | None
    is_closed: bool | None
    old_status: str = ""
    case_created_at: datetime | None = None

    @property
    def closes(self) -> bool:
        return self.was_closed is False and self.is_closed is True

    @property
    def reopens(self) -> bool:
        return self.was_closed is True and self.is_closed is False

    def undoes(self, other: "StatusChange") -> bool:
        """Whether one user made the two in one save, and they cancel out."""
        is_opposite = (self.closes and other.reopens) or (self.reopens and other.closes)
        in_one_save = self.user_id == other.user_id and abs(self.at - other.at) <= timedelta(seconds=1)
        return is_opposite and in_one_save


def by_case(changes: Iterable[StatusChange]) -> dict[str, list[StatusChange]]:
    """A Case that has none gets an empty list."""
    grouped = defaultdict(list)
    for change in changes:
        grouped[change.case_id].append(change)
    return grouped


def of_cases(cases: Cases, case_ids: Collection[str]) -> list[StatusChange]:
    """The whole history of each."""
    return _changes(cases, _rows_of_cases(cases, sorted(case_ids)))


def step(
    cases: Cases, place: Walk, since: datetime, until: datetime
) -> tuple[list[StatusChange], Walk | None]:
    """The next chunk of a walk over the changes that were made from `since` up to `until`."""
    span = format_soql("CreatedDate >= {} AND CreatedDate < {}", since, until)
    if place.by_case or cases.history_needs_case_ids:
        if not place.by_case:
            place = Walk(since=since, until=place.until, in_history=True, by_case=True)
        select = "SELECT Id, SystemModstamp FROM Case WHERE "
        changed, following = place.step(
            "SystemModstamp", lambda rest: list(cases.org.query(select + rest)), cases.org.now()
        )
        return _changes(cases, _rows_of_cases(cases, [row["Id"] for row in changed], span)), following
    try:
        rows, following = place.step("CreatedDate", lambda rest: _rows(cases, f"{span} AND {rest}"), until)
    except OrgError as error:
        if error.code not in ("QUERY_TIMEOUT", "TIMEOUT"):
            raise
        # No slice was narrow enough. If the org is only down, the next line raises too.
        list(cases.org.query("SELECT Id FROM CaseStatus LIMIT 1"))
        cases.history_needs_case_ids = True
        return [], place
    return _changes(cases, rows), following


def _rows_of_cases(cases: Cases, case_ids: list[str], condition: str | None = None) -> Rows:
    rows: Rows = []
    for batch in in_batches(case_ids):
        among = format_soql("CaseId IN {}", batch)
        rows += _rows(cases, f"{among} AND {condition}" if condition else among)
    return rows


def _rows(cases: Cases, condition: str) -> Rows:
    return cases.org.query_or_less(f"{_SELECT} WHERE Field = 'Status' AND {condition}")


def _changes(cases: Cases, rows: Rows) -> list[StatusChange]:
    layout = cases.layout_with({str(row["NewValue"]) for row in rows})
    changes = []
    for row in rows:
        old, new = (layout.labels.get(str(row[name]).casefold()) for name in ("OldValue", "NewValue"))
        changes.append(
            StatusChange(
                row["Id"],
                parse_id(row["CaseId"], CASE),
                parse_time(row["CreatedDate"]),
                as_id(row["CreatedById"], USER),
                new or str(row["NewValue"]),
                layout.statuses[old.casefold()] if old else None,
                layout.statuses[new.casefold()] if new else None,
                old or str(row["OldValue"]),
                row["Case"] and parse_time(row["Case"]["CreatedDate"]),
            )
        )
    return changes
