"""The schema of 0.3."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")
_CLOSURE_KINDS = "'closed', 'moved', 'seen_closed'"


def upgrade() -> None:
    _takeover()
    _retries()
    _gaps()
    _shared_settings()
    _cancels_by_start_at()
    _one_table_of_days()
    _voids()
    _reason_codes()
    _personal_data()
    _agent_field_of_facts()
    _attempts_of_0_1()
    _periodic_jobs()


def _voids() -> None:
    op.add_column("callouts", sa.Column("voided_at", INSTANT))
    voided = sa.text("(voided_at IS NOT NULL)")
    op.create_index(
        "callouts_voided", "callouts", ["closed_at"], sqlite_where=voided, postgresql_where=voided
    )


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
    op.execute(
        "INSERT INTO workers (id, job_names, settings, lease, beats, beat_at, alive_since)"
        f" SELECT worker, '[]', '{{}}', 0, 0, {_epoch()}, {_epoch()}"
        " FROM jobs WHERE claim IS NOT NULL LIMIT 1"
    )


def _retries() -> None:
    op.add_column("jobs", sa.Column("not_before", INSTANT))
    # With no `wake_at`, a retry has been brought forward as far as its Retry-After allows.
    op.execute(
        "UPDATE jobs SET not_before = coalesce((SELECT wake_at FROM callouts WHERE id = jobs.ref), due_at)"
        " WHERE name = 'caserelay.callout' AND due_at IS NOT NULL"
    )
    op.execute("UPDATE jobs SET due_since = NULL WHERE due_at IS NOT NULL")
    # Lane 6 held the callouts that waited for a success. Whether they must is now asked when they come due.
    op.execute(
        "UPDATE jobs SET due_at = not_before,"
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
    op.execute(f"UPDATE gate SET beat_at = {_epoch()} WHERE restored")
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


# Of the tables of 0.2: whether a closure is in a day, and whether an unrecorded closure has a callout by now.
_IN_DAY = "closed_at >= proven_days.since AND closed_at < proven_days.until"
_HAS_CALLOUT = """EXISTS (SELECT 1 FROM callouts WHERE callouts.case_id = unrecorded_closures.case_id
    AND callouts.closed_at = unrecorded_closures.closed_at)"""


def _one_table_of_days() -> None:
    """A day that pruning has reached is frozen. Any other is counted from its callouts and facts."""
    op.create_table(
        "report_days",
        sa.Column("day", sa.Text, primary_key=True),
        sa.Column("zone", sa.Text, nullable=False),
        sa.Column("since", INSTANT, nullable=False),
        sa.Column("until", INSTANT, nullable=False),
        sa.Column("is_compared", sa.Boolean, nullable=False),
        sa.Column("is_frozen", sa.Boolean, nullable=False),
        sa.Column("fingerprint", sa.Text),
        sa.Column("missing", sa.Integer, nullable=False, server_default="0"),
        sa.Column("dismissed", sa.Integer, nullable=False, server_default="0"),
        sa.Column("totals", sa.Text, nullable=False, server_default="{}"),
    )
    left_out = sa.text("(kind = 'left_out')")
    op.create_index("facts_left_out", "facts", ["at"], sqlite_where=left_out, postgresql_where=left_out)
    op.execute(f"DELETE FROM unrecorded_closures WHERE {_HAS_CALLOUT}")
    missing = f"SELECT count(*) FROM unrecorded_closures WHERE fate = 'missing' AND {_IN_DAY}"
    op.execute(
        f"""INSERT INTO report_days (day, zone, since, until, is_compared, is_frozen, missing, dismissed)
        SELECT day, zone, since, until, compared_at IS NOT NULL, is_pruned,
            ({missing}), ({missing} AND dismissed)
        FROM proven_days WHERE is_known"""
    )
    connection = op.get_bind()
    for day in connection.scalars(sa.text("SELECT day FROM report_days WHERE is_frozen")).all():
        store = sa.text("UPDATE report_days SET totals = :totals WHERE day = :day")
        connection.execute(store, {"totals": json.dumps(_totals_of_pruned_day(day)), "day": day})
    _note_uncounted_time()
    _unrecorded_closures_become_facts()
    for table in ("proven_days", "day_totals", "pruned_totals", "unrecorded_closures"):
        op.drop_table(table)


def _totals_of_pruned_day(day: str) -> dict[str, dict[str, int]]:
    """As 0.2 counted them: what was pruned, and what is left. Its stored sums may be some minutes old."""

    def rows(query: str) -> Sequence[Any]:
        return op.get_bind().execute(sa.text(query), {"day": day}).all()

    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for name, agent, value in rows("SELECT name, agent_id, value FROM pruned_totals WHERE day = :day"):
        totals[name][agent] = value
    left = rows(
        f"""SELECT agent_id, reason, forced > 0,
            CASE WHEN state = 'cancelled' AND reason LIKE 'left out: %' THEN 'ignored'
                WHEN state IN ('pending', 'retrying') OR reason LIKE 'its agent has changed%' THEN 'waiting'
                ELSE state END,
            (SELECT count(*) FROM attempts WHERE callout_id = callouts.id AND outcome = 'unknown')
                + CASE WHEN state = 'delivered' OR forced > 0 THEN 1 ELSE 0 END > 1
        FROM callouts JOIN proven_days ON day = :day AND {_IN_DAY}
        WHERE coalesce(reason, '') NOT LIKE 'it turned out to be the same closure%'
        UNION ALL SELECT agent_id, reason, false, fate, false
        FROM unrecorded_closures JOIN proven_days ON day = :day AND {_IN_DAY}"""
    )
    for agent, reason, is_forced, fate, is_doubled in left:
        rule = fate == "ignored" and f"ignored:{reason.removeprefix('left out: ')}"
        for name in filter(None, (fate, rule, is_forced and "forced", is_doubled and "possibly_doubled")):
            totals[name]["" if rule == "ignored:not_an_agent" else agent or ""] += 1
    # The deadline is not stored, so only the stored sums tell how many of those that are left were late.
    stored = "SELECT agent_id, value FROM day_totals WHERE day = :day AND name = 'late' AND agent_id <> '*'"
    for agent, late in rows(stored):
        moved = max(0, min(late - totals["late"][agent], totals["delivered"][agent]))
        totals["late"][agent] += moved
        totals["delivered"][agent] -= moved
    return {name: +by_agent for name, by_agent in totals.items() if +by_agent}


def _note_uncounted_time() -> None:
    """0.1 pruned callouts without counting them."""
    query = """SELECT CASE WHEN EXISTS (SELECT 1 FROM proven_days)
        THEN (SELECT max(until) FROM proven_days WHERE NOT is_known) ELSE pruned_before END FROM gate"""
    if (stored := op.get_bind().scalar(sa.text(query))) is None:
        return
    until = datetime.fromtimestamp(stored / 1e6, UTC) if isinstance(stored, int) else stored
    note = "INSERT INTO checkpoints (name, value, set_at) VALUES ('pruned_uncounted', :value, :at)"
    value = sa.bindparam("value", until.isoformat(), sa.JSON)
    op.get_bind().execute(sa.text(note).bindparams(value, at=stored))


def _unrecorded_closures_become_facts() -> None:
    """The proof of 0.2 kept no facts of what it found. Any real fact outranks those made here."""
    op.execute(
        f"""DELETE FROM unrecorded_closures
        WHERE EXISTS (SELECT 1 FROM report_days WHERE is_frozen AND closed_at >= since AND closed_at < until)
        OR EXISTS (SELECT 1 FROM facts WHERE facts.case_id = unrecorded_closures.case_id AND at = closed_at
            AND kind IN ({_CLOSURE_KINDS}))"""
    )
    move = "'moved', 'reconcile', closed_at, agent_id, 'case_history', agent_id"
    for columns, values, which in (
        ("kind, source, earliest, user_id, basis, credited", move, "true"),
        # A closure whose note has no reason is missing.
        ("kind, reason", "'left_out', reason", "true"),
        # The move lacks what the other rules go by, so this note keeps it from being sent.
        ("kind, reason", "'left_out', 'too_old'", "fate = 'ignored' AND reason <> 'too_old'"),
        ("kind", "'receipt'", "reason = 'already_sent'"),
    ):
        op.execute(
            f"""INSERT INTO facts (case_id, number, at, {columns})
            SELECT case_id, row_number() OVER (PARTITION BY case_id ORDER BY closed_at) + coalesce(
                (SELECT max(number) FROM facts WHERE facts.case_id = unrecorded_closures.case_id), 0
            ), closed_at, {values}
            FROM unrecorded_closures WHERE {which}"""
        )


_IF_MISSING = "; resend it if the API does not have it"
_BUDGET_SPENT = (
    "the outcome of 5 attempts is unknown, so the API may have counted it; ask its owners before you resend"
)
# The sentences that were stored as reasons. {} is what becomes the detail.
_REASONS = {
    "no_closer": "the closer is unknown",
    "not_in_history": "the closer is unknown, and CaseHistory does not name one",
    "empty_agent_field": "{} names no user",
    "undated": "the Case was seen closed, but the org does not show when it was closed; "
    "resend it if it counts",
    "in_the_future": "its closure time is in the future; check this host's clock, then resend or cancel it",
    "hidden_user": "the org does not show its agent; give the integration user View All Users, "
    "or set CASERELAY_AGENT_USER_TYPES=any, or resend it",
    "hidden_case": "the org does not show the Case, so CASE_FILTER cannot judge it; "
    "give the integration user View All on Case, or resend it",
    "hidden_fields": "the org does not show the Case, so its fields cannot be read; "
    "give the integration user View All on Case, or resend it with them empty",
    "empty_user_field": "its agent's {} is empty or hidden; fill it in on the user, then resend it",
    "later_receipt": "the Case has a receipt for a later closure that this database did not send, "
    f"so this one was probably sent too{_IF_MISSING}",
    "key_without_receipt": "it is from before this database's first start, "
    f"and the Case already has a key{_IF_MISSING}",
    "asking": "its agent has changed, and the org is being asked",
    "budget_spent": f"{_BUDGET_SPENT}. The last: {{}}",
    "by_operator": "cancelled by {}",
    "same_closure": "it turned out to be the same closure as another callout's",
}


def _reason_codes() -> None:
    """A sentence that has no code is kept whole, as the detail."""
    op.add_column("callouts", sa.Column("reason_detail", sa.Text))
    op.add_column("callouts", sa.Column("no_key", sa.Text))
    query = "SELECT id, state, reason FROM callouts WHERE state <> 'delivered' AND reason IS NOT NULL"
    coded = [{"id": row.id, **_coded(row.state, row.reason)} for row in op.get_bind().execute(sa.text(query))]
    if coded:
        update = "UPDATE callouts SET reason = :code, reason_detail = :detail WHERE id = :id"
        op.get_bind().execute(sa.text(update), coded)
    op.execute(
        "UPDATE callouts SET no_key = CASE WHEN writeback_error LIKE 'it was given up%' THEN 'given_up'"
        " ELSE 'later_closure' END WHERE writeback = 'skipped'"
    )


def _coded(state: str, reason: str) -> dict[str, str | None]:
    if reason.startswith("left out: "):
        return {"code": reason.removeprefix("left out: "), "detail": None}
    if reason == _BUDGET_SPENT:
        return {"code": "budget_spent", "detail": None}
    if state in ("retrying", "failed") and not reason.startswith(_BUDGET_SPENT):
        return {"code": "error", "detail": reason}
    for code, sentence in _REASONS.items():
        before, has_detail, after = sentence.partition("{}")
        if reason == sentence:
            return {"code": code, "detail": None}
        if has_detail and reason.startswith(before) and reason.endswith(after):
            return {"code": code, "detail": reason.removeprefix(before).removesuffix(after)}
    return {"code": "other", "detail": reason}


def _personal_data() -> None:
    """Erase the mapped values of finished callouts, also where the API's errors quoted them."""
    is_finished = (
        "fields IS NOT NULL AND (state = 'delivered' OR (state = 'cancelled' AND NOT EXISTS (SELECT 1"
        " FROM attempts WHERE callout_id = callouts.id AND (outcome IS NULL OR outcome = 'unknown'))))"
    )
    quoting = (
        "SELECT id, number, case_id, case_number, a.agent_id, fields, error, response"
        " FROM attempts a JOIN callouts ON id = callout_id WHERE error IS NOT NULL AND fields IS NOT NULL"
    )
    masked = [
        {
            "id": row.id,
            "number": row.number,
            "error": _masked(row.error, row),
            "reply": _masked(row.response, row),
        }
        for row in op.get_bind().execute(sa.text(quoting))
    ]
    if masked:
        update = (
            "UPDATE attempts SET error = :error, response = :reply"
            " WHERE callout_id = :id AND number = :number"
        )
        op.get_bind().execute(sa.text(update), masked)
    op.execute(f"UPDATE callouts SET fields = NULL, fields_for = NULL WHERE {is_finished}")
    # The next reading then takes in what has changed of users who are not agents.
    op.execute("DELETE FROM checkpoints WHERE name = 'users_read'")


