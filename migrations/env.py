"""Runs on the connection that `app.db.migrate` has locked, or on DATABASE_URL under the alembic command."""

from alembic import context
from sqlalchemy import Connection

from app.db import Database
from app.db.schema import metadata
from app.settings import StorageSettings


def run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, render_as_batch=True)
    # Lets a migration tell an existing database from one that is being created.
    context.config.attributes["revision_before"] = context.get_context().get_current_revision()
    with context.begin_transaction():
        context.run_migrations()


if locked := context.config.attributes.get("connection"):
    run(locked)
else:
    settings = context.config.attributes["settings"] = StorageSettings.load()
    with Database(settings.database_url).backend.migrating() as connection:
        run(connection)
