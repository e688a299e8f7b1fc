"""Record since when work has been due, and since when each stage has been failing."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")


def upgrade() -> None:
    for name in ("delivered_at", "failing_since", "tried_at", "refused_since", "refused_at"):
        op.add_column("gate", sa.Column(name, INSTANT))
    op.add_column("gate", sa.Column("delivery_error", sa.Text))
    op.add_column("gate", sa.Column("delivery_status", sa.Integer))
    op.add_column("gate", sa.Column("refusals", sa.Integer, nullable=False, server_default="0"))
    op.add_column("gate", sa.Column("refusal", sa.Text))
    op.add_column("jobs", sa.Column("due_since", INSTANT))
    op.add_column("periodic_jobs", sa.Column("succeeded_at", INSTANT))
    op.add_column("periodic_jobs", sa.Column("failing_since", INSTANT))
    op.add_column("workers", sa.Column("alive_since", INSTANT))
    op.add_column("links", sa.Column("failing_since", INSTANT))
    op.add_column(
        "callouts", sa.Column("key_dismissed", sa.Boolean, nullable=False, server_default=sa.false())
    )

    now = "strftime('%s') * 1000000" if op.get_bind().dialect.name == "sqlite" else "now()"
    op.execute(f"UPDATE jobs SET due_since = coalesce(due_at, {now})")
    op.execute(
        "UPDATE callouts SET key_dismissed = true"
        " WHERE writeback IN ('pending', 'failed') AND writeback_error LIKE 'ENTITY_IS_DELETED%'"
    )
