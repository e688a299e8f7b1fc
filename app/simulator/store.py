"""The org's records, in SQLite. Times are stored as whole seconds, as in Salesforce."""

import sqlite3
import threading
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from app.simulator.schema import Field, Record, Schema, SObject

Row = tuple[Any, ...]

_OWNERS = """
    CREATE VIEW Name AS
    SELECT Id, Name, 'User' COLLATE NOCASE AS Type, Email, Username, IsActive FROM User
    UNION ALL SELECT Id, Name, Type, NULL, NULL, FALSE FROM "Group"
"""


def stored(value: Any) -> Any:
    return int(value.timestamp()) if isinstance(value, datetime) else value


def loaded_value(field: Field, value: Any) -> Any:
    if field.type == "boolean":
        return bool(value)
    if field.type == "datetime" and value is not None:
        return datetime.fromtimestamp(value, UTC)
    return value


def loaded(fields: Sequence[Field], row: Row) -> Record:
    return {field.name: loaded_value(field, value) for field, value in zip(fields, row, strict=True)}


def _column(field: Field) -> str:
    if field.type == "boolean":
        return f"{field.name} DEFAULT 0"
    if field.type == "double":
        return f"{field.name} REAL"
    # Ids compare by byte, and text without regard to letter case.
    return field.name if field.holds_id else f"{field.name} COLLATE NOCASE"


class Store:
    def __init__(self, schema: Schema) -> None:
        self.lock = threading.RLock()  # Hold it across statements that must look like one transaction.
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        # No index on a time: SQLite would prefer it in a walk by Id, and sort the range for every page.
        for sobject in schema.tables.values():
            self._db.execute(f'CREATE TABLE "{sobject.name}" ({", ".join(map(_column, sobject.fields))})')
            self._db.execute(f'CREATE UNIQUE INDEX {sobject.name}_id ON "{sobject.name}" (Id)')
        self._db.execute("CREATE INDEX history_case ON CaseHistory (CaseId)")
        self._db.execute(f"CREATE INDEX callout_key ON {schema.callout.name} (Key__c)")
        self._db.execute(_OWNERS)

    def close(self) -> None:
        with self.lock:
            self._db.close()

    def select(self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> list[Row]:
        with self.lock:
            return self._db.execute(sql, parameters).fetchall()

    def records(self, sobject: SObject, **match: object) -> list[Record]:
        where = " AND ".join(f"{name} = ?" for name in match) or "TRUE"
        columns = ", ".join(field.name for field in sobject.fields)
        rows = self.select(f'SELECT {columns} FROM "{sobject.name}" WHERE {where}', list(match.values()))
        return [loaded(sobject.fields, row) for row in rows]

    def insert(self, sobject: SObject, shared: Record, own: Sequence[str], rows: Iterable[Row]) -> None:
        """Insert one record per row. `own` names the row's columns; all records get `shared` too."""
        names = [*shared, *own]
        sql = f'INSERT INTO "{sobject.name}" ({", ".join(names)}) VALUES ({", ".join("?" * len(names))})'
        values = tuple(map(stored, shared.values()))
        with self.lock, self._db:
            self._db.executemany(sql, (values + row for row in rows))

    def replace(self, sobject: SObject, records: list[Record]) -> None:
        with self.lock, self._db:
            self._db.execute(f'DELETE FROM "{sobject.name}"')
            for record in records:
                self.insert(sobject, record, [], [()])

    def update(self, sobject: SObject, ids: Iterable[str], changes: Record) -> None:
        sql = f'UPDATE "{sobject.name}" SET {", ".join(f"{name} = ?" for name in changes)} WHERE Id = ?'
        values = tuple(map(stored, changes.values()))
        with self.lock, self._db:
            self._db.executemany(sql, ((*values, record_id) for record_id in ids))
