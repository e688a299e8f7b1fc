"""Writes each Case the key of its latest delivered closure, and that closure's receipt (G7).

A key is erased here only once Salesforce has it or a later closure's, or its Case is deleted. A refused key
is tried at the next run, and then once an hour, whatever the error. The weak point: a call that timed out may
still land after a later one. Runs are an interval apart, which makes that unlikely.
"""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, func, select

from app.callouts import counters
from app.callouts.records import Writeback, set_all
from app.core.reasons import NoKey
from app.db import Database, Row, Tx, among, checkpoints, clock
from app.db.checkpoints import Name
from app.db.schema import KEY_UNWRITTEN, callouts
from app.logs import log
from app.queue.periodic import PeriodicJob, Rest
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH
from app.salesforce.sync import receipts
from app.salesforce.sync.halving import Halving, Results, TooManyFailures
from app.salesforce.sync.key_writer import Key, KeyWriter
from app.trigger.facts import SAME_SAVE
from app.trigger.policy import CLOCK_SKEW

# Keeps a step short while the org takes only a few Cases a call.
CALLS_PER_STEP = 10
RETRY_REFUSED_EVERY = timedelta(hours=1)
PUT_OFF = "the org refused so many saves that the other keys were put off"

_KEYED = select(
    *callouts.c["id", "case_id", "closed_at", "created_at", "delivered_at", "forced"],
    *callouts.c["secret_key", "writeback", "writeback_error", "written_at"],
).where(among(callouts.c.case_id, "case_ids"), callouts.c.writeback.is_not(None))


class WriteKeys(PeriodicJob):
    name = "writeback"

    def __init__(self, db: Database, cases: Cases, interval: float) -> None:
        self.db, self.cases, self.org, self.interval = db, cases, cases.org, interval
        self._reconcile_interval = timedelta(seconds=self.org.settings.reconcile_interval)
        self._writer = KeyWriter(cases)
        self._halving = Halving(self.org, self._write)
        # The callout id after which the next run begins.
        self._resume_after = 0

    def run(self, cursor: int | None) -> int | Rest | None:
        size = min(BATCH, CALLS_PER_STEP * self.org.save_size)
        after, self._resume_after = cursor or self._resume_after, 0
        with self.db.read() as tx:
            states = _states_to_write(tx)
            waiting = select(callouts.c.id, callouts.c.case_id).where(
                KEY_UNWRITTEN,
                callouts.c.writeback.in_(states),
                ~callouts.c.key_dismissed,
                callouts.c.id > after,
            )
            rows = tx.execute(waiting.order_by(callouts.c.id).limit(size)).all()
        # Keys that arrive after a short chunk wait for the next run, rather than going out a few to a call.
        following: int | Rest | None = rows[-1].id if len(rows) == size else None
        try:
            error = self._write_cases({row.case_id for row in rows}, states) if rows else None
            if error and following is None:
                following = Rest(self.interval, str(error))
            elif after and cursor is None and following is None:
                # This run began past keys that still wait, so it does not end their error.
                following = Rest(self.interval, PUT_OFF)
        except TooManyFailures:
            # The next run begins past this chunk, so that a chunk of bad Cases holds up no other.
            self._resume_after = rows[-1].id if following else 0
            seconds = max(self.interval, self._reconcile_interval.total_seconds())
            log.warning("writeback.put_off", seconds=seconds)
            following = Rest(seconds, PUT_OFF)
        has_reached_end = not (isinstance(following, int) or self._resume_after)
        if Writeback.FAILED in states and has_reached_end:
            with self.db.write() as tx:
                checkpoints.put(tx, Name.KEYS_RETRIED, True)
        return following

    def _write_cases(self, case_ids: set[str], states: list[Writeback]) -> OrgError | None:
        """Returns an error if the org refused keys and took none, which is no progress."""
        with self.db.read() as tx:
            unwritten = [rows[-1] for rows in _by_case(tx, case_ids).values() if rows[-1].writeback in states]
        needless = self._needless(unwritten)
        to_write = [row for row in unwritten if row not in needless]
        if settled := case_ids - {row.case_id for row in to_write}:
            with self.db.write() as tx:
                _record(tx, settled, {}, needless)
        if needless:
            log.info("writeback.superseded", count=len(needless))
        outcomes: list[OrgError | None] = []
        for results in filter(None, self._halving.save(to_write)):
            with self.db.write() as tx:
                _record(tx, {row.case_id for row in results}, results)
            errors = [error for error in results.values() if error]
            if errors:
                log.warning("writeback.refused", count=len(errors), error=str(errors[0]))
            log.info("writeback.written", count=len(results) - len(errors))
            outcomes += [error for error in results.values() if not _is_deleted(error)]
        return outcomes[0] if outcomes and all(outcomes) else None

    def _needless(self, rows: list[Row]) -> set[Row]:
        """Those whose Case has a later closure's receipt, and those with nothing to write."""
        with self.db.read() as tx:
            fresh_from = self._fresh_from(tx)
        stale = [row for row in rows if not (row.delivered_at and fresh_from < row.delivered_at <= tx.now)]
        receipts.read(self.db, self.cases, [row.case_id for row in stale])
        field = self.org.current_settings().org_names.receipt
        with self.db.read() as tx:
            latest, now = receipts.latest(tx, [row.case_id for row in rows]), clock.org_now(tx)
        superseded = {
            row for row in rows if row.case_id in latest and _is_later(latest[row.case_id], row, now)
        }
        return superseded | {row for row in rows if not (row.secret_key or self.cases.has_field(field))}

    def _fresh_from(self, tx: Tx) -> datetime:
        """A key that came after this time is written without a look at its Case's receipt."""
        gap_end, reconciled = tx.gate.gap_ended_at, checkpoints.get(tx, Name.RECONCILED)
        # After a gap, a Case may hold a receipt that we have yet to read, and must not overwrite unread.
        if gap_end and not (reconciled and gap_end <= reconciled.set_at <= tx.now):
            return tx.now
        return max(filter(None, (gap_end, tx.now - self._reconcile_interval)))

    def _write(self, rows: list[Row]) -> Sequence[OrgError | None]:
        sealer, now = self.org.settings.sealer, self.org.now()
        keys = [
            Key(row.case_id, row.secret_key and sealer.open(row.secret_key), _receipt(row, now))
            for row in rows
        ]
        return self._writer.write(keys)


