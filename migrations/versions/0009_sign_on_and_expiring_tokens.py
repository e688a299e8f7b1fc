"""Let a token expire, and a session belong to a person who signed on."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")


def upgrade() -> None:
    op.add_column("tokens", sa.Column("expires_at", INSTANT))
    with op.batch_alter_table("sessions") as sessions:
        sessions.alter_column("token_digest", existing_type=sa.Text, nullable=True)
        sessions.add_column(sa.Column("person", sa.JSON(none_as_null=True)))
