"""The fields and the statuses of the self-test's Cases."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from app.core.errors import RelayError
from app.salesforce.client.cases import Cases
from app.salesforce.client.described import DescribedField
from app.salesforce.client.org import Record

# It also finds a Case that was created just before a run was killed, and so was never registered.
SUBJECT = "caserelay selftest"


class Template(NamedTuple):
    fields: Record
    open_status: str
    closed_status: str
    other_closed_status: str | None


def read_template(cases: Cases, typed: Mapping[str, str]) -> Template:
    """`typed` is what --field gave. A Status there picks the open status or the closed one."""
    settings = cases.org.settings
    names = settings.org_names
    reserved = ("Subject", settings.salesforce_key_field, names.closed_at, names.closed_by, names.receipt)
    fields: Record = {"Subject": SUBJECT}
    for name, text in typed.items():
        field = cases.layout.case.field(name)
        if name.lower() in map(str.lower, reserved):
            raise RelayError(f"--field {name}: selftest needs this field for itself")
        if field is None or not field.createable:
            raise RelayError(
                f"--field {name}: Case has no such field that the integration user may set; "
                "check its name, and grant Edit on it in Caserelay_Selftest"
            )
        fields[field.name] = _value(field, text)
    preferred = fields.pop("Status", None)
    return Template(fields, *_statuses(cases, preferred))


def _statuses(cases: Cases, preferred: str | None) -> tuple[str, str, str | None]:
    soql = "SELECT ApiName, IsClosed FROM CaseStatus"
    rows = cases.org.query_or_less(f"{soql} ORDER BY SortOrder", soql)
    first = cases.layout.labels.get(preferred.casefold()) if preferred else None
    if preferred and first is None:
        raise RelayError(f"--field Status: the org has no status {preferred}")
    ignored = {status.casefold() for status in cases.org.settings.ignored_statuses}
    rows.sort(key=lambda row: (row["ApiName"] != first, row["ApiName"].casefold() in ignored))
    opened = [row["ApiName"] for row in rows if not row["IsClosed"]]
    closed = [row["ApiName"] for row in rows if row["IsClosed"]]
    if not (opened and closed):
        raise RelayError("selftest needs an open and a closed Case status, and the org does not show both")
    return opened[0], closed[0], closed[1] if len(closed) > 1 else None


def _value(field: DescribedField, text: str) -> object:
    name, kind = field.name, field.type
    if kind == "boolean":
        if text.lower() not in ("true", "false"):
            raise RelayError(f"--field {name}: it takes true or false")
        return text.lower() == "true"
    if kind not in ("int", "double", "currency", "percent"):
        return text
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise RelayError(f"--field {name}: it takes a number")
    return int(number) if number.is_integer() else number
