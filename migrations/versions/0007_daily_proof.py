"""Keep each day's totals beyond retention."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")


def upgrade() -> None:
    op.create_table(
        "proven_days",
        sa.Column("day", sa.Text, primary_key=True),
        sa.Column("zone", sa.Text, nullable=False),
        sa.Column("since", INSTANT, nullable=False),
        sa.Column("until", INSTANT, nullable=False),
        sa.Column("is_known", sa.Boolean, nullable=False),
        sa.Column("is_pruned", sa.Boolean, nullable=False),
        sa.Column("compared_at", INSTANT),
        sa.Column("counted_at", INSTANT),
        sa.Column("fingerprint", sa.Text),
    )
    for name in ("day_totals", "pruned_totals"):
        op.create_table(
            name,
            sa.Column("day", sa.Text, primary_key=True),
            sa.Column("agent_id", sa.Text, primary_key=True),
            sa.Column("name", sa.Text, primary_key=True),
            sa.Column("value", sa.Integer, nullable=False),
            sqlite_with_rowid=False,
        )
    op.create_table(
        "unrecorded_closures",
        sa.Column("case_id", sa.Text, primary_key=True),
        sa.Column("closed_at", INSTANT, primary_key=True),
        sa.Column("case_number", sa.Text),
        sa.Column("agent_id", sa.Text),
        sa.Column("fate", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("dismissed", sa.Boolean, nullable=False, server_default=sa.false()),
    )
    op.create_index("unrecorded_closures_fate", "unrecorded_closures", ["fate", "closed_at"])
    forced = sa.text("(forced > 0)")
    op.create_index(
        "callouts_forced", "callouts", ["closed_at"], sqlite_where=forced, postgresql_where=forced
    )
