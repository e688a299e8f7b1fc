"""Add facts, the org's users and shared settings. Facts are drawn from the callouts and the event log."""

import sqlalchemy as sa
from alembic import context, op

revision = "0003"
down_revision = "0002"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")
FACT = (
    "case_id, number, kind, at, source, earliest, user_id, basis, credited, closes, status, merged, seen_at"
)


def upgrade() -> None:
    create_tables()
    add_columns()
    draw_facts()
    op.drop_column("callouts", "earliest")
    for table, columns in (
        ("events", ("earliest", "agent_source")),
        ("lookups", ("user_id", "changed_at", "closes")),
    ):
        for column in columns:
            op.drop_column(table, column)
    # A backfill now walks by time, so one that is under way begins again. What it has recorded is a repeat.
    op.execute("UPDATE links SET cursor = NULL WHERE name = 'caserelay.backfill'")
    # The org of an existing database has the package's names without a prefix.
    if context.config.attributes["revision_before"]:
        op.execute("""UPDATE gate SET shared_settings = '{"salesforce_prefix": ""}'""")


def create_tables() -> None:
    op.create_table(
        "facts",
        sa.Column("case_id", sa.Text, primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("at", INSTANT, nullable=False),
        sa.Column("source", sa.Text),
        sa.Column("earliest", INSTANT),
        sa.Column("user_id", sa.Text),
        sa.Column("basis", sa.Text),
        sa.Column("credited", sa.Text),
        sa.Column("closes", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("status", sa.Text),
        sa.Column("merged", sa.Boolean),
        sa.Column("seen_at", INSTANT),
        sa.Column("reason", sa.Text),
        sa.Column("subject", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_index("facts_at", "facts", ["at"])
    op.create_table(
        "users",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("type", sa.Text),
        sa.Column("name", sa.Text),
        sa.Column("email", sa.Text),
    )


def add_columns() -> None:
    op.add_column("gate", sa.Column("shared_settings", sa.Text, nullable=False, server_default="{}"))
    op.add_column("gate", sa.Column("restored", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column(
        "lookups", sa.Column("wants_history", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("attempts", sa.Column("agent_id", sa.Text))
    op.add_column("attempts", sa.Column("agent_source", sa.Text))
    op.add_column("attempts", sa.Column("fact", sa.BigInteger))
    op.add_column("callouts", sa.Column("fact", sa.BigInteger))
    op.add_column("callouts", sa.Column("by_operator", sa.Boolean, nullable=False, server_default=sa.false()))
    # A cancelled callout stayed cancelled, and only a resend sets trying_since before the first failure.
    op.execute(
        "UPDATE callouts SET fact = id, by_operator = (state = 'cancelled' OR forced > 0"
        " OR (state = 'pending' AND trying_since IS NOT NULL)"
        " OR id IN (SELECT callout_id FROM audit WHERE action = 'resend' AND callout_id IS NOT NULL))"
    )
    op.drop_index("callouts_closure", "callouts")
    op.create_index("callouts_closure", "callouts", ["case_id", "closed_at"])


def draw_facts() -> None:
    """A fact's number need only be unique for its Case, so each source gets a range of its own."""
    database = op.get_bind()
    epoch = "0" if database.dialect.name == "sqlite" else "'epoch'"
    kind = f"CASE WHEN earliest = {epoch} THEN 'seen_closed' WHEN earliest > {epoch} THEN 'moved'"
    kind += " ELSE 'closed' END"
    names_closer = "agent_source NOT IN ('agent_field', 'operator')"
    closure = f"""{kind}, closed_at, source, NULLIF(earliest, {epoch}),
        CASE WHEN {names_closer} THEN agent_id END, CASE WHEN {names_closer} THEN agent_source END,
        CASE WHEN agent_source = 'agent_field' THEN agent_id END,
        CASE WHEN earliest IS NOT NULL THEN earliest <> {epoch}
            ELSE COALESCE(agent_source IN ('closed_by', 'change_user', 'case_history'), false) END"""
    op.execute(
        f"INSERT INTO facts ({FACT}) SELECT case_id, id, {closure}, NULL, NULL, closed_at FROM callouts"
    )

    start, span = last_id("callouts"), last_id("events")
    op.execute(
        f"""INSERT INTO facts (case_id, number, kind, at)
        SELECT case_id, {start} + MIN(id), 'open', changed_at
        FROM events WHERE reason = 'open' AND case_id IS NOT NULL AND changed_at IS NOT NULL
        GROUP BY case_id, changed_at"""
    )
    # Closures that were left out, and undated ones, which a late reopen may yet split.
    op.execute(
        f"""INSERT INTO facts ({FACT}) SELECT case_id, {start} + id, {closure}, LOWER(status),
        CASE WHEN reason = 'merged' THEN true END, COALESCE(changed_at, closed_at) FROM events
        WHERE closed_at IS NOT NULL
        AND (verdict = 'ignored' OR (earliest IS NOT NULL AND changed_at IS NOT NULL))"""
    )
    op.execute(
        f"""INSERT INTO facts (case_id, number, kind, at, reason, subject)
        SELECT case_id, {start + span} + id, 'left_out', closed_at, reason,
        CASE reason WHEN 'ignored_status' THEN LOWER(status) WHEN 'ignored_agent' THEN agent_id END
        FROM events WHERE closed_at IS NOT NULL AND verdict = 'ignored'"""
    )
    # A waiting lookup knew who had made the move to closed.
    at = "COALESCE(changed_at, created_at)"
    ten_minutes = "600000000" if database.dialect.name == "sqlite" else "interval '10 minutes'"
    op.execute(
        f"""INSERT INTO facts (case_id, number, kind, at, source, earliest, user_id, basis, closes, seen_at)
        SELECT case_id, {start + 2 * span} + id, 'moved', {at}, source, {at} - {ten_minutes}, user_id,
        CASE WHEN user_id IS NOT NULL THEN 'change_user' END, true, {at}
        FROM lookups WHERE closes AND source <> 'reconcile'"""
    )
    op.execute("UPDATE lookups SET wants_history = closes AND source = 'reconcile'")


def last_id(table: str) -> int:
    return int(op.get_bind().scalar(sa.text(f"SELECT COALESCE(MAX(id), 0) FROM {table}")) or 0)
