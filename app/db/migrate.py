"""Brings a database to the current schema. Safe when several processes start at once."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection, func, select
from tenacity import retry, retry_if_exception, stop_after_delay, wait_random

from app.core.errors import RelayError
from app.db import engines
from app.db.database import Database, is_hiccup, outages
from app.resources import shipped

# The gate row may not exist yet, so PostgreSQL migrates under an advisory lock.
_LOCK = int.from_bytes(b"caserely")


def migrate(db: Database) -> None:
    if db.dialect == "sqlite":
        engines.create_file(db.url)
    engine = engines.migrator(db.url)
    try:
        with outages(), engine.connect() as connection:
            if db.dialect == "sqlite":
                _use_wal(connection)
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))
            command.upgrade(_config(connection), "head")
            connection.commit()
    except CommandError as error:
        raise RelayError(f"the database was written by a newer caserelay: {error}") from None
    finally:
        engine.dispose()


def is_current(db: Database) -> bool:
    """Whether the database has this release's schema. It is neither created nor changed."""
    if db.dialect == "sqlite" and not Path(db.url.database or "").exists():
        return False
    engine = engines.reader(db.url)
    try:
        with outages(), engine.connect() as connection:
            found = MigrationContext.configure(connection).get_current_revision()
    finally:
        engine.dispose()
    return found == ScriptDirectory(str(shipped("migrations"))).get_current_head()


def require_current(db: Database) -> None:
    if not is_current(db):
        raise RelayError(
            f"the database {db.url.database} is missing, or is not at this release's schema; "
            "check CASERELAY_DATABASE_URL, or run `caserelay migrate`"
        )


# Retried here, because SQLite does not apply the busy timeout to the switch to WAL.
@retry(retry=retry_if_exception(is_hiccup), stop=stop_after_delay(30), wait=wait_random(0, 0.1), reraise=True)
def _use_wal(connection: Connection) -> None:
    connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()


def _config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    return config
