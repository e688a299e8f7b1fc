"""Jobs that are claimed before a slot is free, so that a quick job's slot does not stand idle for a commit.

Such a job holds no slot. It may start only in the slot of a job of this worker that has just finished,
whose row stays in the table until the turn that swaps the two. So the global limit still holds.

The price is paid in a crash: jobs that were waiting here count as lost although they never ran. And like
a job that is running, one that waits here is not told of a change to what it works on.
"""

import time
from collections import deque
from typing import Any, NamedTuple

from app.queue.store import Claim

# Seconds for which a job may wait here. It then goes back to the queue, where operators can reach it.
SHELF_LIFE = 0.25
# Turns that the waiting jobs should last for, at the present pace.
COVER = 4


class Ahead(NamedTuple):
    claim: Claim
    work: Any
    expires: float


class Lookahead:
    def __init__(self) -> None:
        self._waiting: deque[Ahead] = deque()
        self._asked = 0

    def add(self, claim: Claim, work: Any, claimed_at: float) -> None:
        self._waiting.append(Ahead(claim, work, claimed_at + SHELF_LIFE))

    def take(self) -> Ahead | None:
        self._asked += 1
        return (
            self._waiting.popleft() if self._waiting and self._waiting[0].expires > time.monotonic() else None
        )

    @property
    def runs_low(self) -> bool:
        return len(self._waiting) < COVER / 2 * self._asked

    def reorder(self, slots: int) -> int:
        """How many more to claim, going by the demand since the last call, which this forgets."""
        asked, self._asked = self._asked, 0
        return max(0, min(slots, COVER * asked) - len(self._waiting))

    def expired(self) -> list[Ahead]:
        now, gone = time.monotonic(), []
        while self._waiting and self._waiting[0].expires <= now:
            gone.append(self._waiting.popleft())
        return gone

    def clear(self) -> list[Ahead]:
        gone, self._waiting = list(self._waiting), deque()
        return gone
