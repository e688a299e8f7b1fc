"""Writes each Case the key of its latest delivered closure, and that closure's receipt (G7).

A run writes all the new keys first, and then some of the refused keys that are due. The two never share a
call, because one bad Case can fail a whole call.

The weak point: a call that timed out may still land after a later one. Runs are an interval apart, which
makes that unlikely.
"""

import random
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, select, update

from app.callouts import counters, waiting_keys
from app.callouts.records import Writeback, set_all
from app.callouts.waiting_keys import FAILED_AFTER, HOUR, NEW, WITH_CALLOUT
from app.core.reasons import NoKey
from app.db import Database, Row, Tx, among, checkpoints, clock, schema
from app.db.checkpoints import Name
from app.db.schema import callouts
from app.logs import log
from app.queue.periodic import PeriodicJob
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH
from app.salesforce.sync import receipts
from app.salesforce.sync.halving import Halving
from app.salesforce.sync.key_writer import Key, KeyWriter
from app.trigger.facts import SAME_SAVE
from app.trigger.policy import CLOCK_SKEW

# Keeps a step short while the org takes only a few Cases a call.
CALLS_PER_STEP = 10
# The most steps that one run gives to refused keys, so that the next new keys do not wait for them.
RETRY_STEPS = 10

_KEYS = schema.waiting_keys
_WAITING = select(
    _KEYS, *callouts.c["closed_at", "created_at", "forced", "written_at", "by_operator"]
).select_from(WITH_CALLOUT)


class WriteKeys(PeriodicJob):
    name = "writeback"

    def __init__(self, db: Database, cases: Cases, interval: float) -> None:
        self.db, self.cases, self.org, self.interval = db, cases, cases.org, interval
        self._writer = KeyWriter(cases)
        self._new = Halving(self.org, self._write)
        self._refused = Halving(self.org, self._write, expects_failure=True)

    def run(self, cursor: int | None) -> int | None:
        """The cursor is 0 while there are new keys. Then it is the number of the step with refused keys."""
        size = min(BATCH, CALLS_PER_STEP * self.org.save_size)
        if not cursor:
            with self.db.read() as tx:
                new = _WAITING.where(NEW).order_by(_KEYS.c.due_at, _KEYS.c.case_id)
                rows = list(tx.execute(new.limit(size)))
            self._save(rows, self._new)
            # Keys that arrive after a short chunk wait for the next run, rather than going a few to a call.
            if len(rows) == size:
                return 0
        with self.db.read() as tx:
            rows = _due_again(tx, size)
        # The last Case of a failed call is tried alone, and must be a different one each time.
        self._save(random.sample(rows, len(rows)), self._refused)
        step = cursor or 1
        return step + 1 if rows and step < RETRY_STEPS else None

    def _save(self, rows: list[Row], halving: Halving[Row]) -> None:
        if not rows:
            return
        with self.db.read() as tx:
            gap, in_doubt = tx.gate.gap_ended_at, _in_doubt(tx, rows)
        if needless := self._needless(rows, in_doubt):
            with self.db.write() as tx:
                _finish(tx, _still_waiting(tx, needless), were_sent=False)
            log.info("writeback.superseded", count=len(needless))
        for results in filter(None, halving.save([row for row in rows if row not in needless])):
            with self.db.write() as tx:
                waiting = _still_waiting(tx, results)
                _finish(tx, [row for row in waiting if not results[row]], were_sent=True)
                _refuse(tx, {row: error for row in waiting if (error := results[row])}, gap, self.interval)
            errors = [error for error in results.values() if error]
            if errors:
                log.warning("writeback.refused", count=len(errors), error=str(errors[0]))
            if len(errors) < len(results):
                log.info("writeback.written", count=len(results) - len(errors))

    def _needless(self, rows: list[Row], in_doubt: list[Row]) -> set[Row]:
        """The keys whose Case has a later closure's receipt, and those with nothing to write."""
        held = receipts.read(self.db, self.cases, [row.case_id for row in in_doubt])
        with self.db.read() as tx:
            now = clock.org_now(tx)
        superseded = {
            row for row in in_doubt if row.case_id in held and _is_later(held[row.case_id], row, now)
        }
        has_receipts = self.cases.has_field(self.org.current_settings().org_names.receipt)
        return superseded | {row for row in rows if not (row.secret_key or has_receipts)}

    def _write(self, rows: list[Row]) -> Sequence[OrgError | None]:
        sealer, now = self.org.settings.sealer, self.org.now()
        keys = [
            Key(row.case_id, row.secret_key and sealer.open(row.secret_key), _receipt(row, now))
            for row in rows
        ]
        return self._writer.write(keys)


