"""The schema of 0.4."""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from hashlib import sha256
from typing import Any
from zlib import crc32
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import context, op

from app.core.errors import RelayError

revision = "0011"
down_revision = "0010"

INSTANT = sa.DateTime(timezone=True).with_variant(sa.BigInteger, "sqlite")
BATCH = 500
EPOCH = datetime.fromtimestamp(0, UTC)
# Who closed a Case, by the best source first.
_BASES = ("closed_by", "change_user", "case_history", "last_modified_by", "created_by")


def upgrade() -> None:
    _org_of_database()
    _agent_field_of_facts()
    _bodies_of_attempts()
    _reasons_without_a_code()
    _days_that_were_never_counted()
    _jobs_in_order_of_due_time()
    op.add_column("gate", sa.Column("outage_ended_at", INSTANT))
    op.add_column("gate", sa.Column("clock_skew", sa.Float, nullable=False, server_default="0"))
    _attempts_as_the_record()
    _forced_resends()
    _callouts_for_receipts()
    _deliveries_by_receipt()
    _audits()
    _keys_in_their_own_table()
    _mirrored_agents()
    _rows_and_dates()
    _callouts_of_backfills()
    op.drop_column("gate", "delivery_status")
    op.add_column("gate", sa.Column("delivery_fault", sa.Text))
    op.add_column("audit", sa.Column("chain_id", sa.BigInteger))
    # Every user is read again, now with their licence.
    op.execute("DELETE FROM checkpoints WHERE name = 'users_read'")
    op.execute("UPDATE periodic_jobs SET cursor = NULL WHERE name IN ('users', 'totals')")
    op.add_column("periodic_jobs", sa.Column("recovered_at", INSTANT))


def _org_of_database() -> None:
    """0.1 stored no org, but each idempotency key is a hash of the org, a Case and a time."""
    newest = _rows("SELECT case_id, closed_at, idempotency_key FROM callouts ORDER BY id DESC LIMIT 200")
    if not newest or _rows("SELECT 1 FROM checkpoints WHERE name = 'org'"):
        return
    if (org_id := _setting("salesforce_org_id")) is None:
        raise RelayError("this database does not say which org it is for; set CASERELAY_SALESFORCE_ORG_ID")
    # A closure's time may have been corrected since. The event log then has the one in the key.
    logged = _by_case("SELECT case_id, changed_at, closed_at FROM events", [row.case_id for row in newest])
    keys = {
        sha256(f"{org_id}/{case_id}/{mark}{int(_seconds(moment))}".encode()).hexdigest()[:32]
        for case_id, closed_at, _ in newest
        for moment in (closed_at, *(each for event in logged[case_id] for each in event[1:] if each))
        for mark in ("", "~")
    }
    if not any(row.idempotency_key in keys for row in newest):
        raise RelayError(
            f"the database holds the closures of another org, but CASERELAY_SALESFORCE_ORG_ID is {org_id}; "
            "correct that, or give this org a database of its own in CASERELAY_DATABASE_URL"
        )
    bind = sa.text("INSERT INTO checkpoints (name, value, set_at) VALUES ('org', :value, :at)")
    op.get_bind().execute(bind.bindparams(sa.bindparam("value", org_id, sa.JSON), at=_stored(EPOCH)))


def _agent_field_of_facts() -> None:
    """0.1 did not store which AGENT_FIELD a fact was read for."""
    if field := _setting("agent_field"):
        update = (
            "UPDATE facts SET subject = :field"
            " WHERE subject IS NULL AND kind IN ('closed', 'moved', 'seen_closed', 'case_read')"
        )
        op.execute(sa.text(update).bindparams(field=field))


def _bodies_of_attempts() -> None:
    """A retry keeps its Idempotency-Key only if its body is the same. Early attempts did not record it."""
    of_undelivered = "callout_id IN (SELECT id FROM callouts WHERE state <> 'delivered')"
    encode = f"UPDATE attempts SET encoding = :encoding WHERE encoding IS NULL AND {of_undelivered}"
    op.execute(sa.text(encode).bindparams(encoding=_setting("workforce_encoding") or "multipart"))
    bodies = [
        {"id": callout_id, "digest": crc32(ascii(({"id": case_id, "agentid": agent_id},)).encode()) >> 1}
        for callout_id, case_id, agent_id in _rows(
            "SELECT id, case_id, agent_id FROM callouts WHERE state <> 'delivered'"
            " AND EXISTS (SELECT 1 FROM attempts WHERE callout_id = callouts.id AND body_digest IS NULL)"
        )
    ]
    if bodies:
        update = "UPDATE attempts SET body_digest = :digest WHERE callout_id = :id AND body_digest IS NULL"
        op.get_bind().execute(sa.text(update), bodies)


