"""Brings a database to the current schema. Safe when several processes start at once."""

from collections.abc import Callable

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy import Connection

from app.core.errors import RelayError
from app.core.resources import shipped
from app.db import sqlite
from app.db.database import Database
from app.settings import StorageSettings


def migrate(
    db: Database, settings: StorageSettings | None = None, check: Callable[[Connection], None] | None = None
) -> None:
    """Only this creates a SQLite file. If `check` raises, the database stays as it was.

    A migration takes from `settings` what an old database did not store.
    """
    if db.file:
        sqlite.create_file(db.file)
    try:
        with db.outages(), db.backend.migrating() as connection:
            command.upgrade(_config(connection, settings), "head")
            if check:
                check(connection)
    except CommandError as error:
        raise RelayError(f"the database was written by a newer caserelay: {error}") from None


def is_current(db: Database) -> bool:
    """Whether the database has this release's schema. It is neither created nor changed."""
    if db.file and not db.file.exists():
        return False
    with db.outages(), db.backend.reader.connect() as connection:
        found = MigrationContext.configure(connection).get_current_revision()
    return found == ScriptDirectory(str(shipped("migrations"))).get_current_head()


def require_current(db: Database) -> None:
    if not is_current(db):
        raise RelayError(
            f"the database {db.url.database} is missing, or is not at this release's schema; "
            "check CASERELAY_DATABASE_URL, or run `caserelay migrate`"
        )


def _config(connection: Connection, settings: StorageSettings | None = None) -> Config:
    config = Config(attributes={"connection": connection, "settings": settings})
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    return config
