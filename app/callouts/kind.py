"""Callouts on the queue. An attempt is stored with its claim, before the request leaves (G5).

Four things decide when a callout is tried: its due time (`retries`), the pause, a free slot, and the
concurrency limit and pace of `app.workforce.breaker`.
"""

from collections.abc import Callable

from sqlalchemy import select

from app.callouts import outage, records, results
from app.callouts.records import QUEUED, SEND_JOB, SEND_LANES, State
from app.callouts.retries import RetryPolicy
from app.callouts.send import Dispatch, begin_attempts
from app.core.reasons import Held
from app.db import Tx
from app.db.schema import FORCED, callouts
from app.logs import log
from app.queue.claim_ahead import QuickKind
from app.queue.kind import Finished
from app.queue.slots import Slots
from app.queue.store import Claim
from app.settings import Settings
from app.workforce import breaker
from app.workforce.client import WorkforceClient
from app.workforce.replies import Outcome, Reply

# Claiming ahead saves the wait for a commit, which matters only if replies are quicker than this.
QUICK_MS = 150


class CalloutKind(QuickKind[Dispatch, Reply]):
    lanes = SEND_LANES
    names = (SEND_JOB,)
    pauses = True

    def __init__(
        self,
        settings: Settings,
        workforce: WorkforceClient,
        registered: str,
        apply_rules: Callable[[Tx, list[int]], None],
    ) -> None:
        """`registered` is this worker's shared settings, as JSON.

        The rules leave a callout alone while its request is out. `apply_rules` lets them catch up afterwards.
        """
        self._settings, self._workforce, self._registered = settings, workforce, registered
        self._apply_rules = apply_rules
        self._policy = RetryPolicy(settings)

    def claim(self, tx: Tx, slots: Slots) -> list[Claim]:
        if slots.ready.isdisjoint(self.lanes) or not self._settings_are_in_force(tx):
            return []
        pace = breaker.Pace(tx, self._settings)
        room = int(min(breaker.window(tx) - slots.running(self.lanes), pace.allowance()))
        claims: list[Claim] = []
        for lane in self.lanes:
            claims += slots.claim(lane, most=room - len(claims))
        wait = (pace.next_start(after=len(claims)) - tx.now).total_seconds()
        if wait > 0:
            slots.ask_again_in = wait
        return claims

    def prepare(self, tx: Tx, claims: list[Claim]) -> list[Dispatch | None]:
        sends = begin_attempts(tx, [claim.ref for claim in claims])
        breaker.Pace(tx, self._settings).spend(len(sends))
        return [sends.get(claim.ref) for claim in claims]

    async def run(self, work: Dispatch) -> Reply:
        reply = await self._workforce.post(work.fields, work.idempotency_key)
        about = {"callout": work.callout_id, "case_id": work.case_id, "attempt": work.number}
        if reply.error:
            log.warning("attempt.failed", **about, outcome=reply.outcome.value, error=reply.error)
        else:
            log.info("attempt.succeeded", **about, duration_ms=reply.duration_ms)
        return reply

    def finish(self, tx: Tx, finished: list[Finished[Dispatch, Reply]], held: set[int]) -> None:
        results.record(tx, finished, held, self._policy)
        self._apply_rules(
            tx, [claim.ref for claim, _, reply in finished if reply.outcome is not Outcome.SUCCESS]
        )

    def lose(self, tx: Tx, claims: list[Claim]) -> None:
        results.record_lost(tx, [claim.ref for claim in claims], self._policy)
        self._apply_rules(tx, [claim.ref for claim in claims])

    def come_due(self, tx: Tx, refs: list[int]) -> None:
        self._policy.put_off_unsure(tx, refs)

    def after_gap(self, tx: Tx) -> None:
        """No receipt can show whether a forced resend has gone since the backup."""
        forced = select(callouts.c.id).where(FORCED, callouts.c.state.in_(QUEUED))
        records.withdraw(tx, tx.execute(forced).scalars().all(), State.HELD, Held.FORCED_BEFORE_GAP)

    def sweep(self, tx: Tx) -> None:
        outage.probe(tx, self._settings)

    def may_claim_ahead(self, tx: Tx) -> bool:
        return self._settings_are_in_force(tx) and breaker.is_unrestricted(tx)

    def passes_slot_on(self, result: Reply) -> bool:
        return result.outcome is Outcome.SUCCESS and result.duration_ms < QUICK_MS

    def unclaim(self, tx: Tx, unused: list[Dispatch]) -> None:
        results.record_unused(tx, [send.callout_id for send in unused])
        self._apply_rules(tx, [send.callout_id for send in unused])

    def _settings_are_in_force(self, tx: Tx) -> bool:
        """Whether all workers have this one's settings, and the rules have been applied to what waits."""
        gate = tx.gate
        is_agreed = gate.settings_differ_since is None and gate.shared_settings == self._registered
        return is_agreed and gate.rules_cursor is None