def _reasons_without_a_code() -> None:
    op.execute(
        "UPDATE callouts SET"
        " reason = CASE state WHEN 'held' THEN 'no_closer' WHEN 'cancelled' THEN 'by_operator'"
        "  ELSE 'error' END,"
        " reason_detail = CASE state WHEN 'cancelled' THEN 'an earlier release: ' ELSE '' END"
        "  || reason_detail"
        " WHERE state <> 'delivered' AND reason = 'other'"
    )


def _days_that_were_never_counted() -> None:
    """0.1 pruned callouts without counting them. Each such day becomes a frozen one whose totals are null."""
    uncounted = _rows("SELECT CAST(value AS text) FROM checkpoints WHERE name = 'pruned_uncounted'")
    if not uncounted:
        return
    op.execute("DELETE FROM checkpoints WHERE name = 'pruned_uncounted'")
    until = datetime.fromisoformat(json.loads(uncounted[0][0]))
    forget = "UPDATE report_days SET is_frozen = TRUE, totals = 'null' WHERE NOT is_frozen AND since < :until"
    op.execute(sa.text(forget).bindparams(until=_stored(until)))

    stored = _rows("SELECT day, zone FROM report_days ORDER BY day")
    zone, has_row = ZoneInfo(stored[0].zone if stored else "UTC"), {row.day for row in stored}
    [(first_start,)] = _rows("SELECT first_started_at FROM gate")
    day = datetime.fromtimestamp(_seconds(first_start or _stored(until)), zone).date()

    def start_of(day: date) -> datetime:
        return datetime.combine(day, time(), zone)

    insert = sa.text(
        "INSERT INTO report_days (day, zone, since, until, is_compared, is_frozen, totals)"
        " VALUES (:day, :zone, :since, :until, FALSE, TRUE, 'null')"
    )
    while start_of(day) < until:
        following = day + timedelta(days=1)
        if str(day) not in has_row:
            hours = {"since": _stored(start_of(day)), "until": _stored(start_of(following))}
            op.get_bind().execute(insert, {"day": str(day), "zone": zone.key, **hours})
        day = following


def _jobs_in_order_of_due_time() -> None:
    op.drop_index("jobs_ready", "jobs")
    _partial_index("jobs_ready", "jobs", ["lane", "due_since", "id"], "(due_at IS NULL AND claim IS NULL)")


def _attempts_as_the_record() -> None:
    op.add_column("attempts", sa.Column("evidence", sa.Text, nullable=False, server_default="reply"))
    op.execute(
        "UPDATE attempts SET outcome = 'success'"
        " WHERE outcome = 'unknown' AND error = 'it succeeded, but by then it had been sent again'"
    )
    # A callout belonged to the closure of its first request that the API may have received.
    first = (
        "(SELECT fact FROM attempts WHERE callout_id = callouts.id"
        " AND coalesce(outcome, 'unknown') IN ('success', 'unknown') ORDER BY number LIMIT 1)"
    )
    op.execute(f"UPDATE callouts SET fact = {first} WHERE {first} <> coalesce(fact, -1)")
    op.drop_column("attempts", "fact")


def _forced_resends() -> None:
    """While its forced resend is under way, a callout now keeps its time of delivery and its agent."""

    def of_last_success(column: str) -> str:
        own = "callout_id = callouts.id AND outcome = 'success'"
        return f"(SELECT {column} FROM attempts WHERE {own} ORDER BY number DESC LIMIT 1)"

    op.add_column("callouts", sa.Column("resend_agent_id", sa.Text))
    under_way = "(forced > 0) AND state <> 'delivered'"
    op.execute(
        f"UPDATE callouts SET delivered_at = coalesce(delivered_before, {of_last_success('started_at')})"
        f" WHERE {under_way}"
    )
    op.execute(
        f"UPDATE callouts SET resend_agent_id = agent_id, agent_id = {of_last_success('agent_id')},"
        f" agent_source = {of_last_success('agent_source')}"
        f" WHERE {under_way} AND {of_last_success('agent_id')} <> agent_id"
    )
    op.drop_column("callouts", "delivered_before")
    op.execute(
        f"UPDATE callouts SET key_version = {of_last_success('key_version')}"
        f" WHERE (forced > 0) AND key_version < {of_last_success('key_version')}"
    )
    _partial_index("callouts_key_renewed", "callouts", ["closed_at"], "(key_version > 0)")


