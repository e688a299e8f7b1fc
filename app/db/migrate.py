"""Brings a database to the current schema. Safe when several processes start at once."""

from collections.abc import Callable

from sqlalchemy import Connection, inspect, text

from app.core.errors import RelayError
from app.core.resources import shipped
from app.db import sqlite
from app.db.database import Database
from app.settings import StorageSettings

# The last migration. Every command checks it, and to ask Alembic would take a fifth of a second.
REVISION = "0011"


def migrate(
    db: Database, settings: StorageSettings | None = None, check: Callable[[Connection], None] | None = None
) -> None:
    """Only this creates a SQLite file. If `check` raises, the database stays as it was.

    A migration takes from `settings` what an old database did not store.
    """
    from alembic.util import CommandError

    if db.file:
        sqlite.create_file(db.file)
    try:
        with db.outages(), db.backend.migrating() as connection:
            upgrade(connection, "head", settings)
            if check:
                check(connection)
    except CommandError as error:
        raise RelayError(f"the database was written by a newer caserelay: {error}") from None


def is_current(db: Database) -> bool:
    """Whether the database has this release's schema. It is neither created nor changed."""
    if db.file and not db.file.exists():
        return False
    with db.outages(), db.backend.reader.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return False
        return bool(connection.scalar(text("SELECT version_num FROM alembic_version")) == REVISION)


def require_current(db: Database) -> None:
    if not is_current(db):
        raise RelayError(
            f"the database {db.url.database} is missing, or is not at this release's schema; "
            "check CASERELAY_DATABASE_URL, or run `caserelay migrate`"
        )


def upgrade(connection: Connection, revision: str, settings: StorageSettings | None = None) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "settings": settings})
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    command.upgrade(config, revision)
