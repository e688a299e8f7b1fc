"""The simulated org: its records, and the actions of its users. Any thread may call it."""

from collections import deque
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, get_args

from app.simulator.faults import ApiError
from app.simulator.ids import Mint, full_id
from app.simulator.schema import (
    CALLOUT,
    CASE,
    CASE_HISTORY,
    CASE_STATUS,
    ORGANIZATION,
    SOBJECTS,
    STAMPS,
    STATUSES,
    Field,
    Record,
    SObject,
)
from app.simulator.store import Row, Store

DEFAULT_ORG_ID = "00DQy000000012WMAQ"

Clock = Callable[[], datetime]
Fault = Literal["503", "hang", "drop", "lock"]


class Closure(NamedTuple):
    case_id: str
    agent_id: str
    closed_at: datetime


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


class Org:
    """`ids` is one id or several. `by` defaults to the first agent, and `at` to the clock's time."""

    def __init__(self, seed: int = 0, clock: Clock | None = None, org_id: str = DEFAULT_ORG_ID) -> None:
        if not (checked := full_id(org_id)):
            raise ValueError(f"{org_id!r} is not a Salesforce id")
        self.id = checked
        self.url = ""  # Set when the server starts.
        self.clock: Clock = clock or (lambda: datetime.now(UTC))
        self.mint = Mint(seed)
        self.agents = [self.mint("005") for _ in range(12)]
        self.integration_user = self.mint("005")
        self.queue_id = self.mint("00G")

        self.client_id = "simulated-client-id"
        self.client_secret = "simulated-client-secret"
        self.username = "integration@example.com"
        self.jwt_public_key: str | bytes | None = None
        self.session_lifetime = timedelta(hours=2)
        self.sessions: dict[str, datetime] = {}

        self.stamps = True
        self.history_tracking = True
        # Salesforce does not document what ClosedDate does after the first close.
        self.reopen_clears_closed_date = True
        self.reclose_moves_closed_date = True
        self.closed_to_closed_moves_closed_date = False
        self.hidden_objects: set[str] = set()
        self.hidden_fields: set[str] = set()  # "Field" or "Object.Field", as in read_only_fields.
        self.read_only_fields: set[str] = set()
        self.validation_rule: str | None = None
        self.locked_ids: set[str] = set()
        self.api_used = 0
        self.api_limit = 5_000_000
        self.page_size = 2000
        self.outage: Fault | None = None

        self.closures: list[Closure] = []
        self.calls: list[Call] = []
        self.logins = 0
        self.on_closed: Callable[[list[str]], None] = lambda ids: None

        self._faults: deque[Fault] = deque()
        self._last_number = 1000
        self.store = Store()
        self.store.insert(ORGANIZATION, {"Name": "Simulated Org"}, ["Id"], [(self.id,)])
        self.store.insert(
            CASE_STATUS,
            {},
            ["Id", "ApiName", "MasterLabel", "IsClosed", "SortOrder"],
            [(self.mint("01J"), name, *status, n) for n, (name, status) in enumerate(STATUSES.items(), 1)],
        )

    def create_cases(
        self, n: int, *, by: str | None = None, at: datetime | None = None, status: str = "New", **fields: Any
    ) -> list[str]:
        """The queue owns the Cases unless `OwnerId` is given. A closed `status` creates them closed."""
        by, at = self._acting(by, at)
        closed = STATUSES[status].closed
        shared = {"Status": status, "IsClosed": closed, "OwnerId": self.queue_id}
        shared |= _created(by, at) | _modified(by, at) | self._named(fields)
        with self.store.lock:
            ids = [self.mint("500") for _ in range(n)]
            numbered = ((each, f"{number:08}") for number, each in enumerate(ids, self._last_number + 1))
            self.store.insert(CASE, shared, ["Id", "CaseNumber"], numbered)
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
        changes = self._named(fields)
        if "Status" in changes:
            changes["IsClosed"] = STATUSES[changes["Status"]].closed
        with self.store.lock:
            before = [self._state(each) for each in _listed(ids)]
            self.store.update(CASE, (row[0] for row in before), changes | _modified(by, at))
            if status := changes.get("Status"):
                self._status_changed([row for row in before if row[1] != status], by, at, status)

    def tick_resend(self, key: str) -> None:
        with self.store.lock:
            if not (found := self.store.records(CALLOUT, Key__c=key)):
                raise KeyError(f"no Callout__c has the key {key!r}")
            self.save_callout(found[0]["Id"], {"Resend__c": True}, self.agents[0])

    def save_callout(self, record_id: str | None, fields: Record, by: str) -> str:
        by, at = self._acting(by, None)
        if record_id is None:
            record_id = self.mint("a00")
            self.store.insert(CALLOUT, _created(by, at), ["Id"], [(record_id,)])
        self.store.update(CALLOUT, [record_id], fields | _modified(by, at))
        return record_id

    def case(self, case_id: str) -> Record:
        """The Case as stored, with its real key, whatever the integration user may see."""
        if not (found := self.store.records(CASE, Id=full_id(case_id))):
            raise KeyError(f"no Case has the id {case_id!r}")
        return {name: value for name, value in found[0].items() if self.stamps or name not in STAMPS}

    def records(self, sobject: str) -> list[Record]:
        return self.store.records(SOBJECTS[sobject.lower()])

    def expire_sessions(self) -> None:
        self.sessions.clear()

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

    def visible(self, name: str) -> SObject:
        """An object as the integration user sees it."""
        sobject = SOBJECTS.get(name.lower())
        if sobject is None or sobject.name in self.hidden_objects:
            raise ApiError("INVALID_TYPE", f"sObject type '{name}' is not supported.")
        return SObject(sobject.name, *(field for field in sobject.fields if self.may_read(sobject, field)))

    def may_read(self, sobject: SObject, field: Field) -> bool:
        exists = self.stamps or field.name not in STAMPS
        return exists and {field.name, f"{sobject.name}.{field.name}"}.isdisjoint(self.hidden_fields)

    def may_write(self, sobject: SObject, field: Field) -> bool:
        return field.writable and {field.name, f"{sobject.name}.{field.name}"}.isdisjoint(
            self.read_only_fields
        )

    def _acting(self, by: str | None, at: datetime | None) -> tuple[str, datetime]:
        return by or self.agents[0], (at or self.clock()).astimezone(UTC).replace(microsecond=0)

    def _named(self, fields: Record) -> Record:
        return {CASE.field(name).name: value for name, value in fields.items()}

    def _state(self, case_id: str) -> Row:
        found = self.store.select('SELECT Id, Status FROM "Case" WHERE Id = ? AND NOT IsDeleted', [case_id])
        if not found:
            raise KeyError(f"no Case has the id {case_id!r}")
        return found[0]

    def _status_changed(self, before: list[Row], by: str, at: datetime, status: str) -> None:
        if self.history_tracking:
            change = {"Field": "Status", "NewValue": STATUSES[status].label} | _created(by, at)
            rows = ((self.mint("017"), case_id, STATUSES[old].label) for case_id, old in before)
            self.store.insert(CASE_HISTORY, change, ["Id", "CaseId", "OldValue"], rows)
        were_closed = [case_id for case_id, old in before if STATUSES[old].closed]
        if STATUSES[status].closed:
            self._run_flow([case_id for case_id, old in before if not STATUSES[old].closed], by, at, status)
            if self.closed_to_closed_moves_closed_date:
                self.store.update(CASE, were_closed, {"ClosedDate": at})
        elif self.reopen_clears_closed_date:
            self.store.update(CASE, were_closed, {"ClosedDate": None})

    def _run_flow(self, ids: list[str], by: str, at: datetime, status: str) -> None:
        """Set ClosedDate and the stamps of Cases that have just closed, and queue their messages."""
        by_date = {at: ids}
        if not self.reclose_moves_closed_date:
            by_date = {}
            for case_id in ids:
                by_date.setdefault(self.case(case_id)["ClosedDate"] or at, []).append(case_id)
        for date, dated in by_date.items():
            stamps = {"Closed_At__c": date, "Closed_By__c": by} if self.stamps else {}
            self.store.update(CASE, dated, {"ClosedDate": date, **stamps})
        if status != "Merged":
            self.closures.extend(Closure(case_id, by, at) for case_id in ids)
        self.on_closed(ids)
