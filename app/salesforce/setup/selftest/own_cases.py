"""Creates, saves and deletes the self-test's Cases. Every save is halved as write-back's are."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from simple_salesforce.format import format_soql
from sqlalchemy import select

from app.core.cases import CaseRecord, Source
from app.core.errors import Conflict
from app.core.ids import CASE, parse_id
from app.core.words import counted
from app.db import Database
from app.db.schema import facts
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Record, in_batches
from app.salesforce.setup.selftest.template import SUBJECT
from app.salesforce.sync.halving import Halving
from app.salesforce.sync.key_writer import Key, KeyWriter
from app.trigger import handler
from app.trigger.facts import Fact, FactKind

T = TypeVar("T", str, int, Key)
Call = Callable[[list[T]], Sequence[OrgError | None]]


class OwnCases:
    """A method that saves raises the first error that the org gave for any of its Cases."""

    def __init__(self, db: Database, cases: Cases, progress: Callable[[str], None]) -> None:
        self._db, self.cases, self._org, self.progress = db, cases, cases.org, progress

    def create(self, count: int, fields: Record) -> list[str]:
        created: list[str] = []

        def call(places: list[int]) -> list[OrgError | None]:
            results = self._org.create("Case", [fields] * len(places))
            ids = [parse_id(result, CASE) for result in results if isinstance(result, str)]
            with self._db.write() as tx:
                marks = {case_id: [Fact(FactKind.SELFTEST, tx.now)] for case_id in ids}
                handler.record(tx, self._org.settings, [], marks)
            created.extend(ids)
            return [None if isinstance(result, str) else result for result in results]

        self._save(f"Creating {counted(count, 'Case')}", range(count), call)
        return created

    def set_status(self, ids: Sequence[str], status: str, *, is_closed: bool) -> None:
        def call(part: list[str]) -> list[OrgError | None]:
            return self._org.update("Case", [{"id": case_id, "Status": status} for case_id in part])

        self._save(f"Setting {counted(len(ids), 'Case')} to {status}", ids, call)
        if any(record.is_closed is not is_closed for record in self.read(ids).values()):
            raise OrgError("STATUS_UNDONE", "the org's automation changed the status back", permanent=True)

    def write_keys(self, ids: Sequence[str]) -> None:
        keys = [
            Key(case_id, f"selftest-{secrets.token_hex(16)}", record.closed_date)
            for case_id, record in self.read(ids).items()
        ]
        self._save(f"Writing a made-up key to {counted(len(ids), 'Case')}", keys, KeyWriter(self.cases).write)

    def read(self, ids: Sequence[str]) -> dict[str, CaseRecord]:
        """As a lookup reads them."""
        shown = self.cases.by_id(ids, Source.LOOKUP)
        records = {case_id: change.new for case_id, change in shown.items() if change}
        if len(records) < len(ids):
            raise OrgError("NOT_SHOWN", "a Case that selftest created is hidden or gone", permanent=True)
        return records

    def owners(self, ids: Sequence[str]) -> dict[str, str]:
        rows = self._org.query_or_less(format_soql("SELECT Id, OwnerId FROM Case WHERE Id IN {}", list(ids)))
        return {row["Id"]: row["OwnerId"] for row in rows}

    def delete_all(self) -> int:
        """Of this run and of earlier ones. It reports no progress, so an interruption does not end it."""
        try:
            ids = self._existing()
            self._in_halves(ids, self._org.delete)
        except OrgError as error:
            raise Conflict(
                f'Cases with the subject "{SUBJECT}" may be left in the org; '
                f"the next selftest deletes them. {error}"
            ) from None
        return len(ids)

    def _existing(self) -> list[str]:
        """By the subject, and by id in case the org's automation changed it."""
        with self._db.read() as tx:
            query = select(facts.c.case_id).where(facts.c.kind == FactKind.SELFTEST)
            registered = sorted(tx.execute(query).scalars())
        conditions = [format_soql("Subject = {}", SUBJECT)] if self.cases.has_field("Subject") else []
        conditions += [format_soql("Id IN {}", batch) for batch in in_batches(registered)]
        ours = format_soql("SELECT Id FROM Case WHERE CreatedById = {}", self._org.session.user_id)
        return sorted({row["Id"] for each in conditions for row in self._org.query(f"{ours} AND {each}")})

    def _save(self, step: str, rows: Iterable[T], call: Call[T]) -> None:
        def reported(part: list[T]) -> Sequence[OrgError | None]:
            self.progress(step)
            return call(part)

        self._in_halves(rows, reported)

    def _in_halves(self, rows: Iterable[T], call: Call[T]) -> None:
        saved = Halving(self._org, call).save(list(rows))
        errors = [error for results in saved for error in results.values() if error]
        if errors:
            raise errors[0]