def _states_to_write(tx: Tx) -> list[Writeback]:
    retried = checkpoints.get(tx, Name.KEYS_RETRIED)
    is_due = retried is None or abs(tx.now - retried.set_at) >= RETRY_REFUSED_EVERY
    return [Writeback.PENDING, Writeback.FAILED] if is_due else [Writeback.PENDING]


def _record(tx: Tx, case_ids: set[str], results: Results[Row], needless: Collection[Row] = ()) -> None:
    # By key as well as by id: a forced resend may have brought a new key while the call was out.
    errors = {(row.id, row.secret_key): error for row, error in results.items()}
    unneeded = {(row.id, row.secret_key) for row in needless}
    written, skipped, refused, erased, deleted = [], [], [], [], []
    for rows in _by_case(tx, case_ids).values():
        *older, latest = rows
        sent, state = (latest.id, latest.secret_key), latest.writeback
        if sent in unneeded:
            state = Writeback.SKIPPED
            skipped.append(latest.id)
        elif error := errors.get(sent):
            state = _after_refusal(latest, error)
            refused.append({"id": latest.id, "writeback": state, "writeback_error": str(error)})
            deleted += [row.id for row in rows if state is Writeback.SKIPPED]
        elif sent in errors:
            state = Writeback.WRITTEN
            written.append(latest.id)
        skipped += [row.id for row in older if row.writeback in (Writeback.PENDING, Writeback.FAILED)]
        if state in (Writeback.WRITTEN, Writeback.SKIPPED):
            erased += [row.id for row in rows if row.secret_key]

    set_all(tx, written, writeback=Writeback.WRITTEN, writeback_error=None, written_at=tx.now)
    set_all(tx, deleted, unread_reply=None, no_key=_first_reason(NoKey.CASE_DELETED))
    set_all(
        tx,
        skipped,
        writeback=Writeback.SKIPPED,
        writeback_error=None,
        no_key=_first_reason(NoKey.LATER_CLOSURE),
    )
    set_all(tx, erased, secret_key=None)
    tx.update(callouts, refused)
    counters.add(tx, {counters.KEYS_DONE: len(written) + len(skipped)})


def _first_reason(reason: NoKey) -> ColumnElement[str]:
    return func.coalesce(callouts.c.no_key, reason.value)


def _is_deleted(error: OrgError | None) -> bool:
    return error is not None and error.code == "ENTITY_IS_DELETED"


def _after_refusal(callout: Row, error: OrgError) -> Writeback:
    if _is_deleted(error):
        return Writeback.SKIPPED
    return Writeback.FAILED if callout.writeback_error else Writeback.PENDING


def _by_case(tx: Tx, case_ids: set[str]) -> dict[str, list[Row]]:
    """Each Case's closures that ever had something to write, oldest first."""
    cases: dict[str, list[Row]] = {}
    now = clock.org_now(tx)
    rows = tx.execute(_KEYED, case_ids=case_ids)
    for row in sorted(rows, key=lambda row: (_happened_at(row, now), row.closed_at, row.id)):
        cases.setdefault(row.case_id, []).append(row)
    return cases


def _receipt(callout: Row, now: datetime) -> datetime | None:
    """None for a closure that is dated in the future."""
    return callout.closed_at if callout.closed_at <= now + CLOCK_SKEW else None


def _happened_at(callout: Row, now: datetime) -> datetime:
    """A closure that is dated in the future happened no later than we heard of it."""
    created_at: datetime = callout.created_at
    # `now` alone would put every closure in the future just after our clock is set back.
    return _receipt(callout, max(now, created_at)) or created_at


def _is_later(receipt: datetime, callout: Row, now: datetime) -> bool:
    # Its own earlier receipt may hold an estimate of the time, which was corrected afterwards.
    margin = SAME_SAVE if callout.forced or callout.written_at else timedelta(0)
    return receipt > _happened_at(callout, now) + margin
