"""What a check is given. An answer that several checks need is fetched once."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from app.core.cases import CaseChange
from app.core.redaction import Redactor
from app.db import Database, DatabaseUnavailable
from app.db.migrate import is_current
from app.salesforce.client.cases import STANDARD_FIELDS, Cases
from app.salesforce.client.described import Described
from app.salesforce.client.org import Org, Record
from app.salesforce.sync import users
from app.salesforce.sync.scan import Scan
from app.settings import Settings

# Last week's Cases are read up to this number, which costs few calls.
MOST_RECENT = 10_000
RECORD_TYPE, OWNER = "RecordTypeId", "OwnerId"


@dataclass
class Examination:
    settings: Settings
    db: Database
    redact: Redactor
    own_case: str | None = None  # the number, id or URL of a Case that may be saved

    @cached_property
    def has_database(self) -> bool:
        """False before the first start, and while the database is away."""
        try:
            return is_current(self.db)
        except DatabaseUnavailable:
            return False

    @cached_property
    def org(self) -> Org:
        return Org(self.settings, self.redact)

    @cached_property
    def cases(self) -> Cases:
        return Cases(self.org, also=[RECORD_TYPE, OWNER])

    @property
    def case(self) -> Described:
        return self.cases.layout.case

    @cached_property
    def some_users(self) -> list[Record]:
        return users.query(self.org, "LIMIT 2")

    @property
    def sees_other_users(self) -> bool:
        return len(self.some_users) > 1

    @cached_property
    def recent(self) -> dict[str, CaseChange]:
        """The Cases that were closed in the last week, by id."""
        # The check of those fields reports that.
        if not all(map(self.cases.has_field, STANDARD_FIELDS)):
            return {}
        found: dict[str, CaseChange] = {}
        for step in Scan(self.cases, self.org.now() - timedelta(days=7)).steps():
            found |= {str(record.case_id): record for record in step.records if record.new.is_closed}
            if len(found) >= MOST_RECENT:
                break
        return found
