"""A place in a walk over an org's rows by a timestamp and then by Id, since thousands may share a second."""

from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel
from simple_salesforce.format import format_soql

CHUNK = 2000
# A transaction becomes visible up to ten minutes after the time that it stamps on its records.
OVERLAP = timedelta(minutes=15)


class TimeWalk(BaseModel):
    since: datetime
    until: datetime
    after: tuple[datetime, str] | None = None  # the last row that was read

    def rest(self, timestamp: str) -> str:
        """The end of a SOQL query that reads the next chunk."""
        condition = format_soql(f"{timestamp} >= {{}}", self.since)
        if self.after:
            moment, record_id = self.after
            later = f"{timestamp} >= {{}} AND ({timestamp} > {{}} OR Id > {{}})"
            condition = format_soql(later, moment, moment, record_id)
        return f"{condition} ORDER BY {timestamp}, Id LIMIT {CHUNK}"

    def cursor(self, moment: datetime, record_id: str) -> dict[str, Any]:
        """The cursor that goes on after this row."""
        return self.model_copy(update={"after": (moment, record_id)}).model_dump(mode="json")
