"""Tells when another worker is dead, without the wall clock.

Each heartbeat stores a higher count. A worker is dead once we have seen the same count for its whole lease,
by our own monotonic clock. That cannot tell a dead worker from a stalled one, so a worker that cannot beat
stops its own jobs shortly before its lease ends.
"""

from typing import NamedTuple

from sqlalchemy import select

from app.core.times import Monotonic
from app.db import Tx
from app.db.schema import jobs, workers
from app.queue.registry import Registration
from app.queue.store import CLAIMED

_HEARTBEATS = select(workers.c.id, workers.c.beats, workers.c.lease)
_OWNERS = select(jobs.c.worker).where(CLAIMED).distinct()


class _Seen(NamedTuple):
    beats: int | None
    since: float


class Watch:
    def __init__(self, own: Registration, monotonic: Monotonic) -> None:
        self._own, self._monotonic = own, monotonic
        self._seen: dict[str, _Seen] = {}

    def dead_workers(self, tx: Tx) -> list[str]:
        # A job's owner that has no row gets our own lease to come back in.
        others: dict[str, tuple[int | None, float]]
        others = dict.fromkeys(tx.execute(_OWNERS).scalars(), (None, self._own.lease))
        others |= {worker: (beats, lease) for worker, beats, lease in tx.execute(_HEARTBEATS)}
        others.pop(self._own.id, None)

        now, before, self._seen = self._monotonic(), self._seen, {}
        for worker, (beats, _) in others.items():
            is_unchanged = worker in before and before[worker].beats == beats
            self._seen[worker] = before[worker] if is_unchanged else _Seen(beats, now)
        return [worker for worker, (_, lease) in others.items() if now - self._seen[worker].since >= lease]

    def start_again(self) -> None:
        """While we could not reach the database, the others probably could not beat."""
        self._seen = {}
