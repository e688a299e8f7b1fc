"""The org's records, in SQLite. Times are stored as whole seconds, as in Salesforce."""

import sqlite3
import threading
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from app.simulator.schema import SOBJECTS, Field, Record, SObject

Row = tuple[Any, ...]

# No index on a time: SQLite would prefer it in a walk by Id, and sort the whole range for every page.
_INDEXES = """
    CREATE UNIQUE INDEX case_id ON "Case" (Id);
    CREATE INDEX history_case ON CaseHistory (CaseId);
    CREATE UNIQUE INDEX callout_id ON Callout__c (Id);
    CREATE UNIQUE INDEX callout_key ON Callout__c (Key__c);
"""


def stored(value: Any) -> Any:
    return int(value.timestamp()) if isinstance(value, datetime) else value


def loaded(fields: Sequence[Field], row: Row) -> Record:
    record = {}
    for field, value in zip(fields, row, strict=True):
        if field.type == "boolean":
            value = bool(value)
        elif field.type == "datetime" and value is not None:
            value = datetime.fromtimestamp(value, UTC)
        record[field.name] = value
    return record


def _column(field: Field) -> str:
    if field.type == "boolean":
        return f"{field.name} DEFAULT 0"
    if field.type == "double":
        return f"{field.name} REAL"
    # Ids compare by byte, and text without regard to letter case.
    return field.name if field.holds_id else f"{field.name} COLLATE NOCASE"


class Store:
    def __init__(self) -> None:
        self.lock = threading.RLock()  # Hold it across statements that must look like one transaction.
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        for sobject in SOBJECTS.values():
            self._db.execute(f'CREATE TABLE "{sobject.name}" ({", ".join(map(_column, sobject.fields))})')
        self._db.executescript(_INDEXES)

    def close(self) -> None:
        with self.lock:
            self._db.close()

    def select(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        with self.lock:
            return self._db.execute(sql, parameters).fetchall()

    def records(self, sobject: SObject, **match: object) -> list[Record]:
        where = " AND ".join(f"{name} = ?" for name in match) or "TRUE"
        rows = self.select(f'SELECT * FROM "{sobject.name}" WHERE {where}', list(match.values()))
        return [loaded(sobject.fields, row) for row in rows]

    def insert(self, sobject: SObject, shared: Record, own: Sequence[str], rows: Iterable[Row]) -> None:
        """Insert one record per row. `own` names the row's columns; all records get `shared` too."""
        names = [*shared, *own]
        sql = f'INSERT INTO "{sobject.name}" ({", ".join(names)}) VALUES ({", ".join("?" * len(names))})'
        values = tuple(map(stored, shared.values()))
        with self.lock, self._db:
            self._db.executemany(sql, (values + row for row in rows))

    def update(self, sobject: SObject, ids: Iterable[str], changes: Record) -> None:
        sql = f'UPDATE "{sobject.name}" SET {", ".join(f"{name} = ?" for name in changes)} WHERE Id = ?'
        values = tuple(map(stored, changes.values()))
        with self.lock, self._db:
            self._db.executemany(sql, ((*values, record_id) for record_id in ids))