def _due_again(tx: Tx, size: int) -> list[Row]:
    """Keys that were refused with one code, so a Case that was only locked shares no call with bad ones."""
    # A time that is over an hour ahead was set by a clock that has since been set back.
    due = _KEYS.c.refusals > 0, (_KEYS.c.due_at <= tx.now) | (_KEYS.c.due_at > tx.now + HOUR)
    in_order = _KEYS.c.refusals, _KEYS.c.due_at.desc()
    code = select(_KEYS.c.error_code).where(*due).order_by(*in_order).limit(1).scalar_subquery()
    return list(tx.execute(_WAITING.where(*due, _KEYS.c.error_code == code).order_by(*in_order).limit(size)))


def _in_doubt(tx: Tx, rows: list[Row]) -> list[Row]:
    """The keys whose Case may hold a receipt from before a restore, which must not be overwritten unread."""
    gap, reconciled = tx.gate.gap_ended_at, checkpoints.get(tx, Name.RECONCILED)
    if gap and not (reconciled and gap <= reconciled.set_at <= tx.now):
        return rows
    # An operator may have released a closure that was held because of a later receipt.
    return [row for row in rows if row.checked_gap != gap or (row.by_operator and not row.refusals)]


def _still_waiting(tx: Tx, rows: Collection[Row]) -> list[Row]:
    """Leaves out the keys that a delivery has replaced while the call was out."""
    stored = select(*_KEYS.c["case_id", "callout_id", "secret_key"])
    current = set(map(tuple, tx.execute(stored.where(among(_KEYS.c.case_id, [row.case_id for row in rows])))))
    return [row for row in rows if (row.case_id, row.callout_id, row.secret_key) in current]


def _finish(tx: Tx, rows: list[Row], *, were_sent: bool) -> None:
    ids = [row.callout_id for row in rows]
    if were_sent:
        set_all(tx, ids, writeback=Writeback.WRITTEN, writeback_error=None, written_at=tx.now)
    else:
        waiting_keys.show_skipped(tx, ids, NoKey.LATER_CLOSURE)
    own = among(_KEYS.c.case_id, [row.case_id for row in rows])
    tx.send(delete(_KEYS).where(own, _KEYS.c.unread_reply.is_(None)))
    # A reply whose key was not found stays, since a corrected setting may yet find the key.
    tx.send(update(_KEYS).where(own).values(secret_key=None, due_at=None, refusals=0))
    counters.add(tx, {counters.KEYS_DONE: len(rows)})


def _refuse(tx: Tx, errors: dict[Row, OrgError], gap: datetime | None, interval: float) -> None:
    deleted = [row for row, error in errors.items() if error.code == "ENTITY_IS_DELETED"]
    waiting_keys.show_skipped(tx, [row.callout_id for row in deleted], NoKey.CASE_DELETED)
    tx.send(delete(_KEYS).where(among(_KEYS.c.case_id, [row.case_id for row in deleted])))
    keys, shown = [], []
    for row in errors.keys() - deleted:
        refusals, error = row.refusals + 1, errors[row]
        due_at = waiting_keys.next_try(tx.now, refusals, interval)
        keys.append(
            {
                "case_id": row.case_id,
                "refusals": refusals,
                "error_code": error.code,
                "due_at": due_at,
                "checked_gap": gap,
            }
        )
        state = Writeback.FAILED if refusals >= FAILED_AFTER else Writeback.PENDING
        shown.append({"id": row.callout_id, "writeback": state, "writeback_error": str(error)})
    tx.update(_KEYS, keys)
    tx.update(callouts, shown)


def _receipt(row: Row, now: datetime) -> datetime | None:
    """None for a closure that is dated in the future."""
    return row.closed_at if row.closed_at <= now + CLOCK_SKEW else None


def _is_later(receipt: datetime, row: Row, now: datetime) -> bool:
    # `now` alone would put every closure in the future just after our clock is set back.
    happened_at: datetime = _receipt(row, max(now, row.created_at)) or row.created_at
    # The closure's own earlier receipt may hold an estimate of the time, which was corrected afterwards.
    margin = SAME_SAVE if row.forced or row.written_at else timedelta(0)
    return receipt > happened_at + margin
