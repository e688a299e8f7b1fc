"""PostgreSQL, directly or behind a pooler in transaction mode. The gate is a row lock.

A write brings its settings along, and they end with its transaction. BEGIN, the settings and the lock go
out as one script, which costs one round trip. A statement whose result nobody reads costs none.
"""

import math
import secrets
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

from psycopg import ClientCursor, Cursor
from sqlalchemy import URL, Boolean, Connection, Engine, Executable, RowMapping, column, event, exc, text
from sqlalchemy.engine.default import DefaultExecutionContext

from app.core.errors import RelayError
from app.db import engines, postgresql_session
from app.db.engines import GATE_WAIT, Backend, DatabaseFull, DatabaseRefused, DatabaseUnavailable
from app.db.postgresql_line import ConnectionLine
from app.db.postgresql_session import ConnectionRefused, PipelinedSession
from app.db.schema import gate
from app.db.types import Instant

# Seconds that a session may stall while it holds the gate, before PostgreSQL may end it.
STALL = 4
# Seconds that PostgreSQL may cache a query plan. A plan for a small table scans the whole table, and a
# bulk close makes the table large long before its statistics are updated.
PLAN_LIFE = 1

# Override the server's default level: each statement must see what the lock's last holder wrote.
# Only `off` confirms a commit before it is on disk, so any other value of synchronous_commit is kept.
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT set_config('synchronous_commit',"
    " coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), true)"
)
_WRITE_SETTINGS = {
    "jit": "off",
    "lock_timeout": f"{GATE_WAIT}s",
    # A frozen host must not keep the gate.
    "idle_in_transaction_session_timeout": f"{STALL}s",
    # Force index lookups. The queue grows from empty to huge before its statistics are updated, and a plan
    # made for the empty table would scan the full one.
    **{f"enable_{plan}": "off" for plan in ("seqscan", "bitmapscan", "hashjoin", "mergejoin")},
}
_BEGIN_WRITE = _BEGIN + "".join(
    f", set_config('{name}', '{value}', true)" for name, value in _WRITE_SETTINGS.items()
)
_SELECT = (
    f"SELECT {', '.join(f'gate.{each.name}' for each in gate.c)}, clock_timestamp(),"
    " current_setting('transaction_read_only')::boolean"
)
_READ_GATE = f"{_SELECT} FROM gate"
# The clock is read outside the subquery, and so after the wait for the lock.
_TAKE_GATE = f"{_BEGIN_WRITE}; {_SELECT} FROM (SELECT * FROM gate FOR UPDATE) AS gate"
# PostgreSQL ends a session that idles in a transaction. It does not end one that stalls in the middle of a
# statement, nor one whose last message was a flush, as at the end of a pipeline.
_END_STALLED_HOLDER = text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN gate ON backend_xid = gate.xmax"
    " WHERE wait_event_type = 'Client'"
    f" AND state_change < clock_timestamp() - interval '{STALL} s'"
)
# The filler is random, or PostgreSQL would compress it.
_PROBE = text(
    f"{_BEGIN_WRITE}; INSERT INTO checkpoints (name, value, set_at)"
    f" VALUES ('probe ' || pg_backend_pid(), '\"{secrets.token_hex(engines.PROBE_SIZE // 2)}\"', now());"
    " DELETE FROM checkpoints WHERE name = 'probe ' || pg_backend_pid(); COMMIT"
).execution_options(is_script=True)
# The gate row may not exist yet, so a migration takes an advisory lock.
_BEGIN_MIGRATION = text(f"{_BEGIN}; SELECT pg_advisory_xact_lock({int.from_bytes(b'caserely')})")

_LOCK_TIMED_OUT, _READ_ONLY, _PROGRAM_LIMIT_EXCEEDED = "55P03", "25006", "54"
_DISK_FULL, _IO_ERROR, _NO_PRIVILEGE, _STATEMENT_TIMED_OUT = "53100", "58030", "42501", "57014"


