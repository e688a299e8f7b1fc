"""Count each callout's unknown attempts, and give it versions of its Idempotency-Key."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")
TO_WAKE = sa.text("(wake_at IS NOT NULL)")


def upgrade() -> None:
    op.add_column("gate", sa.Column("next_probe_at", INSTANT))
    op.add_column("gate", sa.Column("unknown_since", INSTANT))
    op.add_column("gate", sa.Column("outage_score", sa.Integer, nullable=False, server_default="0"))
    op.add_column("gate", sa.Column("waking", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("attempts", sa.Column("key_version", sa.Integer))
    op.add_column("attempts", sa.Column("body_digest", sa.Integer))
    op.add_column("callouts", sa.Column("key_version", sa.Integer, nullable=False, server_default="0"))
    op.add_column("callouts", sa.Column("unknowns", sa.Integer, nullable=False, server_default="0"))
    op.add_column("callouts", sa.Column("wake_at", INSTANT))
    op.add_column("callouts", sa.Column("woken", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_index("callouts_to_wake", "callouts", ["id"], sqlite_where=TO_WAKE, postgresql_where=TO_WAKE)
    op.execute("UPDATE callouts SET key_version = forced WHERE forced > 0")
    # A resend is an operator's word, so only the attempts since the last one count.
    op.execute(
        "UPDATE callouts SET unknowns = (SELECT count(*) FROM attempts WHERE callout_id = callouts.id"
        " AND outcome = 'unknown' AND (NOT callouts.by_operator OR started_at >= callouts.trying_since))"
        " WHERE state <> 'delivered'"
    )
