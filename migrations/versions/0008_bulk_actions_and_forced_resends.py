"""Record the callouts of each bulk action, and the delivery that a forced resend follows."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")


def upgrade() -> None:
    op.add_column("callouts", sa.Column("delivered_before", INSTANT))
    op.add_column("audit", sa.Column("batch", sa.JSON(none_as_null=True)))
    op.add_column("audit", sa.Column("batch_first", sa.BigInteger))
    op.add_column("audit", sa.Column("batch_last", sa.BigInteger))
    in_bulk = sa.text("batch_last IS NOT NULL")
    op.create_index(
        "audit_batch", "audit", ["batch_last", "batch_first"], sqlite_where=in_bulk, postgresql_where=in_bulk
    )
