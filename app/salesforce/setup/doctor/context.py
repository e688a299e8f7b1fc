"""What a check is given. An answer that several checks need is fetched once."""

from dataclasses import dataclass
from functools import cached_property

from app.core.redaction import Redactor
from app.db import Database, DatabaseUnavailable
from app.db.migrate import is_current
from app.salesforce.client.cases import Cases
from app.salesforce.client.described import Described
from app.salesforce.client.org import Org
from app.salesforce.setup.doctor.recent import RECORD_TYPE, Recent, read_recent
from app.salesforce.sync import users
from app.settings import Settings


@dataclass
class Context:
    settings: Settings
    db: Database
    redact: Redactor

    @cached_property
    def has_database(self) -> bool:
        """False before the first start, and while the database is away."""
        try:
            return is_current(self.db)
        except DatabaseUnavailable:
            return False


class OrgContext:
    def __init__(self, local: Context, org: Org, own_case: str | None) -> None:
        self.local, self.settings, self.org = local, local.settings, org
        self.cases = Cases(org, also=[RECORD_TYPE])
        self.own_case = own_case  # the number, id or URL of a Case that may be saved

    @cached_property
    def case(self) -> Described:
        return self.cases.layout.case

    @cached_property
    def sees_other_users(self) -> bool:
        return len(users.query(self.org, "LIMIT 2")) == 2

    @cached_property
    def recent(self) -> Recent:
        return read_recent(self.cases)