def _callouts_for_receipts() -> None:
    """Give a callout to each closure that only its receipt showed as sent, unless its day is frozen."""
    receipts = _rows(
        "SELECT case_id, at FROM facts AS receipt WHERE kind = 'receipt'"
        " AND NOT EXISTS (SELECT 1 FROM gate WHERE receipt.at < pruned_before)"
        " AND NOT EXISTS (SELECT 1 FROM report_days WHERE is_frozen AND since <= at AND at < until)"
        " ORDER BY at, case_id"
    )
    if not receipts:
        return
    [(org_id,)] = _rows("SELECT (SELECT CAST(value AS text) FROM checkpoints WHERE name = 'org')")
    org_id, agent_field = json.loads(org_id or "null"), _setting("agent_field")
    for start in range(0, len(receipts), BATCH):
        batch = receipts[start : start + BATCH]
        case_ids = sorted({receipt.case_id for receipt in batch})
        facts, callouts = (
            _by_case("SELECT * FROM facts", case_ids),
            _by_case("SELECT * FROM callouts", case_ids),
        )
        events = _by_case("SELECT case_id, case_number FROM events", case_ids)
        rows = []
        for case_id, at in batch:
            own = _facts_of_closure(facts[case_id], at)
            has_callout = any(each.fact in {fact.number for fact in own} for each in callouts[case_id])
            if has_callout or not own or any(fact.kind == "selftest" for fact in facts[case_id]):
                continue
            numbers = (each.case_number for each in [*callouts[case_id], *events[case_id]])
            key = sha256(f"{org_id}/{case_id}/{int(_seconds(at))}".encode()).hexdigest()[:32]
            rows.append(
                {"case_id": case_id, "at": at, "number": next(filter(None, numbers), None), "key": key}
                | _agent(own, agent_field)
            )
        if rows:
            insert = (
                "INSERT INTO callouts (case_id, closed_at, case_number, agent_id, agent_source, fact, source,"
                " state, reason, idempotency_key, created_at) VALUES (:case_id, :at, :number, :agent_id,"
                " :agent_source, :fact, 'reconcile', 'cancelled', 'already_sent', :key, :at)"
            )
            op.get_bind().execute(sa.text(insert), rows)


def _facts_of_closure(facts: Sequence[Any], receipt_at: Any) -> list[Any]:
    """Those with the receipt's time, and a row of history that may be a little off."""

    def distance(fact: Any) -> float:
        return abs(_seconds(fact.at) - _seconds(receipt_at))

    dated = [fact for fact in facts if fact.kind == "closed" and distance(fact) == 0]
    undated = sorted((fact for fact in facts if fact.kind in ("moved", "seen_closed")), key=distance)
    return dated + [fact for fact in undated[:1] if distance(fact) <= (5 if dated else 600)]


def _agent(facts: Sequence[Any], agent_field: str | None) -> dict[str, Any]:
    if agent_field:
        named = [(fact.credited, "agent_field", fact.number) for fact in facts if fact.credited]
    else:
        closers = [fact for fact in facts if fact.user_id and fact.basis in _BASES]
        closers.sort(key=lambda fact: (not fact.closes, _BASES.index(fact.basis)))
        named = [(fact.user_id, fact.basis, fact.number) for fact in closers]
    agent_id, source, number = named[0] if named else (None, None, facts[0].number)
    return {"agent_id": agent_id, "agent_source": source, "fact": number}


def _deliveries_by_receipt() -> None:
    """A callout that was cancelled because of its receipt is delivered, with an attempt that says so."""
    by_receipt = "state = 'cancelled' AND reason = 'already_sent'"
    [(count,)] = _rows(f"SELECT count(*) FROM callouts WHERE {by_receipt}")
    if not count:
        return
    op.execute(
        "INSERT INTO attempts"
        " (callout_id, number, started_at, outcome, evidence, agent_id, agent_source, key_version)"
        " SELECT id, 1 + coalesce((SELECT max(number) FROM attempts WHERE callout_id = callouts.id), 0),"
        f" closed_at, 'success', 'receipt', agent_id, agent_source, key_version"
        f" FROM callouts WHERE {by_receipt}"
    )
    op.execute(
        "UPDATE callouts SET state = 'delivered', reason = NULL, reason_detail = NULL,"
        f" delivered_at = closed_at, announcement = NULL, fields = NULL, fields_for = NULL"
        f" WHERE {by_receipt}"
    )
    # The number of delivered callouts is the counter `delivered` less this one.
    add = (
        "INSERT INTO counters (minute, name, value) VALUES (:epoch, 'undelivered', :count)"
        " ON CONFLICT (minute, name) DO UPDATE SET value = counters.value + excluded.value"
    )
    op.get_bind().execute(sa.text(add), {"epoch": _stored(EPOCH), "count": -count})


