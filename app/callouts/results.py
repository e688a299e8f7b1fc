"""Records what came of attempts: on the attempt, on the callout, in the breaker and in the counters."""

from collections.abc import Collection
from datetime import timedelta
from functools import cache
from typing import Any

from sqlalchemy import (
    Boolean,
    Executable,
    bindparam,
    case,
    delete,
    func,
    literal,
    literal_column,
    select,
    update,
)

from app.callouts import counters, outage, waiting_keys
from app.callouts.records import QUEUED, SEND_JOB, State, Writeback, dequeue, erase_values, set_all, withdraw
from app.callouts.retries import MAX_UNKNOWN, RetryPolicy
from app.callouts.send import Dispatch
from app.core.reasons import NoKey, Stopped
from app.core.sealing import Sealer
from app.core.wording import in_words
from app.db import Tx, among
from app.db.bulk import given
from app.db.schema import attempts, callouts
from app.logs import log
from app.queue import store
from app.queue.kind import Finished
from app.queue.store import NewJob
from app.workforce import breaker
from app.workforce.replies import Fault, Outcome, Reply

WORKER_LOST = "the worker was lost before it recorded a reply"
TOO_LATE = "it succeeded, but by then it had been sent again"

FinishedAttempt = Finished[Dispatch, Reply]

_STATES = select(
    *callouts.c[
        "id", "case_id", "closed_at", "state", "failures", "trying_since", "unknowns", "reason_detail"
    ]
).where(among(callouts.c.id, "ids"))
# In SQLite's RETURNING, SQLAlchemy leaves out the tables' names, and the index is used only with the CAST.
_SHARES_ITS_CASE = literal_column(
    "EXISTS (SELECT 1 FROM callouts AS other"
    " WHERE other.case_id = CAST(callouts.case_id AS text) AND other.id <> callouts.id)",
    Boolean,
)


def record(tx: Tx, finished: list[FinishedAttempt], held: set[int], policy: RetryPolicy) -> None:
    on_time = [attempt for attempt in finished if attempt.claim.token in held]
    late = [attempt for attempt in finished if attempt.claim.token not in held]

    replies = [(send.started_at, reply) for _, send, reply in on_time]
    breaker.observe(tx, replies, policy.settings.workforce_timeout)

    tx.update(attempts, [_completed(send, reply) for _, send, reply in on_time])
    for _, send, reply in late:
        _complete_late(tx, send, reply)

    successes = [attempt for attempt in finished if attempt.result.outcome is Outcome.SUCCESS]
    if successes:
        # First, since the callouts that this delivers may be all that the outage has left waiting.
        outage.note_success(tx, policy.settings.alert_after)
    delivered = _deliver(tx, successes, policy.settings.sealer) if successes else set()
    # A late success may find its callout queued again.
    store.drop(tx, SEND_JOB, delivered & {attempt.claim.ref for attempt in late})
    _retry_or_fail(tx, [a for a in on_time if a.result.outcome is not Outcome.SUCCESS], policy)

    counts = counters.of_replies(attempt.result for attempt in on_time)
    counters.add(tx, {**counts, counters.DELIVERED: len(delivered)})


def record_lost(tx: Tx, callout_ids: list[int], policy: RetryPolicy) -> None:
    """The request may or may not have left. The job is due at once, and the breaker learns nothing."""
    out = among(attempts.c.callout_id, callout_ids), attempts.c.outcome.is_(None)
    tx.execute(update(attempts).where(*out).values(outcome=Outcome.UNKNOWN, error=WORKER_LOST))
    set_all(tx, callout_ids, unknowns=callouts.c.unknowns + 1)
    queued = _still_queued(tx, callout_ids)
    set_all(
        tx,
        queued,
        state=State.RETRYING,
        reason=Stopped.ERROR,
        reason_detail=WORKER_LOST,
        failures=callouts.c.failures + 1,
        trying_since=func.coalesce(
            callouts.c.trying_since, bindparam("now", tx.now, callouts.c.trying_since.type)
        ),
    )
    fail_if_spent(tx, queued)
    policy.put_off_unsure(tx, queued)
    if queued:
        outage.note_failures(
            tx, [outage.Failure(Reply(Outcome.UNKNOWN, WORKER_LOST, fault=Fault.WORKER_LOST), tx.now, tx.now)]
        )
    counters.add(tx, {Outcome.UNKNOWN: len(callout_ids)})


