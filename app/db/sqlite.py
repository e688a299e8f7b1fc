"""SQLite in WAL mode. The gate is the file's write lock. Connecting never creates the file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Executable, RowMapping, delete, event, exc, insert, select
from sqlalchemy.engine import ExceptionContext
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random

from app.core.errors import RelayError
from app.core.times import EPOCH
from app.db import engines
from app.db.engines import Backend, DatabaseFull, DatabaseRefused, DatabaseUnavailable
from app.db.schema import checkpoints, gate
from app.settings import PREFIX
from app.settings.files import create_private

# Seconds to wait for the write lock.
MIGRATION_WAIT, PROBE_WAIT = 600, 0.1

_READER = ("PRAGMA synchronous = FULL", "PRAGMA secure_delete = ON")
_WRITER = (
    *_READER,
    # Keep this short and retry in Python. SQLite's own wait backs off to 100 ms between tries, so a busy
    # process would nearly always take the lock first. It is also deaf to signals.
    "PRAGMA busy_timeout = 8",
    "PRAGMA cache_size = -32000",
    "PRAGMA journal_size_limit = 67108864",
)
_READ_GATE = select(gate)

_MISTAKES = ("SQLITE_ERROR", "SQLITE_MISUSE", "SQLITE_RANGE")
_FULL = ("SQLITE_FULL", "SQLITE_IOERR")
_REFUSALS = ("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_PERM")


class SQLite(Backend):
    def __init__(self, url: URL) -> None:
        self._url, self._path = url, Path(url.database or "")
        self._inode: int | None = None
        self.reader = self._engine(_READER, isolation_level="AUTOCOMMIT")
        self.writer = self._engine(_WRITER, **engines.WRITER_POOL)
        self._prober = self._engine(_WRITER)

    def read_gate(self, connection: Connection) -> RowMapping:
        self._require_file()
        return connection.execute(_READ_GATE).mappings().one()

    def take_gate(self, connection: Connection) -> RowMapping:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        return self.read_gate(connection)

    def probe(self, reading: Connection) -> None:
        filler = insert(checkpoints).values(name="probe", value="x" * engines.PROBE_SIZE, set_at=EPOCH)
        # The probe is skipped while another connection is writing, which is no fault.
        self._write_within(PROBE_WAIT, [filler, delete(checkpoints).where(checkpoints.c.name == "probe")])

    def gate_comes_free(self, reading: Connection, seconds: float) -> bool:
        return self._write_within(seconds, [])

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        engine, patiently = self._engine(_WRITER), self._retrying(MIGRATION_WAIT)
        try:
            with patiently(engine.connect) as connection:
                patiently(connection.exec_driver_sql, "PRAGMA journal_mode = WAL").close()
                patiently(connection.exec_driver_sql, "BEGIN IMMEDIATE")
                yield connection
                connection.commit()
        finally:
            engine.dispose()

    def is_hiccup(self, error: BaseException) -> bool:
        """The lock is in another connection's hands."""
        return isinstance(error, exc.DBAPIError) and _code(error.orig).startswith("SQLITE_BUSY")

    def outage(self, error: exc.DBAPIError) -> DatabaseUnavailable | None:
        code, cause = _code(error.orig), f"{engines.first_line(error.orig)} ({self._path})"
        if engines.is_wrong_statement(error) or code.startswith(_MISTAKES):
            return None
        if code.startswith(_FULL):
            return DatabaseFull(cause)
        return DatabaseRefused(cause) if code.startswith(_REFUSALS) else DatabaseUnavailable(cause)

    def close(self) -> None:
        super().close()
        self._prober.dispose()
        self._inode = None

    def _write_within(self, seconds: float, statements: Sequence[Executable]) -> bool:
        """False if the lock did not come free. A reader's connection would always wait 5 s for it."""
        try:
            with self._prober.begin() as connection:
                self._retrying(seconds)(self.take_gate, connection)
                for statement in statements:
                    connection.execute(statement)
        except exc.OperationalError as error:
            if not self.is_hiccup(error):
                raise
            return False
        return True

    def _require_file(self) -> None:
        """SQLite would go on committing to a file that was deleted, and all of that would be lost."""
        try:
            inode = self._path.stat().st_ino
        except FileNotFoundError:
            raise missing_file(self._path) from None
        except OSError as error:
            raise DatabaseRefused(f"{error.strerror} ({self._path})") from None
        self._inode = self._inode or inode
        if inode != self._inode:
            raise DatabaseRefused(f"{self._path} was replaced while it was open; restart this process")

    def _retrying(self, seconds: float) -> Retrying:
        busy = retry_if_exception(self.is_hiccup)
        return Retrying(retry=busy, stop=stop_after_delay(seconds), wait=wait_random(0, 0.02), reraise=True)

    def _engine(self, setup: tuple[str, ...], **options: Any) -> Engine:
        engine = engines.new_engine(self._url, **options)

        @event.listens_for(engine, "do_connect")
        def connect(_dialect: object, _record: object, _path: object, options: dict[str, Any]) -> Any:
            self._require_file()
            ours: dict[str, Any] = {"uri": True, "isolation_level": None}
            connection = sqlite3.connect(existing_file(self._path), **options | ours)
            for statement in setup:
                connection.execute(statement)
            return connection

        @event.listens_for(engine, "handle_error")
        def reopen_read_only(context: ExceptionContext) -> None:
            # A connection that was opened on a read-only file stays read-only for good.
            if _code(context.original_exception).startswith("SQLITE_READONLY"):
                context.is_disconnect = True

        return engine


def existing_file(path: Path) -> str:
    """A URI for `sqlite3.connect` that does not create the file."""
    return f"{path.as_uri()}?mode=rw"


def missing_file(path: Path) -> DatabaseUnavailable:
    return DatabaseUnavailable(f"{path} does not exist; `caserelay serve` or `caserelay migrate` creates it")


def create_file(path: Path) -> None:
    """SQLite would create the file readable by all. It holds secret keys until their write-back."""
    try:
        with suppress(FileExistsError):
            create_private(path)
    except OSError as error:
        raise RelayError(f"{PREFIX}DATABASE_URL: cannot create {path}: {error.strerror}") from None


def wal_reset_warning(version: tuple[int, int, int] = sqlite3.sqlite_version_info) -> str | None:
    """A note for an operator, if this version has the bug: https://sqlite.org/wal.html#walresetbug"""
    backported = (3, 44, 6) <= version < (3, 45, 0) or (3, 50, 7) <= version < (3, 51, 0)
    if backported or version >= (3, 51, 3):
        return None
    return (
        f"SQLite {'.'.join(map(str, version))} has the WAL-reset bug, unless your system has patched it: "
        "on rare occasions, two connections that write at the same instant corrupt the file. "
        "It is fixed from 3.51.3 on, and in 3.50.7 and 3.44.6"
    )


def _code(error: BaseException | None) -> str:
    return getattr(error, "sqlite_errorname", "")