def _masked(text: str | None, attempt: sa.Row[Any]) -> str | None:
    values = set(json.loads(attempt.fields).values()) - {
        attempt.case_id,
        attempt.case_number,
        attempt.agent_id,
    }
    for value in sorted((value for value in values if len(value) >= 4), key=len, reverse=True):
        text = text and text.replace(value, "***")
    return text


def _agent_field_of_facts() -> None:
    """A fact now names the AGENT_FIELD that it was read for. 0.2 took each to be for the stored one."""
    stored = json.loads(op.get_bind().scalar(sa.text("SELECT shared_settings FROM gate")))
    if field := stored.get("agent_field"):
        update = f"UPDATE facts SET subject = :field WHERE kind IN ({_CLOSURE_KINDS}, 'case_read')"
        op.execute(sa.text(update).bindparams(field=field))


def _attempts_of_0_1() -> None:
    """They have neither an agent nor a key's version, and a forced resend kept no time of delivery."""
    # The agent may have been changed since any other attempt.
    names_agent = """outcome IS NULL OR number = (
        SELECT max(number) FROM attempts own WHERE own.callout_id = callouts.id AND own.outcome = 'success'
    )"""
    op.execute(
        f"""UPDATE attempts SET key_version = callouts.key_version,
            agent_id = CASE WHEN {names_agent} THEN callouts.agent_id END,
            agent_source = CASE WHEN {names_agent} THEN callouts.agent_source END
        FROM callouts WHERE id = callout_id AND attempts.key_version IS NULL"""
    )
    op.execute(
        """UPDATE callouts SET delivered_before = (
            SELECT max(started_at) FROM attempts WHERE callout_id = callouts.id AND outcome = 'success'
        ) WHERE forced > 0 AND state <> 'delivered' AND delivered_before IS NULL"""
    )


def _periodic_jobs() -> None:
    """Several cursors have new forms, and any run can begin again."""
    op.execute("UPDATE periodic_jobs SET cursor = NULL")
    op.execute("DELETE FROM periodic_jobs WHERE name = 'second look'")
    op.execute("DELETE FROM jobs WHERE name = 'caserelay.second look'")


def _epoch() -> str:
    return "0" if _is_sqlite() else "timestamptz 'epoch'"


def _is_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"
