"""Fills an empty, migrated database with a long history and a backlog, in SQL alone."""

from datetime import timedelta

from sqlalchemy import text

from app.callouts import counters
from app.callouts.records import SEND_JOB
from app.core.times import EPOCH
from app.db import Database, Tx, checkpoints, postgresql_session
from app.db.types import microseconds
from app.queue.lanes import Lane
from app.reports.totals import KeepTotals
from app.service import Service
from app.workforce.replies import Outcome
from tests.support.events import ORG

AGENTS = 200
# Both are inside the defaults: nothing is due for pruning, and nothing that waits is overdue.
HISTORY, BACKLOG = timedelta(days=80), timedelta(hours=12)


def case_id(number: int) -> str:
    """The Case of the callout with this id. Its Case number is the same number."""
    return f"500{number:012}AAA"


def agent_id(number: int, agents: int = AGENTS) -> str:
    return f"005{number % agents:012}AAA"


def seed(db: Database, finished: int, waiting: int, agents: int = AGENTS) -> None:
    """Of each 1,000 finished callouts two are failed, one is held and one has a key that was refused."""
    # One statement for millions of rows takes longer than the service ever waits for an answer.
    postgresql_session.SLOW_ANSWER = 3600
    with db.write() as tx:
        _callouts(tx, agents, 0, finished, HISTORY, BACKLOG, _FINISHED)
        _callouts(tx, agents, finished, waiting, BACKLOG, timedelta(), {"state": "'pending'"})
        for statement in (_FACTS, _ATTEMPTS, _KEYS, _EVENTS, _JOBS):
            tx.execute(text(statement))
        delivered = tx.scalar(text("SELECT count(*) FROM callouts WHERE state = 'delivered'"))
    with db.write() as tx:
        _counters(tx, delivered)
        checkpoints.put(tx, checkpoints.Name.ORG, ORG)
    vacuum(db)


def vacuum(db: Database) -> None:
    """As autovacuum would have done while the rows came in."""
    if db.dialect == "postgresql":
        with db.read() as tx:
            tx.execute(text("VACUUM ANALYZE"))


_FAILED, _HELD, _REFUSED = "n % 500 = 7", "n % 1000 = 13", "n % 1000 = 21"
_OWED = f"{_FAILED} OR {_HELD}"
_FINISHED = {
    "state": f"CASE WHEN {_FAILED} THEN 'failed' WHEN {_HELD} THEN 'held' ELSE 'delivered' END",
    "reason": f"CASE WHEN {_FAILED} THEN 'error' WHEN {_HELD} THEN 'no_closer' END",
    "reason_detail": f"CASE WHEN {_FAILED} THEN 'HTTP 422: no roster has ' || agent END",
    "agent_id": f"CASE WHEN NOT {_HELD} THEN agent END",
    "agent_source": f"CASE WHEN NOT {_HELD} THEN 'closed_by' END",
    "delivered_at": f"CASE WHEN NOT ({_OWED}) THEN moment END",
    "writeback": f"CASE WHEN {_REFUSED} THEN 'failed' WHEN NOT ({_OWED}) THEN 'written' END",
    "writeback_error": f"CASE WHEN {_REFUSED} THEN 'FIELD_CUSTOM_VALIDATION_EXCEPTION' END",
    "written_at": f"CASE WHEN NOT ({_OWED} OR {_REFUSED}) THEN moment END",
}
_ATTEMPTS = """
    INSERT INTO attempts (callout_id, number, started_at, duration_ms, outcome, status_code, error)
    SELECT id, 1, created_at, 80 + id % 120, CASE state WHEN 'failed' THEN 'rejected' ELSE 'success' END,
           CASE state WHEN 'failed' THEN 422 ELSE 200 END, reason_detail
    FROM callouts WHERE state IN ('delivered', 'failed')"""
_KEYS = """
    INSERT INTO waiting_keys (case_id, callout_id, secret_key, due_at, refusals, error_code)
    SELECT case_id, id, '"seeded-key"', delivered_at, 4, writeback_error
    FROM callouts WHERE writeback = 'failed'"""
_FACTS = """
    INSERT INTO facts (case_id, number, kind, at, source, user_id, basis, closes, status, merged, seen_at)
    SELECT case_id, 1, 'closed', closed_at, source, agent_id, agent_source, true, 'closed', false, closed_at
    FROM callouts"""
_EVENTS = """
    INSERT INTO events
        (received_at, source, case_id, case_number, status, closed_at, agent_id, verdict, reason)
    SELECT created_at, source, case_id, case_number, 'Closed', closed_at, agent_id, 'closure', 'new_closure'
    FROM callouts"""
_JOBS = f"""
    INSERT INTO jobs (name, ref, lane, due_since)
    SELECT '{SEND_JOB}', id, {Lane.LIVE}, created_at FROM callouts WHERE state = 'pending' ORDER BY id"""


def _callouts(
    tx: Tx, agents: int, after: int, count: int, oldest: timedelta, newest: timedelta, own: dict[str, str]
) -> None:
    if not count:
        return
    first, last = after + 1, after + count
    start, step = microseconds(tx.now - oldest), (oldest - newest) // count // timedelta(microseconds=1)
    moment = f"({start} + (n - {first}) * {step}) / 1000000"
    if tx.dialect == "sqlite":
        numbers = f"WITH RECURSIVE s(n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM s WHERE n < {last})"
        digits, moment = "printf('%012d', {})", f"{moment} * 1000000"
    else:
        numbers = f"WITH s(n) AS (SELECT generate_series(CAST({first} AS bigint), {last}))"
        digits, moment = "lpad(CAST({} AS text), 12, '0')", f"to_timestamp({moment})"
    columns = {
        "case_id": "'500' || digits || 'AAA'",
        "case_number": "substr(digits, 5)",
        "closed_at": "moment",
        "created_at": "moment",
        "fact": "1",
        "agent_id": "agent",
        "agent_source": "'closed_by'",
        "source": "'outbound_message'",
        "idempotency_key": "'00000000000000000000' || digits",
        **own,
    }
    agent = f"'005' || {digits.format(f'n % {agents}')} || 'AAA'"
    rows = f"{numbers} SELECT n, {digits.format('n')} AS digits, {agent} AS agent, {moment} AS moment FROM s"
    values = ", ".join(columns.values())
    tx.execute(text(f"INSERT INTO callouts ({', '.join(columns)}) SELECT {values} FROM ({rows}) AS seeded"))


def _counters(tx: Tx, delivered: int) -> None:
    """A full day of minutes with every name in each, and the rest folded as retention leaves it."""
    minutes = 24 * 60
    each = min(200, delivered // minutes)
    others = dict.fromkeys((*Outcome, *counters.BUCKET_NAMES), each // 50)
    busy = others | {counters.DELIVERED: each, Outcome.SUCCESS: each, counters.DURATION_MS: each * 140}
    for ago in range(minutes):
        counters.add(tx, busy | {"within_250": each}, tx.now - timedelta(minutes=ago))
    rest = delivered - each * minutes
    counters.add(tx, dict.fromkeys((counters.DELIVERED, Outcome.SUCCESS, "within_250"), rest), EPOCH)


def count_days(service: Service) -> None:
    """As a worker would have done by now."""
    job = KeepTotals(service.db, service.settings, 0)
    cursor = job.run(None)
    while cursor:
        cursor = job.run(cursor)