def _audits() -> None:
    op.create_table(
        "uploads",
        sa.Column("token", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.add_column("report_days", sa.Column("checked_at", INSTANT))
    op.add_column("report_days", sa.Column("found", sa.Integer, nullable=False, server_default="0"))


def _keys_in_their_own_table() -> None:
    op.create_table(
        "waiting_keys",
        sa.Column("case_id", sa.Text, primary_key=True),
        sa.Column("callout_id", sa.BigInteger, nullable=False),
        sa.Column("secret_key", sa.Text),
        sa.Column("unread_reply", sa.Text),
        sa.Column("due_at", INSTANT),
        sa.Column("refusals", sa.Integer, nullable=False, server_default="0"),
        sa.Column("error_code", sa.Text),
        sa.Column("dismissed", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("checked_gap", INSTANT),
    )
    op.create_index("waiting_keys_due", "waiting_keys", ["refusals", "due_at"])

    unwritten, unread = "(writeback IN ('pending', 'failed'))", "(unread_reply IS NOT NULL)"
    op.execute(f"UPDATE callouts SET writeback = 'pending' WHERE {unread} AND writeback IS NULL")
    op.execute(f"UPDATE callouts SET no_key = 'not_given' WHERE {unread} AND secret_key IS NULL")
    # Only the key of a Case's latest closure was ever to be written.
    has_later = (
        "EXISTS (SELECT 1 FROM callouts AS other WHERE other.case_id = callouts.case_id"
        " AND other.writeback IS NOT NULL"
        " AND (other.closed_at, other.id) > (callouts.closed_at, callouts.id))"
    )
    op.execute(
        "UPDATE callouts SET writeback = 'skipped', writeback_error = NULL,"
        f" no_key = coalesce(no_key, 'later_closure') WHERE {unwritten} AND {has_later}"
    )
    op.execute(
        "INSERT INTO waiting_keys"
        " (case_id, callout_id, secret_key, unread_reply, due_at, refusals, error_code, dismissed)"
        " SELECT case_id, id, secret_key, unread_reply,"
        f" CASE WHEN {unwritten} THEN coalesce(delivered_at, created_at) END,"
        " CASE writeback WHEN 'failed' THEN 3 ELSE 0 END, CASE writeback WHEN 'failed' THEN '' END,"
        f" key_dismissed FROM callouts WHERE ({unwritten} OR {unread}) AND NOT {has_later}"
    )
    # PostgreSQL keeps a dropped column's values in each row, so the secrets are erased first.
    op.execute(
        f"UPDATE callouts SET secret_key = NULL, unread_reply = NULL WHERE secret_key IS NOT NULL OR {unread}"
    )
    op.drop_index("callouts_reply_unread", "callouts")
    for column in ("secret_key", "unread_reply", "key_dismissed"):
        op.drop_column("callouts", column)
    op.execute("DELETE FROM checkpoints WHERE name = 'keys_retried'")
    op.execute("UPDATE periodic_jobs SET cursor = NULL WHERE name IN ('writeback', 'recover_keys')")


def _mirrored_agents() -> None:
    """An empty `mirrored_state` meant that the record lacked the callout's agent."""
    op.drop_index("callouts_mirror_behind", "callouts")
    op.add_column("callouts", sa.Column("mirrored_agent_id", sa.Text))
    op.execute("UPDATE callouts SET mirrored_agent_id = agent_id WHERE mirrored_state <> ''")
    op.execute("UPDATE callouts SET mirrored_state = state, mirrored_count = -1 WHERE mirrored_state = ''")
    _partial_index(
        "callouts_mirror_behind",
        "callouts",
        ["id"],
        "(mirrored_state <> state OR mirrored_count <> failures + forced"
        " OR (mirrored_state IS NOT NULL AND coalesce(mirrored_agent_id, '') <> coalesce(agent_id, ''))"
        " OR (mirrored_state IS NULL AND (state IN ('held', 'failed') OR failures >= 3)))",
    )


def _rows_and_dates() -> None:
    """Restate the facts for the new rule of closures, so that each callout keeps its closure."""
    op.execute(
        "UPDATE facts SET kind = 'closing_row', earliest = NULL"
        " WHERE kind = 'moved' AND basis = 'case_history'"
    )
    # A callout that was held for lack of a date now waits for an operator to name its agent.
    undated = "(state <> 'delivered') AND reason = 'undated'"
    op.execute(
        "UPDATE facts SET user_id = NULL, basis = NULL, credited = NULL"
        f" WHERE (case_id, number) IN (SELECT case_id, fact FROM callouts WHERE {undated})"
    )
    op.execute(
        f"UPDATE callouts SET reason = 'no_closer', agent_id = NULL, agent_source = NULL WHERE {undated}"
    )
    # A sighting said that the Case was closed at its time or at any time before. It stays, as a move with no
    # earliest time, only where something was decided by it.
    keep = (
        "UPDATE facts SET kind = 'moved', earliest = :epoch WHERE kind = 'seen_closed' AND ("
        " EXISTS (SELECT 1 FROM callouts WHERE case_id = facts.case_id AND fact = facts.number) OR"
        " EXISTS (SELECT 1 FROM facts AS note"
        "  WHERE note.case_id = facts.case_id AND note.kind = 'left_out' AND note.at = facts.at))"
    )
    op.get_bind().execute(sa.text(keep), {"epoch": _stored(EPOCH)})
    op.execute("DELETE FROM facts WHERE kind = 'seen_closed'")
    # A date takes a row that is over 2 s away only with this note. Without it, the row would be sent again.
    op.execute(
        "INSERT INTO facts (case_id, number, kind, at)"
        " SELECT case_id, (SELECT max(number) FROM facts WHERE case_id = dates.case_id)"
        "  + row_number() OVER (PARTITION BY case_id ORDER BY at), 'history_read', at"
        " FROM (SELECT DISTINCT case_id, at FROM facts WHERE kind IN ('closed', 'moved')"
        "  AND case_id IN (SELECT case_id FROM facts WHERE kind IN ('closing_row', 'closed_to_closed'))"
        "  AND case_id IN (SELECT case_id FROM facts WHERE source IN ('lookup', 'reconcile'))) AS dates"
        " WHERE NOT EXISTS (SELECT 1 FROM facts"
        "  WHERE case_id = dates.case_id AND kind = 'history_read' AND at = dates.at)"
    )


def _callouts_of_backfills() -> None:
    """A callout belongs to the last backfill of its dates that had started when it was created."""
    op.add_column("callouts", sa.Column("backfill_id", sa.BigInteger))
    assign = sa.text(
        "UPDATE callouts SET backfill_id = :id"
        " WHERE source = 'backfill' AND closed_at >= :since AND closed_at < :until"
        " AND (backfill_id IS NULL OR created_at >= :started)"
    )
    for chain_id, started, arguments in _rows(
        "SELECT id, created_at, arguments FROM chains JOIN links ON chain_id = id"
        " WHERE name = 'caserelay.backfill' ORDER BY id"
    ):
        since, until = (datetime.fromisoformat(json.loads(arguments)[name]) for name in ("since", "until"))
        dates = {"since": _stored(since.replace(microsecond=0)), "until": _stored(until)}
        op.get_bind().execute(assign, {"id": chain_id, "started": started, **dates})
    _partial_index("callouts_backfill", "callouts", ["backfill_id", "state"], "backfill_id IS NOT NULL")


def _setting(name: str) -> Any:
    """As the workers last stored it. 0.1 stored none, so then it is this process's."""
    [(stored,)] = _rows("SELECT shared_settings FROM gate")
    return json.loads(stored).get(name, getattr(context.config.attributes.get("settings"), name, None))


def _stored(moment: datetime) -> datetime | int:
    """SQLite stores a time as microseconds."""
    return round(moment.timestamp() * 1e6) if op.get_bind().dialect.name == "sqlite" else moment


def _rows(query: str) -> Sequence[Any]:
    return op.get_bind().execute(sa.text(query)).all()


def _by_case(query: str, case_ids: Sequence[str]) -> dict[str, list[Any]]:
    of_cases = sa.text(f"{query} WHERE case_id IN :ids").bindparams(sa.bindparam("ids", expanding=True))
    found = defaultdict(list)
    for row in op.get_bind().execute(of_cases, {"ids": case_ids}):
        found[row.case_id].append(row)
    return found


def _seconds(moment: datetime | int) -> float:
    """SQLite stores a time as microseconds."""
    return moment / 1e6 if isinstance(moment, int) else moment.timestamp()


def _partial_index(name: str, table: str, columns: list[str], condition: str) -> None:
    where = sa.text(condition)
    op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)
