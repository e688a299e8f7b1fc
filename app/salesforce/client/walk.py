"""Reads any number of an org's rows with queries that can use an index.

A walk goes by an indexed timestamp and then by Id, since thousands of rows may share a second. Salesforce
uses an index only for a range that matches few enough rows. So when a query times out, the walk goes on in
slices of time, which it narrows after each timeout and widens after each finished slice.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, Self

from pydantic import BaseModel
from simple_salesforce.format import format_soql

from app.core.times import parse_time
from app.salesforce.client.errors import OrgError

CHUNK = 2000
# A transaction becomes visible up to ten minutes after the time that it stamps on its records.
OVERLAP = timedelta(minutes=15)
# The narrowest slice, in seconds, after each error. Our own timeout comes before Salesforce's, but an outage
# gives it too, and must not be hidden for long.
_NARROWEST = {"QUERY_TIMEOUT": 1, "TIMEOUT": 600}

Rows = list[dict[str, Any]]


class Walk(BaseModel):
    """A place in a walk. It can be stored as JSON."""

    since: datetime  # all rows before this time have been read
    # For the caller: the time up to which the org will have been read when the walk ends.
    until: datetime
    after_id: str | None = None  # the last row that was read at `since`
    width: int | None = None  # of a slice, in seconds; None until a query times out
    in_history: bool = False  # the rows are CaseHistory's, and not Cases
    # For CaseHistory, where CreatedDate may have no index: walk the Cases, and read the history of each.
    by_case: bool = False

    def step(self, timestamp: str, query: Callable[[str], Rows], now: datetime) -> tuple[Rows, Self | None]:
        """The next rows, and the place after them or None. `query` is given the end of a SOQL query."""
        end = self.since + timedelta(seconds=self.width) if self.width else None
        # The last slice has no upper bound, since a row that changes during the walk moves there.
        if end and end > now:
            end = None
        try:
            rows = query(self._condition(timestamp, end))
        except OrgError as error:
            width = int(((end or now) - self.since).total_seconds())
            narrowest = _NARROWEST.get(error.code)
            if narrowest is None or width < narrowest:
                raise
            # The last slice gets narrower by being given an end, even if it keeps its width.
            if end and width == narrowest:
                raise
            return [], self.model_copy(update={"width": max(1, width // 4)})
        if len(rows) == CHUNK:
            last = rows[-1]
            return rows, self.model_copy(
                update={"since": parse_time(last[timestamp]), "after_id": last["Id"]}
            )
        if end is None or self.width is None:
            return rows, None
        return rows, self.model_copy(update={"since": end, "after_id": None, "width": 2 * self.width})

    def as_cursor(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def _condition(self, timestamp: str, end: datetime | None) -> str:
        conditions = [format_soql(f"{timestamp} >= {{}}", self.since)]
        if end:
            conditions.append(format_soql(f"{timestamp} < {{}}", end))
        if self.after_id:
            conditions.append(format_soql(f"({timestamp} > {{}} OR Id > {{}})", self.since, self.after_id))
        return f"{' AND '.join(conditions)} ORDER BY {timestamp}, Id LIMIT {CHUNK}"
