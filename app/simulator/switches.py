"""How the org is set up, and the faults that it can have. Tests set these attributes on the Org."""

from collections import deque
from datetime import timedelta
from typing import Literal, get_args

from app.simulator.faults import ApiError
from app.simulator.schema import (
    LEGACY_CALLOUT,
    LEGACY_CLOSED_BY,
    SETUP_OBJECTS,
    STATUSES,
    Field,
    Schema,
    SObject,
)

Fault = Literal["503", "hang", "drop", "lock"]


class Switches:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.schema = Schema(prefix)

        self.is_sandbox = True
        self.organization_type = "Enterprise Edition"  # Or "Developer Edition", which is not a sandbox.

        # Login
        self.client_id = "simulated-client-id"
        self.client_secret = "simulated-client-secret"
        self.username = "integration@example.com"
        self.is_my_domain = True  # Any other host, such as login.salesforce.com, refuses client credentials.
        self.jwt_public_key: str | bytes | None = None
        self.session_lifetime = timedelta(hours=2)

        # What is deployed
        self.stamps = True
        self.receipts = True
        self.legacy_names = False  # The org has a Closed_By__c and a Callout__c of its own. Needs a prefix.
        self.flow_active = True  # An inactive Flow writes no stamps and sends no message.
        self.flow_out_of_date = False  # A later version has been deployed as a draft.
        self.users_without_outbound_messages: set[str] = set()  # Their closures get stamps but no message.
        self.status_translations: dict[str, str] = {}  # Labels by API name, for describe and new history.

        # The org's own rules for a Case that is saved through the API
        self.validation_rule: str | None = None
        self.closed_cases_frozen = False  # A validation rule refuses any edit that leaves a Case closed.
        self.required_fields: set[str] = set()  # A new Case must have these.
        self.trigger_reassigns = False  # Every edit moves the owner, whatever Sforce-Auto-Assign says.
        self.trigger_max_rows: int | None = None  # A save of more Cases than this fails as a whole.
        self.trigger_failing_ids: set[str] = set()  # So does a save that includes one of these.

        # History
        self.history_tracking = True
        self.history_skew = timedelta()  # Added to the time of each new history row.

        # Salesforce does not document what ClosedDate does after the first close.
        self.reopen_clears_closed_date = True
        self.reclose_moves_closed_date = True
        self.closed_to_closed_moves_closed_date = False

        # The integration user's access
        self.hidden_objects: set[str] = set()
        self.hidden_fields: set[str] = set()  # "Field" or "Object.Field", as in read_only_fields.
        self.read_only_fields: set[str] = set()
        self.hidden_users: set[str] = set()
        self.hidden_cases: set[str] = set()  # Their history is hidden too.
        self.uncreatable_objects: set[str] = set()
        self.undeletable_objects: set[str] = set()
        self.view_all_cases = True  # Without it, the user sees only the Cases that it owns.
        self.view_all_users = True  # Without it, the user sees only itself.
        self.view_setup = False  # Only Caserelay_Selftest grants it.

        # Indexes
        self.large_objects: set[str] = set()  # An unselective query on one of these times out.
        self.index_limit = 1_000_000  # The most rows that a selective filter may match.
        self.history_date_indexed = False  # Whether CaseHistory.CreatedDate is indexed is not documented.

        # Limits and faults
        self.locked_ids: set[str] = set()
        self.api_used = 0
        self.api_limit = 5_000_000
        self.page_size = 2000
        self.outage: Fault | None = None
        self._faults: deque[Fault] = deque()

    def fail_next(self, kind: Fault, times: int = 1) -> None:
        """Fail the next REST calls, but not logins. "lock" applies only to writes."""
        if kind not in get_args(Fault):
            raise ValueError(f"{kind!r} is not one of {get_args(Fault)}")
        self._faults.extend([kind] * times)

    def next_fault(self, *, writing: bool) -> Fault | None:
        if self.outage and (writing or self.outage != "lock"):
            return self.outage
        if self._faults and (writing or self._faults[0] != "lock"):
            return self._faults.popleft()
        return None

    def find(self, name: str) -> SObject | None:
        sobject = self.schema.tables.get(name.lower())
        return None if sobject is LEGACY_CALLOUT and not self.legacy_names else sobject

    def existing(self, sobject: SObject) -> SObject:
        """The object without the fields that are switched off."""
        return sobject.only([field for field in sobject.fields if self._exists(field)])

    def readable(self, sobject: SObject) -> SObject:
        return sobject.only([field for field in sobject.fields if self.may_read(sobject, field)])

    def visible(self, name: str) -> SObject:
        """An object as the integration user sees it."""
        sobject = self.find(name)
        lacks_permission = sobject in SETUP_OBJECTS and not self.view_setup
        if sobject is None or sobject.name in self.hidden_objects or lacks_permission:
            raise ApiError("INVALID_TYPE", f"sObject type '{name}' is not supported.")
        return self.readable(sobject)

    def may_read(self, sobject: SObject, field: Field) -> bool:
        return self._exists(field) and not _is_listed(sobject, field, self.hidden_fields)

    def may_write(self, sobject: SObject, field: Field) -> bool:
        return field.writable and not _is_listed(sobject, field, self.read_only_fields)

    def may_create(self, sobject: SObject) -> bool:
        return sobject.writable and sobject.name not in self.uncreatable_objects

    def may_delete(self, sobject: SObject) -> bool:
        return sobject.writable and sobject.name not in self.undeletable_objects

    def status_labels(self) -> dict[str, str]:
        return {name: self.status_translations.get(name, each.label) for name, each in STATUSES.items()}

    def _exists(self, field: Field) -> bool:
        if field is LEGACY_CLOSED_BY:
            return self.legacy_names
        if field.name in self.schema.stamps:
            return self.stamps
        return self.receipts or field.name != self.schema.receipt


def _is_listed(sobject: SObject, field: Field, names: set[str]) -> bool:
    return field.name in names or f"{sobject.name}.{field.name}" in names
