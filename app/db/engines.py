"""What a kind of database must provide. `app.db.sqlite` and `app.db.postgresql` provide it."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, RowMapping, create_engine, exc, make_url

from app.core.errors import RelayError
from app.settings import PREFIX

# Seconds that a write waits for the gate before the database counts as unavailable.
GATE_WAIT = 6
# One connection is enough, because the gate allows only one write at a time.
WRITER_POOL: dict[str, Any] = {"pool_size": 1, "max_overflow": 0}
# Characters that a probe writes: more than fits in a page, so that it needs room of its own.
PROBE_SIZE = 8200


class DatabaseUnavailable(RelayError):
    """The database is unreachable, locked, read-only or full. The work may be tried again."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the database is unavailable: {cause}")
        self.cause = cause

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause,)


class DatabaseFull(DatabaseUnavailable):
    """The disk has no room, or fails."""


class DatabaseRefused(DatabaseUnavailable):
    """A wrong password, name or right. Waiting does not help, so start-up ends; a running process goes on."""


class Backend(ABC):
    """Connections to one database. No driver begins a transaction by itself."""

    reader: Engine
    writer: Engine

    def connect(self, engine: Engine) -> AbstractContextManager[Connection]:
        """A connection from the pool of `reader` or `writer`."""
        return engine.connect()

    @abstractmethod
    def read_gate(self, connection: Connection) -> RowMapping: ...

    @abstractmethod
    def take_gate(self, connection: Connection) -> RowMapping:
        """Begin a transaction whose commit is durable, and lock the gate row."""

    @abstractmethod
    def probe(self, reading: Connection) -> None:
        """Commit a write that leaves nothing behind, without waiting for the gate."""

    @abstractmethod
    def gate_comes_free(self, reading: Connection, seconds: float) -> bool:
        """Take the gate and release it, unless that takes longer than `seconds`.

        This does not use the writer's connection, since the queue for it would lengthen the wait.
        """

    @abstractmethod
    def migrating(self) -> AbstractContextManager[Connection]:
        """A transaction that shuts out other migrations. It waits long, since one may be under way."""

    @abstractmethod
    def is_hiccup(self, error: BaseException) -> bool:
        """Whether opening a read or a write may be tried again at once."""

    @abstractmethod
    def outage(self, error: exc.DBAPIError) -> DatabaseUnavailable | None:
        """None if the statement was wrong, which no retry helps."""

    def close(self) -> None:
        self.reader.dispose()
        self.writer.dispose()


def parse_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise RelayError(f"{PREFIX}DATABASE_URL is not a valid URL") from None
    if "@" in (url.host or ""):
        # The rest of the password has become the host, which a connection error would print.
        raise RelayError(f"{PREFIX}DATABASE_URL: write an @ in the password as %40")
    if url.drivername == "sqlite":
        return url.set(database=str(Path(url.database or "").absolute()))
    # Imported here, since it is slow to load and SQLite has no use for it.
    from psycopg.pq import Conninfo

    if unknown := url.query.keys() - {option.keyword.decode() for option in Conninfo.get_defaults()}:
        raise RelayError(f"{PREFIX}DATABASE_URL: PostgreSQL has no connection option {min(unknown)}")
    return url.set(drivername="postgresql+psycopg")


def new_engine(url: URL, **options: Any) -> Engine:
    return create_engine(url, hide_parameters=True, pool_timeout=GATE_WAIT, **options)


def is_wrong_statement(error: exc.DBAPIError) -> bool:
    """Both drivers raise OperationalError for some wrong statements too, and only their codes tell those."""
    return isinstance(
        error, exc.IntegrityError | exc.DataError | exc.ProgrammingError | exc.NotSupportedError
    )


def first_line(error: object) -> str:
    return str(error).partition("\n")[0]
