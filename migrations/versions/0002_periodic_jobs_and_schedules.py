"""Make periodic jobs a kind of their own, add schedules, and give tables the field's names."""

import json
from datetime import datetime

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")
TO_ANNOUNCE = sa.text("(announcement IS NOT NULL AND state NOT IN ('held', 'cancelled'))")
HOOKS_JOB = "caserelay.on_case_closed"


def upgrade() -> None:
    rename_tables()
    create_tables()
    keep_history_position()
    remove_routines()
    mark_unannounced_callouts()
    # Lane 0 is now for periodic jobs alone.
    op.execute("UPDATE jobs SET lane = lane + 1")
    op.execute("UPDATE chains SET lane = lane + 1")


def rename_tables() -> None:
    for old, new in (("marks", "checkpoints"), ("tallies", "counters"), ("scopes", "batch_chunks")):
        op.rename_table(old, new)
        if op.get_bind().dialect.name == "postgresql":
            op.execute(f"ALTER INDEX {old}_pkey RENAME TO {new}_pkey")
    op.execute("ALTER TABLE callouts RENAME COLUMN closure_key TO idempotency_key")


def create_tables() -> None:
    op.create_table(
        "periodic_jobs",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("cursor", sa.JSON),
        sa.Column("woken", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("error", sa.Text),
        sa.Column("completed_at", INSTANT),
    )
    op.create_table(
        "schedules",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("cron", sa.Text, nullable=False),
        sa.Column("next_run_at", INSTANT, nullable=False),
    )
    op.add_column("chains", sa.Column("schedule", sa.Text))


def keep_history_position() -> None:
    """Go on from the start of the history routine's last run, which may not have completed."""
    database = op.get_bind()
    shared = database.scalar(sa.text("SELECT CAST(shared AS text) FROM chains WHERE routine = 'history'"))
    since = json.loads(shared or "{}").get("since")
    if since:
        checkpoints = sa.table(
            "checkpoints", sa.column("name"), sa.column("value", sa.JSON), sa.column("set_at")
        )
        created_at = database.scalar(sa.text("SELECT created_at FROM chains WHERE routine = 'history'"))
        database.execute(checkpoints.insert().values(name="history_read", value=since, set_at=created_at))


def remove_routines() -> None:
    """Their work is in other tables, and the first worker to start creates the periodic jobs."""
    routines = "(SELECT id FROM chains WHERE routine IS NOT NULL)"
    op.execute(f"DELETE FROM jobs WHERE lane = 0 AND ref IN {routines}")
    op.execute(f"DELETE FROM links WHERE chain_id IN {routines}")
    op.execute("DELETE FROM chains WHERE routine IS NOT NULL")
    op.drop_index("chains_routine", "chains")
    for column in ("routine", "every", "woken"):
        op.drop_column("chains", column)


def mark_unannounced_callouts() -> None:
    """Hooks jobs carried their closures as arguments. A held callout was announced when it was released."""
    database = op.get_bind()
    op.add_column("callouts", sa.Column("announcement", sa.Text))
    op.execute("UPDATE callouts SET announcement = 'due' WHERE state = 'held' AND source <> 'backfill'")
    of_case = sa.text("SELECT id, closed_at FROM callouts WHERE case_id = :case_id")
    for arguments in database.scalars(
        sa.text(f"SELECT arguments FROM jobs WHERE name = '{HOOKS_JOB}'")
    ).all():
        for closure in json.loads(arguments):
            # The nearest callout, since an estimated time may have been corrected after the job was made.
            at = datetime.fromisoformat(closure["closed_at"]).timestamp()
            gaps = [(abs(seconds(row.closed_at) - at), row.id) for row in database.execute(of_case, closure)]
            if gaps:
                op.execute(f"UPDATE callouts SET announcement = 'due' WHERE id = {min(gaps)[1]}")
    op.execute(f"DELETE FROM jobs WHERE name = '{HOOKS_JOB}'")
    op.drop_column("jobs", "arguments")
    op.create_index(
        "callouts_to_announce",
        "callouts",
        ["announcement", "id"],
        sqlite_where=TO_ANNOUNCE,
        postgresql_where=TO_ANNOUNCE,
    )


def seconds(instant: int | datetime) -> float:
    """SQLite stores microseconds."""
    return instant / 1e6 if isinstance(instant, int) else instant.timestamp()