class PostgreSQL(Backend):
    def __init__(self, url: URL, url_file: Path | None = None) -> None:
        """`url_file` is read for each new connection, since its password may have been rotated."""
        self._url, self._url_file = url, url_file
        # As the last connection found them.
        self._role = self._schema = ""
        self.reader = self._engine(reads=True)
        self.writer = self._engine(**engines.WRITER_POOL)
        self._line = ConnectionLine(self.reader)

    def connect(self, engine: Engine) -> AbstractContextManager[Connection]:
        return self._line.connect(engine)

    def read_gate(self, connection: Connection) -> RowMapping:
        row = _open(connection, _READ_GATE)
        if not row["read_only"]:
            return row
        _look_for_primary(connection)
        return _open(connection, _READ_GATE)

    def take_gate(self, connection: Connection) -> RowMapping:
        try:
            return _open(connection, _TAKE_GATE)
        except exc.DBAPIError as error:
            if _code(error) == _LOCK_TIMED_OUT:
                _end_stalled_holder(connection)
            if _code(error) != _READ_ONLY:
                raise
        _look_for_primary(connection)
        return _open(connection, _TAKE_GATE)

    def probe(self, reading: Connection) -> None:
        reading.execute(_PROBE)

    def gate_comes_free(self, reading: Connection, seconds: float) -> bool:
        # lock_timeout would start again each time that this session moves up in the queue for the row.
        limit = f"SET LOCAL statement_timeout = {math.ceil(seconds * 1000)}"
        script = text(f"{_BEGIN_WRITE}; {limit}; SELECT id FROM gate FOR UPDATE; ROLLBACK")
        try:
            reading.execute(script.execution_options(is_script=True))
        except exc.DBAPIError as error:
            if _code(error) != _STATEMENT_TIMED_OUT:
                raise
            # A process that is not ready attempts no write, so nothing else might end a frozen holder.
            _end_stalled_holder(reading)
            return False
        return True

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        engine = self._engine()
        try:
            with engine.begin() as connection:
                _session(connection).patience = math.inf
                connection.execute(_BEGIN_MIGRATION)
                yield connection
        finally:
            engine.dispose()

    def is_hiccup(self, error: BaseException) -> bool:
        """The connection went stale while it lay in the pool. Finding out by use saves a ping."""
        return isinstance(error, exc.DBAPIError) and error.connection_invalidated

    def outage(self, error: exc.DBAPIError) -> DatabaseUnavailable | None:
        code, cause = _code(error), engines.first_line(error.orig)
        if isinstance(error.orig, ConnectionRefused):
            return DatabaseRefused(cause)
        if code == _NO_PRIVILEGE:
            return DatabaseRefused(
                f"{cause}. {postgresql_session.how_to_grant(self._role, self._schema, cause)}"
            )
        if engines.is_wrong_statement(error) or code.startswith(_PROGRAM_LIMIT_EXCEEDED):
            return None
        return DatabaseFull(cause) if code in (_DISK_FULL, _IO_ERROR) else DatabaseUnavailable(cause)

    def _present_login(self) -> dict[str, str]:
        # A file that is being rewritten may be missing or empty for a moment.
        with suppress(OSError, UnicodeError, RelayError):
            if self._url_file:
                url = engines.parse_url(self._url_file.read_text(encoding="utf-8-sig").strip())
                login = {"user": url.username, "password": url.password}
                return {name: value for name, value in login.items() if value}
        return {}

    def _engine(self, reads: bool = False, **options: Any) -> Engine:
        engine = engines.new_engine(self._url, use_native_hstore=False, **options)

        @event.listens_for(engine, "do_connect")
        def connect(
            _dialect: object, _record: object, _text: object, options: dict[str, Any]
        ) -> PipelinedSession:
            session = postgresql_session.connect(options | self._present_login())
            self._role, self._schema = session.role, session.schema
            if reads and session.is_direct:
                session.execute("SET jit = off")
            return session

        @event.listens_for(engine, "do_execute")
        def execute(
            cursor: Cursor[Any], statement: Any, values: Any, context: DefaultExecutionContext
        ) -> bool:
            session = cast(PipelinedSession, cursor.connection)
            if context.execution_options.get("is_script"):
                _run_script(session, cursor, statement)
            elif reads and not session.is_direct:
                # A script is one transaction, so the setting covers the statement. It takes no parameters,
                # so psycopg quotes them into the text.
                cursor.execute(f"SET LOCAL jit = off; {ClientCursor(session).mogrify(statement, values)}")
                cursor.set_result(-1)
            elif context.execution_options.get("may_wait") and not reads:
                session.waiting.append((statement, values))
            else:
                with session.after_waiting():
                    cursor.execute(statement, values)
            return True

        return engine


def _open(connection: Connection, script: str) -> RowMapping:
    session, now = _session(connection), time.monotonic()
    # Only prepared statements keep their plans.
    replan = session.is_direct and now - session.planned_at >= PLAN_LIFE
    if replan:
        session.planned_at = now
    return connection.execute(_opening(script, replan)).mappings().one()


@cache
def _opening(script: str, replan: bool) -> Executable:
    # Not at the start, since BEGIN cannot set an isolation level after another statement.
    statements = script.replace(_SELECT, f"DISCARD PLANS; {_SELECT}") if replan else script
    added = (column("now", Instant), column("read_only", Boolean))
    return text(statements).columns(*gate.c, *added).execution_options(is_script=True)


def _run_script(session: PipelinedSession, cursor: Cursor[Any], script: Any) -> None:
    """Run statements that take no parameters and should be quick, and leave the last one's result."""
    session.patience = postgresql_session.PROMPT_ANSWER
    try:
        cursor.execute(script)
    finally:
        session.patience = postgresql_session.SLOW_ANSWER
    cursor.set_result(-1)


def _end_stalled_holder(connection: Connection) -> None:
    connection.rollback()
    connection.execute(_END_STALLED_HOLDER)


def _look_for_primary(connection: Connection) -> None:
    """This server is read-only, so it may have been demoted. The next statement connects anew."""
    connection.invalidate()
    connection.rollback()


def _session(connection: Connection) -> PipelinedSession:
    return cast(PipelinedSession, connection.connection.driver_connection)


def _code(error: exc.DBAPIError) -> str:
    return getattr(error.orig, "sqlstate", None) or ""
