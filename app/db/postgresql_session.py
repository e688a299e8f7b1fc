"""Finds the primary among a URL's hosts, and connects to it.

libpq's `target_session_attrs` is not enough. It believes what a server says as it greets a client, and
PgBouncer repeats a greeting that may be from before a failover.
"""

import math
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_attempts

from app.db.engines import GATE_WAIT, first_line

T = TypeVar("T")

# Seconds to wait for an answer: one that should come at once or after the wait for the gate, and any other.
# TCP's timeouts do not notice a frozen server, or a proxy that has lost the server behind it.
PROMPT_ANSWER, SLOW_ANSWER = GATE_WAIT + 4, 60

# libpq acts on these itself, or PgBouncer knows them. The URL may override each.
_OPTIONS: dict[str, Any] = {
    "connect_timeout": 5,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "client_encoding": "utf8",
}
_INSPECT = (
    "SELECT pg_backend_pid(), pg_is_in_recovery(), current_setting('transaction_read_only')::boolean,"
    " quote_ident(current_user), quote_ident(current_schema()), current_setting('search_path')"
)
# A failure to connect carries no error code. These are the words of PostgreSQL, libpq and PgBouncer.
_REFUSAL = re.compile(
    r"authentication failed|no password supplied|pg_hba\.conf|does not exist|no such (database|user)"
    r"|permission denied|not permitted to log in|unsupported startup parameter"
    r"|invalid .*value|invalid port|certificate|does not support SSL|SSL required"
)
_NO_ROOM = re.compile(r"too many (connections|clients)|connection slots are reserved")


class NoRoom(psycopg.OperationalError):
    """The role, the database or the server has as many connections as it may."""


class ConnectionRefused(psycopg.OperationalError):
    """The server is there, and the URL is wrong for it."""


class PipelinedSession(psycopg.Connection[Any]):
    """A connection that knows what it is connected to, and waits for no answer without end."""

    patience: float = PROMPT_ANSWER
    # When its cached query plans were last dropped.
    planned_at = -math.inf

    @cached_property
    def waiting(self) -> list[tuple[Any, Any]]:
        """Statements of this transaction that have not been sent yet, with their values."""
        return []

    @contextmanager
    def after_waiting(self) -> Iterator[None]:
        """Send the waiting statements, and those of the block, in one round trip."""
        statements, self.waiting = self.waiting, []
        with self.pipeline() if statements else nullcontext():
            for statement, values in statements:
                self.execute(statement, values)
            yield

    def commit(self) -> None:
        try:
            if self.waiting:
                with self.after_waiting():
                    self.execute("COMMIT", prepare=False)
        except Exception:
            # SQLAlchemy takes a failed commit for the end of the transaction, and would pool it still open.
            with suppress(psycopg.Error):
                self.rollback()
            raise
        super().commit()

    def rollback(self) -> None:
        self.waiting = []
        super().rollback()

    def inspect(self) -> None:
        """Raise unless this is a primary on which the role may use a schema."""
        pid, is_standby, self.is_read_only, self.role, self.schema, path = next(self.execute(_INSPECT))
        if is_standby:
            raise psycopg.OperationalError(f"{self.info.host}:{self.info.port} is a read-only standby")
        if not path.strip('"'):
            raise psycopg.OperationalError(
                "search_path is empty. A dump or a restore through a pooler leaves it so: restart the pooler"
            )
        if self.schema is None:
            # PostgreSQL would only say that the tables do not exist.
            schema = path.rpartition(",")[2].strip()
            cause = f"schema {schema} does not exist, or {self.role} may not use it"
            raise ConnectionRefused(f"{cause}. {how_to_grant(self.role, schema, cause)}")
        # A pooler tells its client a made-up process id, since any server process may get its next
        # transaction. Only a direct connection may keep a setting or a prepared statement.
        self.is_direct = pid == self.info.backend_pid
        if not self.is_direct:
            self.prepare_threshold = None
        # psycopg reads times in no other style. PgBouncer keeps this setting for each client.
        if not (self.info.parameter_status("DateStyle") or "ISO").startswith("ISO"):
            self.execute("SET DateStyle = ISO")

    def wait(self, gen: PQGen[T], *arguments: Any, **options: Any) -> T:
        return super().wait(self._within_patience(gen), *arguments, **options)

    def _within_patience(self, exchange: PQGen[T]) -> PQGen[T]:
        """psycopg resumes an exchange when its socket is ready, and otherwise ten times a second."""
        deadline = time.monotonic() + self.patience
        try:
            awaited = next(exchange)
            while True:
                ready = yield awaited
                if not ready and time.monotonic() > deadline:
                    self.pgconn.finish()
                    raise psycopg.OperationalError(f"the server gave no answer in {self.patience:g} s")
                awaited = exchange.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result


def connect(options: dict[str, Any]) -> PipelinedSession:
    """The first host that takes writes, or else a primary that is read-only, so that `status` still works.

    Never a standby, whose data may be old. Host names are resolved anew each time.
    """
    failures: list[str] = []
    read_only: PipelinedSession | None = None
    for attempt in conninfo_attempts(_OPTIONS | options):
        try:
            session = _connect_to_primary(attempt)
        except psycopg.Error as error:
            failures.append(first_line(error))
            continue
        if read_only:
            read_only.close()
        if not session.is_read_only:
            return session
        read_only = session
    if read_only:
        return read_only
    causes = "; ".join(dict.fromkeys(failures))
    if _NO_ROOM.search(causes):
        raise NoRoom(
            f"{causes}. Raise that limit: each caserelay process needs 3 connections, and may use 16"
        )
    raise ConnectionRefused(causes) if _REFUSAL.search(causes) else psycopg.OperationalError(causes)


def how_to_grant(role: str, schema: str, cause: str) -> str:
    # Only a table's owner, or a member of that role, may alter it in a migration.
    grants = (
        ["<the role that owns the tables>"]
        if "must be owner" in cause
        else [
            "USAGE, CREATE ON SCHEMA {}",
            "ALL ON ALL TABLES IN SCHEMA {}",
            "ALL ON ALL SEQUENCES IN SCHEMA {}",
        ]
    )
    statements = " ".join(f"GRANT {grant.format(schema)} TO {role};" for grant in grants)
    return f"As an administrator, run in that database: {statements}"


def _connect_to_primary(options: dict[str, Any]) -> PipelinedSession:
    with ExitStack() as on_failure:
        session = PipelinedSession.connect(autocommit=True, **options)
        on_failure.callback(session.close)
        session.inspect()
        on_failure.pop_all()
    session.patience = SLOW_ANSWER
    return session
