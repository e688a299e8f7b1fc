"""Reads the Cases that were closed in the last week, up to a number that costs few calls."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from app.core.cases import CaseChange
from app.core.ids import USER, as_id
from app.core.org_names import OrgNames
from app.intake.records import time_field
from app.salesforce.client.cases import STANDARD_FIELDS, Cases
from app.salesforce.sync.scan import Scan

MOST = 10_000
RECORD_TYPE = "RecordTypeId"
NO_RECORD_TYPE = "(none)"


class ClosedCase(NamedTuple):
    id: str
    stamped_by: str | None
    modified_by: str | None
    record_type: str
    closed_at: datetime | None


class Recent(NamedTuple):
    cases: list[ClosedCase]
    is_complete: bool


def read_recent(cases: Cases) -> Recent:
    """`cases` also reads RECORD_TYPE."""
    org = cases.org
    since = org.now() - timedelta(days=7)
    # The check of those fields reports that.
    if not all(map(cases.has_field, STANDARD_FIELDS)):
        return Recent([], is_complete=False)
    types = org.query_or_less("SELECT Id, DeveloperName FROM RecordType WHERE SobjectType = 'Case'")
    type_names = {row["Id"]: row["DeveloperName"] for row in types}
    found: dict[str | None, ClosedCase] = {}
    for step in Scan(cases, since).steps():
        closed = (record for record in step.records if record.new.is_closed)
        found |= {
            record.case_id: _closed_case(record, org.settings.org_names, type_names) for record in closed
        }
        if len(found) >= MOST:
            return Recent(list(found.values()), is_complete=False)
    return Recent(list(found.values()), is_complete=True)


def _closed_case(record: CaseChange, names: OrgNames, type_names: Mapping[object, str]) -> ClosedCase:
    case = record.new
    stamped_at = time_field(case.fields, names.closed_at)
    # Older stamps are left over from an earlier closure.
    is_stamped = stamped_at is not None and stamped_at >= (case.closed_date or stamped_at)
    return ClosedCase(
        str(record.case_id),
        as_id(case.fields.get(names.closed_by.lower()), USER) if is_stamped else None,
        case.modified_by,
        type_names.get(case.fields.get(RECORD_TYPE.lower()), NO_RECORD_TYPE),
        case.closed_date,
    )
