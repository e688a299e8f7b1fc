"""Store each callout's request fields, and a reply whose key could not be found."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

UNREAD = sa.text("(unread_reply IS NOT NULL)")


def upgrade() -> None:
    op.add_column("callouts", sa.Column("fields", sa.Text))
    op.add_column("callouts", sa.Column("fields_for", sa.Integer))
    op.add_column("callouts", sa.Column("unread_reply", sa.Text))
    op.create_index("callouts_reply_unread", "callouts", ["id"], sqlite_where=UNREAD, postgresql_where=UNREAD)
