"""The schema of 0.4."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")


def upgrade() -> None:
    _jobs_in_order_of_due_time()
    op.add_column("gate", sa.Column("outage_ended_at", INSTANT))


def _jobs_in_order_of_due_time() -> None:
    op.drop_index("jobs_ready", "jobs")
    _partial_index("jobs_ready", "jobs", ["lane", "due_since", "id"], "(due_at IS NULL AND claim IS NULL)")


def _partial_index(name: str, table: str, columns: list[str], condition: str) -> None:
    where = sa.text(condition)
    op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)
