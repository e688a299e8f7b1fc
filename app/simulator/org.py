"""The simulated org: its records, and the actions of its users. Any thread may call it."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from app.simulator.ids import Mint, full_id
from app.simulator.schema import (
    CASE_HISTORY,
    CASE_STATUS,
    DEFAULT_PREFIX,
    GROUP,
    PROFILE,
    RECORD_TYPE,
    RECORD_TYPES,
    STATUSES,
    USER,
    USER_LICENSE,
    Record,
    SObject,
)
from app.simulator.store import Row, Store
from app.simulator.switches import Switches

DEFAULT_ORG_ID = "00DQy000000012WMAQ"

_ID_PREFIXES = {"Account": "001", "Contact": "003", "Task": "00T"}

Clock = Callable[[], datetime]


class Closure(NamedTuple):
    case_id: str
    agent_id: str
    closed_at: datetime


AGENTFORCE_LICENCE, INTEGRATION_LICENCE = "PID_DigitalAgent", "SALESFORCE_INTEGRATION_USER"


class Call(NamedTuple):
    method: str
    path: str
    soql: str | None
    records: int  # Sent by a write, or returned by a query.
    auto_assign: str | None


def _listed(ids: str | Iterable[str]) -> list[str]:
    return [ids] if isinstance(ids, str) else list(dict.fromkeys(ids))


def _modified(by: str, at: datetime) -> Record:
    return {"LastModifiedById": by, "LastModifiedDate": at, "SystemModstamp": at}


def _created(by: str, at: datetime) -> Record:
    return {"CreatedById": by, "CreatedDate": at}


class Org(Switches):
    """`ids` is one id or several. `by` defaults to the first agent, and `at` to the clock's time."""

    def __init__(
        self,
        seed: int = 0,
        clock: Clock | None = None,
        org_id: str = DEFAULT_ORG_ID,
        prefix: str = DEFAULT_PREFIX,
    ) -> None:
        super().__init__(prefix)
        if not (checked := full_id(org_id)):
            raise ValueError(f"{org_id!r} is not a Salesforce id")
        self.id = checked
        self.url = ""  # Set when the server starts.
        self.clock: Clock = clock or (lambda: datetime.now(UTC))
        self.mint = Mint(seed)
        self.sessions: dict[str, datetime] = {}
        self.rejected_sessions: set[str] = set()

        self.closures: list[Closure] = []
        self.calls: list[Call] = []
        self.logins = 0
        self.on_closed: Callable[[list[str]], None] = lambda ids: None

        self._last_number = 1000
        self.store = Store(self.schema)
        self.store.insert(
            CASE_STATUS,
            {},
            ["Id", "ApiName", "MasterLabel", "IsClosed", "SortOrder"],
            [(self.mint("01J"), name, *status, n) for n, (name, status) in enumerate(STATUSES.items(), 1)],
        )
        self.record_types = {name: self.mint("012") for name in RECORD_TYPES}
        self.store.insert(
            RECORD_TYPE,
            {"SobjectType": "Case"},
            ["Id", "Name", "DeveloperName"],
            [(type_id, name, name) for name, type_id in self.record_types.items()],
        )
        self.queue_id = self.mint("00G")
        self.store.insert(GROUP, {"Name": "Support Queue", "Type": "Queue"}, ["Id"], [(self.queue_id,)])

        self._users: list[str] = []
        self._profiles: dict[str, str] = {}
        self.agents = [self.add_user(Name=f"Agent {n:02}") for n in range(1, 13)]
        self.integration_user = self.add_user(
            licence=INTEGRATION_LICENCE, Name="Integration", Username=self.username
        )
        self.customer = self.add_user("CspLitePortal", Name="Customer 01")
        self.partner = self.add_user("PowerPartner", Name="Partner 01")
        self.guest = self.add_user("Guest", Name="Site Guest User")
        self.automated_process = self.add_user("AutomatedProcess", Name="Automated Process")

    def add_user(self, user_type: str = "Standard", licence: str = "SFDC", **fields: Any) -> str:
        """`licence` is the LicenseDefinitionKey of the user's profile."""
        given = {"ProfileId": self._profile(licence)} | self._named(USER, fields)
        with self.store.lock:
            user_id = self.mint("005")
            self._users.append(user_id)
            name = given.get("Name", f"User {len(self._users):02}")
            address = f"{name.lower().replace(' ', '.')}@example.com"
            user = {"Name": name, "Email": address, "Username": address, "UserType": user_type}
            by, at = self._acting(self._users[0], None)
            user |= {"IsActive": True} | _created(by, at) | _modified(by, at) | given
            self.store.insert(USER, user, ["Id"], [(user_id,)])
        return user_id

    def edit_user(self, user_id: str, **fields: Any) -> None:
        if user_id not in self._users:
            raise KeyError(f"no User has the id {user_id!r}")
        self.store.update(USER, [user_id], _modified(*self._acting(None, None)) | self._named(USER, fields))

    def add_record(self, sobject: str, **fields: Any) -> str:
        """Add an Account, a Contact, a Task or a record of a custom object."""
        table = self._table(sobject)
        if table.name not in _ID_PREFIXES and not table.name.endswith("__c"):
            raise ValueError(f"add_record cannot add a {table.name}")
        return self.save(table, None, self._named(table, fields), self.agents[0])

    def create_cases(
        self, n: int, *, by: str | None = None, at: datetime | None = None, status: str = "New", **fields: Any
    ) -> list[str]:
        """The queue owns the Cases unless `OwnerId` is given. A closed `status` creates them closed."""
        by, at = self._acting(by, at)
        closed = STATUSES[status].closed
        shared = {"Status": status, "IsClosed": closed, "OwnerId": self.queue_id}
        shared |= {"RecordTypeId": self.record_types["Support"], "Priority": "Medium"}
        shared |= _created(by, at) | _modified(by, at) | self._named(self.schema.case, fields)
        with self.store.lock:
            ids = [self.mint("500") for _ in range(n)]
            numbered = ((each, f"{number:08}") for number, each in enumerate(ids, self._last_number + 1))
            self.store.insert(self.schema.case, shared, ["Id", "CaseNumber"], numbered)
            self._last_number += n
            if closed:
                self._run_flow(ids, by, at, status)
        return ids

    def close(
        self,
        ids: str | Iterable[str],
        by: str | None = None,
        at: datetime | None = None,
        status: str = "Closed",
    ) -> None:
        """Pass an earlier `at` to simulate a slow transaction: all its timestamps are back-dated."""
        self.edit(ids, by, at, Status=status)

    def close_and_undo(self, ids: str | Iterable[str], by: str | None = None) -> None:
        """A trigger overrides the closed status. History records both changes, and the Case stays open."""
        by, at = self._acting(by, None)
        with self.store.lock:
            before = [self._state(each) for each in _listed(ids)]
            if any(STATUSES[status].closed for _, status in before):
                raise ValueError("close_and_undo needs open Cases")
            self.edit(_listed(row[0] for row in before), by, at)
            self._track([(case_id, status, "Closed") for case_id, status in before], by, at)
            self._track([(case_id, "Closed", status) for case_id, status in before], by, at)

    def clone(self, case_id: str, by: str | None = None) -> str:
        """A new open Case with the same writable fields, including the stamps, the receipt and the key."""
        original = self.case(case_id)
        copied = {name: value for name, value in original.items() if self.schema.case.field(name).writable}
        del copied["Status"]
        return self.create_cases(1, by=by, **copied)[0]

    def reopen(self, ids: str | Iterable[str], by: str | None = None, at: datetime | None = None) -> None:
        self.edit(ids, by, at, Status="Working")

    def merge(self, loser: str, winner: str, by: str | None = None) -> None:
        """Keep the losing Case with the closed status Merged. It is not added to `closures`."""
        self.edit(loser, by, MasterRecordId=winner, Status="Merged")

    def delete(self, ids: str | Iterable[str]) -> None:
        self.edit(ids, IsDeleted=True)

    def edit(
        self, ids: str | Iterable[str], by: str | None = None, at: datetime | None = None, **fields: Any
    ) -> None:
        by, at = self._acting(by, at)
        changes = self._named(self.schema.case, fields)
        if "Status" in changes:
            changes["IsClosed"] = STATUSES[changes["Status"]].closed
        with self.store.lock:
            before = [self._state(each) for each in _listed(ids)]
            self.store.update(self.schema.case, (row[0] for row in before), changes | _modified(by, at))
            if status := changes.get("Status"):
                self._status_changed([row for row in before if row[1] != status], by, at, status)

    def tick_resend(self, key: str) -> None:
        with self.store.lock:
            if not (found := self.store.records(self.schema.callout, Key__c=key, IsDeleted=False)):
                raise KeyError(f"no {self.schema.callout.name} has the key {key!r}")
            self.save_callout(found[0]["Id"], {"Resend__c": True}, self.agents[0])

    def save_callout(self, record_id: str | None, fields: Record, by: str) -> str:
        return self.save(self.schema.callout, record_id, fields, by)

    def save(self, sobject: SObject, record_id: str | None, fields: Record, by: str) -> str:
        """Update a record, or create one if `record_id` is None. No Flow runs and no history is kept."""
        by, at = self._acting(by, None)
        with self.store.lock:
            if record_id is None:
                record_id = self.mint(_ID_PREFIXES.get(sobject.name, "a00"))
                self.store.insert(sobject, _created(by, at), ["Id"], [(record_id,)])
            self.store.update(sobject, [record_id], fields | _modified(by, at))
        return record_id

    def case(self, case_id: str) -> Record:
        """The Case as stored, with its real key, whatever the integration user may see."""
        if not (found := self.records("Case", Id=full_id(case_id))):
            raise KeyError(f"no Case has the id {case_id!r}")
        return found[0]

    def records(self, sobject: str, **match: object) -> list[Record]:
        """The records as stored, including deleted and hidden ones."""
        table = self._table(sobject)
        return self.store.records(self.existing(table), **match)

    def expire_sessions(self) -> None:
        self.sessions.clear()

    def reject_sessions(self) -> None:
        """Answer the present sessions with INVALID_AUTH_HEADER. A new login works."""
        self.rejected_sessions.update(self.sessions)

    def _profile(self, licence: str) -> str:
        if licence not in self._profiles:
            # Not from the mint, so that a seed gives every other record the same id as without profiles.
            profile_id, licence_id = (
                full_id(f"{kind}Qy{len(self._profiles):010}") for kind in ("00e", "100")
            )
            self.store.insert(USER_LICENSE, {"LicenseDefinitionKey": licence}, ["Id"], [(licence_id,)])
            self.store.insert(PROFILE, {"UserLicenseId": licence_id}, ["Id"], [(profile_id,)])
            self._profiles[licence] = str(profile_id)
        return self._profiles[licence]

    def _table(self, name: str) -> SObject:
        if not (table := self.find(name)):
            raise KeyError(f"the org has no object {name!r}")
        return table

    def _acting(self, by: str | None, at: datetime | None) -> tuple[str, datetime]:
        return by or self.agents[0], (at or self.clock()).astimezone(UTC).replace(microsecond=0)

    def _named(self, sobject: SObject, fields: Record) -> Record:
        existing = self.existing(sobject)
        return {existing.field(name).name: value for name, value in fields.items()}

    def _state(self, case_id: str) -> Row:
        found = self.store.select('SELECT Id, Status FROM "Case" WHERE Id = ? AND NOT IsDeleted', [case_id])
        if not found:
            raise KeyError(f"no Case has the id {case_id!r}")
        return found[0]

    def _track(self, changes: list[tuple[str, str, str]], by: str, at: datetime) -> None:
        """Add a history row for each (Case id, old status, new status)."""
        if not self.history_tracking:
            return
        shared = {"Field": "Status"} | _created(by, at + self.history_skew)
        labels = self.status_labels()
        rows = ((self.mint("017"), case_id, labels[old], labels[new]) for case_id, old, new in changes)
        self.store.insert(CASE_HISTORY, shared, ["Id", "CaseId", "OldValue", "NewValue"], rows)

    def _status_changed(self, before: list[Row], by: str, at: datetime, status: str) -> None:
        self._track([(case_id, old, status) for case_id, old in before], by, at)
        were_closed = [case_id for case_id, old in before if STATUSES[old].closed]
        if STATUSES[status].closed:
            self._run_flow([case_id for case_id, old in before if not STATUSES[old].closed], by, at, status)
            if self.closed_to_closed_moves_closed_date:
                self.store.update(self.schema.case, were_closed, {"ClosedDate": at})
        elif self.reopen_clears_closed_date:
            self.store.update(self.schema.case, were_closed, {"ClosedDate": None})

    def _run_flow(self, ids: list[str], by: str, at: datetime, status: str) -> None:
        """Set ClosedDate and the stamps of Cases that have just closed, and queue their messages."""
        stamping = self.stamps and self.flow_active
        by_date = {at: ids}
        if not self.reclose_moves_closed_date:
            by_date = {}
            for case_id in ids:
                by_date.setdefault(self.case(case_id)["ClosedDate"] or at, []).append(case_id)
        for date, dated in by_date.items():
            stamps = {self.schema.closed_at: date, self.schema.closed_by: by} if stamping else {}
            self.store.update(self.schema.case, dated, {"ClosedDate": date, **stamps})
        if status != "Merged":
            self.closures.extend(Closure(case_id, by, at) for case_id in ids)
        if self.flow_active and by not in self.users_without_outbound_messages:
            self.on_closed(ids)
