"""The locking rule: a write takes the gate, then reads the clock, then does a little work.

Writes therefore happen one at a time over all processes, and whatever a write reads stays true until it
commits. In return a write touches at most about 2,000 rows and runs no network or plugin code.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy
from sqlalchemy import (
    URL,
    Connection,
    CursorResult,
    Executable,
    RowMapping,
    Table,
    exc,
    select,
    true,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite
from tenacity import Retrying, retry_if_exception, stop_after_delay

from app.core.times import Clock, Monotonic, utcnow
from app.db import engines
from app.db.bulk import Rows, given
from app.db.engines import Backend, DatabaseFull, DatabaseUnavailable
from app.db.gate import Gate
from app.db.schema import gate
from app.db.shared_values import Shared
from app.db.sqlite import SQLite

Row = sqlalchemy.Row[*tuple[Any, ...]]

_GATE_COLUMNS = gate.c.keys()
_SET_GATE = update(gate)
_MAY_WAIT = {"may_wait": True}
# Seconds for which a write that found the disk full outweighs a probe. A small write may still find room.
FULL_FOR = 10


class Tx:
    """A connection, with the gate row, the shared settings and the time as they were when it was opened."""

    def __init__(self, connection: Connection, row: Mapping[Any, Any], now: datetime, shared: Shared) -> None:
        self.connection = connection
        self.dialect = connection.dialect.name
        self.gate = Gate(**{name: row[name] for name in _GATE_COLUMNS})
        self.shared = shared
        self.now = now
        self.made_work = False

    def execute(self, statement: Executable, **parameters: Any) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement, parameters)

    def send(self, statement: Executable, **parameters: Any) -> None:
        """A write whose result is not needed. It may travel with the next statement, or with the commit."""
        self.connection.execute(statement, parameters, execution_options=_MAY_WAIT)

    def scalar(self, statement: Executable, **parameters: Any) -> Any:
        return self.execute(statement, **parameters).scalar()

    def set_gate(self, **values: Any) -> None:
        if changed := {name: value for name, value in values.items() if getattr(self.gate, name) != value}:
            self.send(_SET_GATE, **changed)
            vars(self.gate).update(changed)

    def insert(self, table: Table, rows: Rows) -> None:
        if rows:
            self.send(bulk_insert(table, tuple(rows[0]), self.dialect), rows=rows)

    def update(self, table: Table, rows: Rows) -> None:
        """Set each row's columns on the stored row with the same primary key."""
        if rows:
            self.send(_bulk_update(table, tuple(rows[0]), self.dialect), rows=rows)


class Database:
    def __init__(
        self,
        url: str,
        clock: Clock | None = None,
        monotonic: Monotonic = time.monotonic,
        url_file: Path | None = None,
    ) -> None:
        """`clock` stands in for the database's own, and `monotonic` for this process's."""
        self.monotonic = monotonic
        self.url = engines.parse_url(url)
        self.dialect = self.url.get_backend_name()
        self.file = Path(self.url.database or "") if self.dialect == "sqlite" else None
        self.backend = _backend(self.url, url_file)
        # Called after a commit that made a job ready.
        self.on_work: list[Callable[[], object]] = []
        # This process's own. They apply until a worker has stored some, or throughout with `ignores_stored`.
        self.shared, self.ignores_stored = Shared.defaults(), False
        self._clock = clock or (utcnow if self.dialect == "sqlite" else None)
        self._retrying = Retrying(
            retry=retry_if_exception(self.backend.is_hiccup),
            stop=stop_after_delay(engines.GATE_WAIT),
            reraise=True,
        )
        self._full_until, self._full_cause = -math.inf, ""

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """Takes no lock, so each statement sees the latest commit."""
        with self.outages(), self.backend.connect(self.backend.reader) as connection:
            yield self._retrying(self._open, connection, self.backend.read_gate)

    @contextmanager
    def write(self) -> Iterator[Tx]:
        try:
            with self.outages(), self.backend.connect(self.backend.writer) as connection:
                tx = self._retrying(self._open, connection, self.backend.take_gate)
                yield tx
                connection.commit()
        except DatabaseFull as error:
            self._full_until, self._full_cause = self.monotonic() + FULL_FOR, error.cause
            raise
        if tx.made_work:
            for wake in self.on_work:
                wake()

    def check_writable(self) -> None:
        """Raise `DatabaseUnavailable` unless a write can be committed now.

        A busy gate is no failure, but a gate that is never released is one. A recent heartbeat shows that
        writes are getting through, however busy the gate is. Without one, the check waits for the gate.
        """
        if self.monotonic() < self._full_until:
            raise DatabaseFull(self._full_cause)
        # The read replaces a connection that is stale, or that leads to a demoted server.
        with self.read() as tx:
            self.backend.probe(tx.connection)
            if tx.gate.beat_at and 0 <= (tx.now - tx.gate.beat_at).total_seconds() < engines.GATE_WAIT:
                return
            # Less than a write's wait, so that /readyz answers before its caller gives up.
            seconds = engines.GATE_WAIT / 2
            if not self.backend.gate_comes_free(tx.connection, seconds):
                raise DatabaseUnavailable(f"another connection has kept it locked for over {seconds:g} s")

    @contextmanager
    def outages(self) -> Iterator[None]:
        """Raise `DatabaseUnavailable` for an outage. A wrong statement keeps its own error."""
        try:
            yield
        except exc.TimeoutError:
            raise DatabaseUnavailable("no connection came free") from None
        except exc.DBAPIError as error:
            outage = self.backend.outage(error)
            if outage is None:
                raise
            raise outage from None

    def close(self) -> None:
        self.backend.close()

    def _open(self, connection: Connection, gate_row: Callable[[Connection], RowMapping]) -> Tx:
        # Ends what an earlier try began.
        connection.rollback()
        row = gate_row(connection)
        shared = self.shared if self.ignores_stored else self.shared.with_stored(row["shared_settings"])
        return Tx(connection, row, self._clock() if self._clock else row["now"], shared)


def _backend(url: URL, url_file: Path | None) -> Backend:
    if url.drivername == "sqlite":
        return SQLite(url)
    # Imported here, since psycopg is slow to load.
    from app.db.postgresql import PostgreSQL

    return PostgreSQL(url, url_file)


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