def fail_if_spent(tx: Tx, callout_ids: Collection[int]) -> None:
    """Take queued callouts, and fail those that have no unknown attempt left (G10)."""
    for callout in tx.execute(_STATES, ids=callout_ids).all() if callout_ids else ():
        if callout.unknowns >= MAX_UNKNOWN:
            withdraw(tx, [callout.id], State.FAILED, Stopped.BUDGET_SPENT, callout.reason_detail)
            error = in_words(Stopped.BUDGET_SPENT, callout.reason_detail)
            log.error("callout.failed", callout=callout.id, case_id=callout.case_id, error=error)


def record_unused(tx: Tx, callout_ids: list[int]) -> None:
    """These were claimed ahead and never sent, so their attempts never happened."""
    tx.execute(
        delete(attempts).where(among(attempts.c.callout_id, callout_ids), attempts.c.outcome.is_(None))
    )
    _still_queued(tx, callout_ids)


def _still_queued(tx: Tx, callout_ids: list[int]) -> set[int]:
    """Drops the job of a callout that a late success, a gap or a cancelled backfill has ended meanwhile."""
    queued = {row.id for row in tx.execute(_STATES, ids=callout_ids).all() if row.state in QUEUED}
    dequeue(tx, set(callout_ids) - queued)
    return queued


def _completed(send: Dispatch, reply: Reply) -> dict[str, Any]:
    return {
        # A failed attempt keeps our own time, from which its retry is timed.
        "started_at": send.org_time if reply.outcome is Outcome.SUCCESS else send.started_at,
        "callout_id": send.callout_id,
        "number": send.number,
        "outcome": reply.outcome,
        "duration_ms": reply.duration_ms,
        "status_code": reply.status_code,
        "error": reply.error,
        "response": reply.response,
    }


def _complete_late(tx: Tx, send: Dispatch, reply: Reply) -> None:
    own = select(attempts.c.outcome).where(attempts.c.callout_id == send.callout_id)
    # A lost attempt is `unknown`. Any other outcome was stored by a commit that we took for failed.
    if tx.scalar(own.where(attempts.c.number == send.number)) != Outcome.UNKNOWN:
        return
    row = _completed(send, reply)
    if reply.outcome is Outcome.SUCCESS and tx.execute(own.where(attempts.c.number > send.number)).first():
        row["error"] = TOO_LATE
    tx.update(attempts, [row])


def _deliver(tx: Tx, successes: list[FinishedAttempt], sealer: Sealer) -> set[int]:
    # Of two successes for one callout, the first counts.
    first = {(send.callout_id, send.forced): (send, reply) for _, send, reply in reversed(successes)}
    rows = [
        {
            "id": send.callout_id,
            "case_id": send.case_id,
            "forced": send.forced,
            "delivered_at": send.org_time + timedelta(milliseconds=reply.duration_ms),
            "agent_id": send.agent_id,
            "agent_source": send.agent_source,
            "no_key": None if reply.secret_key else NoKey.NOT_GIVEN,
            "writeback": Writeback.PENDING if _has_write_back(tx, reply) else None,
        }
        for send, reply in first.values()
    ]
    stored = tx.execute(_delivery(tuple(rows[0]), tx.dialect), rows=rows).all()
    delivered = [first[ref, forced] for ref, forced, _ in stored]
    closed_again = {first[ref, forced][0].case_id for ref, forced, shares in stored if shares}
    keys = [
        {
            "case_id": send.case_id,
            "callout_id": send.callout_id,
            "secret_key": reply.secret_key and sealer.seal(reply.secret_key),
            "unread_reply": reply.unread and sealer.seal(reply.unread),
        }
        for send, reply in delivered
        if _has_write_back(tx, reply)
    ]
    waiting_keys.offer(tx, keys, closed_again)
    return {send.callout_id for send, _ in delivered}


