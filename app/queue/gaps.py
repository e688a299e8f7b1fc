"""Notices a gap: the last heartbeat of any worker, living or gone, is over a minute from now, either way.

It may be downtime, a restored database or a clock that was set. We cannot tell which, and treat all alike.
"""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import update

from app.core.times import EPOCH
from app.db import Tx, clock
from app.db.schema import jobs, workers
from app.logs import log
from app.queue.kind import AnyKind

GAP = timedelta(minutes=1)


def notice(tx: Tx, kinds: Sequence[AnyKind], long_silence: float) -> bool:
    """Returns whether there was a gap, or the clock was set back. The caller must then beat in this `tx`."""
    since_last_beat = tx.now - (tx.gate.beat_at or tx.gate.first_started_at or tx.now)
    if timedelta(0) <= since_last_beat <= GAP:
        if is_long := since_last_beat.total_seconds() >= long_silence:
            # The silence was reported, so the work that waited through it is not a second problem.
            tx.set_gate(resumed_at=tx.now)
        return is_long
    # A job that was scheduled later than now is due further ahead than it could have been set.
    set_ahead = update(jobs).where(jobs.c.due_since > tx.now)
    tx.execute(set_ahead.where(jobs.c.due_at.is_not(None)).values(due_at=tx.now, not_before=None))
    # A ready job that is dated ahead would stay behind every new one.
    tx.execute(set_ahead.values(due_since=tx.now))
    if abs(since_last_beat) > GAP:
        log.warning("gap.noticed", seconds=round(since_last_beat.total_seconds()))
        tx.set_gate(gap_ended_at=tx.now)
        clock.forget_skew(tx)
        for kind in kinds:
            kind.after_gap(tx)
    return True


def make(tx: Tx) -> None:
    """For a database whose workers are known to be gone. The next worker takes their jobs at once."""
    tx.set_gate(beat_at=EPOCH)
    tx.execute(update(workers).values(lease=0, beat_at=EPOCH))
