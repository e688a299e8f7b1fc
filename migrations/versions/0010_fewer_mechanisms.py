"""The schema of 0.3."""

import json
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")


def upgrade() -> None:
    _takeover()
    _retries()
    _gaps()
    _shared_settings()
    _cancels_by_start_at()


def _takeover() -> None:
    """Workers register again when they start. The jobs that were running go to one with no lease left."""
    op.drop_table("workers")
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("job_names", sa.JSON, nullable=False),
        sa.Column("settings", sa.Text, nullable=False),
        sa.Column("lease", sa.Double, nullable=False),
        sa.Column("beats", sa.BigInteger, nullable=False),
        sa.Column("beat_at", INSTANT, nullable=False),
        sa.Column("alive_since", INSTANT, nullable=False),
    )
    op.drop_column("jobs", "leased_until")
    op.add_column("jobs", sa.Column("worker", sa.Text))
    op.execute("UPDATE jobs SET worker = 'before the upgrade' WHERE claim IS NOT NULL")
    long_ago = f"{_now()} - {_day()}"
    op.execute(
        "INSERT INTO workers (id, job_names, settings, lease, beats, beat_at, alive_since)"
        f" SELECT worker, '[]', '{{}}', 0, 0, {long_ago}, {long_ago} FROM jobs WHERE claim IS NOT NULL LIMIT 1"
    )


def _retries() -> None:
    now = _now()
    op.add_column("jobs", sa.Column("not_before", INSTANT))
    op.execute(f"UPDATE jobs SET due_since = {now} WHERE due_at IS NOT NULL")
    op.execute(
        "UPDATE jobs SET not_before = (SELECT wake_at FROM callouts WHERE id = jobs.ref)"
        " WHERE name = 'caserelay.callout' AND due_at IS NOT NULL"
    )
    # Lane 6 held the callouts that waited for a success. Whether they must is now asked when they come due.
    op.execute(
        f"UPDATE jobs SET due_at = CASE WHEN claim IS NULL THEN coalesce(not_before, {now}) END,"
        f" due_since = {now},"
        " lane = (SELECT CASE WHEN source = 'backfill' THEN 3 ELSE 2 END FROM callouts WHERE id = jobs.ref)"
        " WHERE lane = 6"
    )
    op.drop_index("callouts_to_wake", "callouts")
    for name in ("wake_at", "woken"):
        op.drop_column("callouts", name)
    op.add_column("attempts", sa.Column("encoding", sa.Text))

    op.add_column("gate", sa.Column("api_at_fault", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE gate SET api_at_fault = NOT searching")
    op.execute("ALTER TABLE gate RENAME COLUMN tried_at TO failed_at")
    op.execute("ALTER TABLE gate RENAME COLUMN next_send_at TO paced_at")
    for name in (
        "ramping",
        "searching",
        "searched",
        "next_probe_at",
        "unknown_since",
        "outage_score",
        "waking",
    ):
        op.drop_column("gate", name)


def _gaps() -> None:
    """With no heartbeat on record, the first worker finds a gap. That also covers a restore under way."""
    op.add_column("gate", sa.Column("beat_at", INSTANT))
    op.add_column("gate", sa.Column("gap_ended_at", INSTANT))
    op.add_column("callouts", sa.Column("checked_gap", INSTANT))
    op.execute(f"UPDATE gate SET beat_at = {_now()} - {_day()} WHERE restored")
    op.drop_column("gate", "restored")

    checkpoints = sa.table("checkpoints", sa.column("name"), sa.column("value", sa.JSON))
    is_reconciled = checkpoints.c.name == "reconciled"
    if reconciled := op.get_bind().scalar(sa.select(checkpoints.c.value).where(is_reconciled)):
        op.execute(
            "INSERT INTO checkpoints (name, value, set_at)"
            " SELECT 'org_time', value, set_at FROM checkpoints WHERE name = 'reconciled'"
        )
        reading = {"time": reconciled, "skew": 0}
        op.execute(checkpoints.update().where(checkpoints.c.name == "org_time").values(value=reading))
    op.execute("DELETE FROM checkpoints WHERE name IN ('clock', 'time', 'boundary_moved', 'origin')")
    op.execute("DELETE FROM periodic_jobs WHERE name = 'second look'")
    op.execute("DELETE FROM jobs WHERE name = 'caserelay.second look'")
    op.execute("UPDATE periodic_jobs SET cursor = NULL WHERE name = 'mirror'")


def _shared_settings() -> None:
    """Three of them had columns of their own."""
    query = "SELECT shared_settings, job_limit, rate_limit, start_at, first_started_at FROM gate"
    gate = op.get_bind().execute(sa.text(query)).one()
    if gate.first_started_at is not None:
        start_at = gate.start_at
        if isinstance(start_at, int):
            start_at = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=start_at)
        stored = json.loads(gate.shared_settings) | {
            "max_running_jobs": gate.job_limit,
            "workforce_rate_limit": gate.rate_limit,
            "start_at": start_at and start_at.isoformat(),
        }
        op.execute(sa.text("UPDATE gate SET shared_settings = :stored").bindparams(stored=json.dumps(stored)))
    for name in ("job_limit", "rate_limit", "start_at"):
        op.drop_column("gate", name)
    op.add_column("gate", sa.Column("settings_differ_since", INSTANT))
    op.add_column("gate", sa.Column("rules_cursor", sa.BigInteger))


def _cancels_by_start_at() -> None:
    """They were stored as an operator's. As a rule's they need its note, and a backfill can revive them."""
    by_start_at = "state = 'cancelled' AND callouts.reason LIKE 'closed before START_AT%'"
    op.execute(
        "INSERT INTO facts (case_id, number, kind, at, reason)"
        " SELECT case_id, id + (SELECT max(number) FROM facts WHERE case_id = callouts.case_id),"
        f" 'left_out', closed_at, 'too_old' FROM callouts WHERE {by_start_at}"
    )
    op.execute(f"UPDATE callouts SET by_operator = false WHERE {by_start_at}")


def _now() -> str:
    return "strftime('%s') * 1000000" if op.get_bind().dialect.name == "sqlite" else "now()"


def _day() -> str:
    return "86400000000" if op.get_bind().dialect.name == "sqlite" else "interval '1 day'"