def _has_write_back(tx: Tx, reply: Reply) -> bool:
    """Without a key there is still a receipt to write, if there is an org to write it to."""
    return bool(reply.secret_key or reply.unread or tx.shared.org_connected)


@cache
def _delivery(names: tuple[str, ...], dialect: str) -> Executable:
    sent = given(callouts, names, dialect)
    # A forced resend that brings no key leaves the first key, if that is still waiting.
    has_first_key = callouts.c.no_key.is_(None) & callouts.c.writeback.in_(
        [literal(Writeback.PENDING.value), literal(Writeback.FAILED.value)]
    )
    return (
        update(callouts)
        # A database that has failed over to an older copy may have given the id to another Case's callout.
        .where(callouts.c.id == sent.c.id, callouts.c.case_id == sent.c.case_id)
        # The first success counts, and one from before a forced resend does not stand in for that resend.
        .where(callouts.c.forced == sent.c.forced)
        # Through `coalesce`, so that no planner takes the index of undelivered callouts for that of ids.
        .where(func.coalesce(callouts.c.state, "") != State.DELIVERED)
        .values(
            state=State.DELIVERED,
            reason=None,
            reason_detail=None,
            fields=None,
            fields_for=None,
            delivered_at=sent.c.delivered_at,
            agent_id=sent.c.agent_id,
            agent_source=sent.c.agent_source,
            resend_agent_id=None,
            no_key=case((has_first_key, None), else_=sent.c.no_key),
            writeback=func.coalesce(sent.c.writeback, callouts.c.writeback),
            writeback_error=None,
        )
        .returning(callouts.c.id, callouts.c.forced, _SHARES_ITS_CASE)
    )


def _retry_or_fail(tx: Tx, failures: list[FinishedAttempt], policy: RetryPolicy) -> None:
    if not failures:
        return
    stored = {
        row.id: row for row in tx.execute(_STATES, ids=[attempt.claim.ref for attempt in failures]).all()
    }
    rows, retries, retried = [], [], []
    for claim, send, reply in failures:
        callout = stored.get(send.callout_id)
        if callout is None or callout.state == State.DELIVERED:
            continue
        unknowns = callout.unknowns + (reply.outcome is Outcome.UNKNOWN)
        if callout.state not in QUEUED:
            # Its backfill was cancelled while the request was out. It may be resent.
            set_all(tx, [callout.id], unknowns=unknowns)
            erase_values(tx, [callout.id])
            continue
        since = min(tx.now, callout.trying_since or send.started_at)
        state, reason = State.FAILED, Stopped.ERROR
        if unknowns >= MAX_UNKNOWN:
            reason = Stopped.BUDGET_SPENT
        elif reply.outcome is not Outcome.REJECTED and not policy.gives_up(tx, callout, since):
            state, not_before = State.RETRYING, tx.now + timedelta(seconds=reply.wait(tx.now))
            due_at = max(not_before, tx.now + policy.delay(claim.tries))
            retries.append(NewJob(SEND_JOB, claim.lane, callout.id, due_at, claim.tries + 1, not_before))
            retried.append(outage.Failure(reply, send.started_at, since))
        if state is State.FAILED:
            log.error(
                "callout.failed",
                callout=callout.id,
                case_id=send.case_id,
                error=in_words(reason, reply.error),
            )
        rows.append(
            {
                "id": callout.id,
                "state": state,
                "reason": reason,
                "reason_detail": reply.error,
                "failures": callout.failures + 1,
                "trying_since": since,
                "unknowns": unknowns,
            }
        )
    tx.update(callouts, rows)
    store.enqueue(tx, retries)
    outage.note_failures(tx, retried)
