"""The locking rule: a write takes the gate, then reads the clock, then does a little work.

Writes therefore happen one at a time over all processes, and whatever a write reads stays true until it
commits. In return a write touches at most about 1,000 rows and runs no network or plugin code.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from types import SimpleNamespace
from typing import Any

import sqlalchemy
from sqlalchemy import Connection, CursorResult, Executable, Table, exc, func, select, text, true, update
from sqlalchemy.dialects import postgresql, sqlite
from tenacity import Retrying, retry_if_exception, stop_after_delay

from app.core.errors import RelayError
from app.core.times import Clock, utcnow
from app.db import engines
from app.db.bulk import Rows, given
from app.db.schema import gate
from app.db.types import Instant

Row = sqlalchemy.Row[*tuple[Any, ...]]

_NOW = func.clock_timestamp(type_=Instant).label("now")
_READ_GATE = {"sqlite": select(gate), "postgresql": select(gate, _NOW)}
# The clock is read outside the subquery, and so after the wait for the lock.
_TAKE_GATE = {"sqlite": select(gate), "postgresql": select(select(gate).with_for_update().subquery(), _NOW)}
_SET_GATE = update(gate)
_LOCK_TIMED_OUT, _PROGRAM_LIMIT_EXCEEDED = "55P03", "54"
_SQLITE_MISTAKES = ("SQLITE_ERROR", "SQLITE_MISUSE", "SQLITE_RANGE")
# PostgreSQL ends a session that idles in a transaction, but not one that stalls in the middle of a statement.
_END_STALLED_HOLDER = text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN gate ON backend_xid = gate.xmax"
    " WHERE state = 'active' AND wait_event_type = 'Client'"
    f" AND query_start < clock_timestamp() - interval '{engines.STALL} s'"
)


class DatabaseUnavailable(RelayError):
    """The database is unreachable, locked or full. The work may be tried again."""


class Tx:
    """A connection, with the gate row and the time as they were when it was opened."""

    def __init__(self, connection: Connection, row: Mapping[Any, Any], now: datetime) -> None:
        self.connection = connection
        self.dialect = connection.dialect.name
        self.gate = SimpleNamespace(**row)
        self.now = now
        self.made_work = False

    def execute(self, statement: Executable, **parameters: Any) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, parameters)

    def scalar(self, statement: Executable, **parameters: Any) -> Any:
        return self.execute(statement, **parameters).scalar()

    def set_gate(self, **values: Any) -> None:
        if changed := {name: value for name, value in values.items() if getattr(self.gate, name) != value}:
            self.execute(_SET_GATE, **changed)
            vars(self.gate).update(changed)

    def insert(self, table: Table, rows: Rows) -> None:
        if rows:
            self.execute(bulk_insert(table, tuple(rows[0]), self.dialect), rows=rows)

    def update(self, table: Table, rows: Rows) -> None:
        """Set each row's columns on the stored row with the same primary key."""
        if rows:
            self.execute(_bulk_update(table, tuple(rows[0]), self.dialect), rows=rows)


class Database:
    def __init__(self, url: str, clock: Clock | None = None) -> None:
        """`clock` stands in for the database's own."""
        self.url = engines.parse_url(url)
        self.dialect = self.url.get_backend_name()
        # Called after a commit that made a job ready.
        self.on_work: list[Callable[[], object]] = []
        self._clock = clock or (utcnow if self.dialect == "sqlite" else None)
        self._reader = engines.reader(self.url)
        self._writer = engines.writer(self.url)
        self._retrying = Retrying(
            retry=retry_if_exception(is_hiccup), stop=stop_after_delay(engines.GATE_WAIT), reraise=True
        )

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """Takes no lock, so each statement sees the latest commit."""
        with outages(), self._reader.connect() as connection:
            yield self._open(connection, _READ_GATE[self.dialect])

    @contextmanager
    def write(self) -> Iterator[Tx]:
        with outages(), self._writer.connect() as connection:
            tx = self._retrying(self._take_gate, connection)
            yield tx
            connection.commit()
        if tx.made_work:
            for wake in self.on_work:
                wake()

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()

    def _take_gate(self, connection: Connection) -> Tx:
        connection.rollback()
        if self.dialect == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        try:
            return self._open(connection, _TAKE_GATE[self.dialect])
        except exc.OperationalError as error:
            if getattr(error.orig, "sqlstate", None) == _LOCK_TIMED_OUT:
                connection.rollback()
                connection.execute(_END_STALLED_HOLDER)
            raise

    def _open(self, connection: Connection, statement: Executable) -> Tx:
        row = connection.execute(statement).mappings().one()
        return Tx(connection, row, self._clock() if self._clock else row["now"])


@contextmanager
def outages() -> Iterator[None]:
    """Raise `DatabaseUnavailable` for an outage. A wrong statement keeps its own error: no retry helps it."""
    try:
        yield
    except (exc.DBAPIError, exc.TimeoutError) as error:
        if isinstance(error, exc.DBAPIError) and _is_our_mistake(error):
            raise
        cause = error.orig if isinstance(error, exc.DBAPIError) else "no connection came free"
        first_line = str(cause).partition("\n")[0]
        raise DatabaseUnavailable(f"the database is unavailable: {first_line}") from None


def _is_our_mistake(error: exc.DBAPIError) -> bool:
    if isinstance(error, exc.IntegrityError | exc.DataError | exc.ProgrammingError | exc.NotSupportedError):
        return True
    # Both drivers raise OperationalError for some wrong statements too, and only the code tells.
    sqlite_code = getattr(error.orig, "sqlite_errorname", "")
    postgresql_code = getattr(error.orig, "sqlstate", None) or ""
    return sqlite_code.startswith(_SQLITE_MISTAKES) or postgresql_code.startswith(_PROGRAM_LIMIT_EXCEEDED)


def is_hiccup(error: BaseException) -> bool:
    """A connection that went stale, or SQLite's lock in another process's hands."""
    return isinstance(error, exc.DBAPIError) and (
        error.connection_invalidated or getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
    )


@cache
def bulk_insert(table: Table, names: tuple[str, ...], dialect: str) -> sqlite.Insert | postgresql.Insert:
    """An INSERT of the parameter `rows`, to which ON CONFLICT or RETURNING may be added."""
    insert = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    # Without a WHERE, SQLite reads ON CONFLICT as part of a join.
    return insert.from_select(names, select(given(table, names, dialect)).where(true()))


@cache
def _bulk_update(table: Table, names: tuple[str, ...], dialect: str) -> Executable:
    rows = given(table, names, dialect)
    return (
        update(table)
        .where(*(key == rows.c[key.name] for key in table.primary_key))
        .values({name: rows.c[name] for name in names if not table.c[name].primary_key})
    )
