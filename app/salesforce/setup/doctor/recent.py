"""Reads the Cases that were closed in the last week, up to a number that costs few calls."""

from datetime import timedelta
from typing import NamedTuple

from app.core.ids import CASE, USER, as_id, parse_id
from app.core.times import iso, parse_time
from app.intake.records import fields_of, time_field
from app.salesforce.client.cases import Cases
from app.salesforce.client.org import Record
from app.salesforce.client.walk import Rows, Walk, to_the_end

MOST = 10_000
NO_RECORD_TYPE = "(none)"


class ClosedCase(NamedTuple):
    id: str
    stamped_by: str | None
    modified_by: str | None
    record_type: str


class Recent(NamedTuple):
    cases: list[ClosedCase]
    is_complete: bool


def read_recent(cases: Cases) -> Recent:
    org, names, now = cases.org, cases.org.settings.org_names, cases.org.now()
    since = now - timedelta(days=7)
    if not cases.has_field("ClosedDate"):
        return Recent([], is_complete=False)
    fields = ["Id", "SystemModstamp", "ClosedDate", "LastModifiedById"]
    fields += filter(cases.has_field, (names.closed_at, names.closed_by))
    selections = [", ".join(fields)]
    if cases.has_field("RecordTypeId"):
        selections.insert(0, ", ".join([*fields, "RecordType.DeveloperName"]))
    closed = f"FROM Case WHERE IsClosed = true AND ClosedDate >= {iso(since)}"

    def query(rest: str) -> Rows:
        return org.query_or_less(*(f"SELECT {each} {closed} AND {rest}" for each in selections))

    found: dict[str, ClosedCase] = {}
    for rows in to_the_end(
        lambda place: place.step("SystemModstamp", query, now), Walk(since=since, until=now)
    ):
        found |= {row["Id"]: _closed_case(row, names.closed_at, names.closed_by) for row in rows}
        if len(found) >= MOST:
            return Recent(list(found.values()), is_complete=False)
    return Recent(list(found.values()), is_complete=True)


def _closed_case(row: Record, time_stamp: str, closer_stamp: str) -> ClosedCase:
    fields, closed_at = fields_of(row), parse_time(row["ClosedDate"])
    stamped_at = time_field(fields, time_stamp)
    # Older stamps are left over from an earlier closure.
    is_stamped = stamped_at is not None and stamped_at >= closed_at
    return ClosedCase(
        parse_id(row["Id"], CASE),
        as_id(fields.get(closer_stamp.lower()), USER) if is_stamped else None,
        as_id(row["LastModifiedById"], USER),
        (row.get("RecordType") or {}).get("DeveloperName", NO_RECORD_TYPE),
    )
