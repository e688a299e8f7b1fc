"""Connections to each database, set up for durability and for bounded waits."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

from app.core.errors import RelayError
from app.settings import PREFIX, create_private

# Seconds that a write waits for the gate before the database counts as unavailable.
GATE_WAIT = 6
# Seconds that a session may stall while it holds the gate, before PostgreSQL may end it.
STALL = 4
# Seconds that PostgreSQL may cache a query plan. A plan for a small table scans the whole table, and a
# bulk close makes the table large long before its statistics are updated.
PLAN_LIFE = 1

_SQLITE = ("PRAGMA synchronous = FULL", "PRAGMA secure_delete = ON")
_SQLITE_WRITER = (
    # Keep this short and retry in Python. SQLite's own wait backs off to 100 ms between tries, so a busy
    # process would nearly always take the lock first.
    "PRAGMA busy_timeout = 8",
    "PRAGMA cache_size = -32000",
    "PRAGMA journal_size_limit = 67108864",
)
_POSTGRESQL = ("SET jit = off", "SET TIME ZONE 'UTC'")
_POSTGRESQL_WRITER = (
    f"SET lock_timeout = '{GATE_WAIT}s'",
    # A frozen host must not keep the gate.
    f"SET idle_in_transaction_session_timeout = '{STALL}s'",
    # Force index lookups. The queue grows from empty to huge before its statistics are updated, and a plan
    # made for the empty table would scan the full one.
    *(f"SET enable_{plan} = off" for plan in ("seqscan", "bitmapscan", "hashjoin", "mergejoin")),
)


def parse_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise RelayError(f"{PREFIX}DATABASE_URL is not a valid URL") from None
    if "@" in (url.host or ""):
        # The rest of the password has become the host, which a connection error would print.
        raise RelayError(f"{PREFIX}DATABASE_URL: write an @ in the password as %40")
    if url.drivername == "sqlite":
        return url
    # Imported here, since it is slow to load and SQLite has no use for it.
    from psycopg.pq import Conninfo

    if unknown := url.query.keys() - {option.keyword.decode() for option in Conninfo.get_defaults()}:
        raise RelayError(f"{PREFIX}DATABASE_URL: PostgreSQL has no connection option {min(unknown)}")
    return url.set(drivername="postgresql+psycopg")


def create_file(url: URL) -> None:
    """SQLite would create the file readable by all. It holds secret keys until their write-back."""
    try:
        with suppress(FileExistsError):
            create_private(Path(url.database or ""))
    except OSError as error:
        raise RelayError(f"{PREFIX}DATABASE_URL: cannot create {url.database}: {error.strerror}") from None


def reader(url: URL) -> Engine:
    setup = _SQLITE if url.drivername == "sqlite" else _POSTGRESQL
    return _engine(url, setup, isolation_level="AUTOCOMMIT", pool_pre_ping=url.drivername != "sqlite")


def writer(url: URL) -> Engine:
    """One connection is enough, because the gate allows only one write at a time."""
    if url.drivername == "sqlite":
        return _engine(url, _SQLITE + _SQLITE_WRITER, pool_size=1, max_overflow=0)
    setup = _POSTGRESQL + _POSTGRESQL_WRITER
    # Override the server's default level: each statement must see what the gate's last holder wrote.
    return _engine(url, setup, pool_size=1, max_overflow=0, isolation_level="READ COMMITTED")


def migrator(url: URL) -> Engine:
    """Waits long, since another process may be in the middle of a migration."""
    return _engine(url, ("PRAGMA busy_timeout = 600000",) if url.drivername == "sqlite" else ())


def _engine(url: URL, setup: tuple[str, ...], **options: Any) -> Engine:
    arguments: dict[str, Any] = (
        {"isolation_level": None}
        if url.drivername == "sqlite"
        else {
            "connect_timeout": 5,
            "tcp_user_timeout": 10_000,
            "keepalives_idle": 5,
            "client_encoding": "utf8",
        }
    )
    engine = create_engine(
        url,
        connect_args={name: value for name, value in arguments.items() if name not in url.query},
        hide_parameters=True,
        pool_timeout=GATE_WAIT,
        **options,
    )

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _: object) -> None:
        for statement in setup:
            connection.execute(statement)
        connection.commit()

    if url.drivername != "sqlite":
        event.listen(engine, "checkout", _replan)
    return engine


def _replan(connection: Any, record: ConnectionPoolEntry, _: object) -> None:
    now = time.monotonic()
    if now - record.info.setdefault("planned_at", now) >= PLAN_LIFE:
        record.info["planned_at"] = now
        try:
            connection.execute("DISCARD PLANS")
            connection.commit()
        except connection.OperationalError as error:
            # This makes the pool replace the connection.
            raise DisconnectionError from error
