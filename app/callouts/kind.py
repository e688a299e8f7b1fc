"""Callouts on the queue. An attempt is stored with its claim, before the request leaves (G5)."""

import random
from datetime import timedelta

from sqlalchemy import func, select

from app.callouts import results
from app.callouts.records import SEND_JOB
from app.callouts.retries import RetryPolicy
from app.callouts.send import Send
from app.db import Tx, among
from app.db.schema import attempts, callouts
from app.lanes import Lane
from app.logs import log
from app.queue import registry
from app.queue.claim_ahead import QuickKind
from app.queue.kind import Finished
from app.queue.slots import Slots
from app.queue.store import Claim
from app.settings import Settings
from app.workforce.breaker import Breaker
from app.workforce.client import Workforce
from app.workforce.replies import Outcome, Reply

# When a reply takes longer than this, the wait for a commit is too small a share to be worth saving.
QUICK_MS = 150

_RECONCILE_JOB = "caserelay.reconcile"

_LAST_ATTEMPT = select(func.max(attempts.c.number)).where(attempts.c.callout_id == callouts.c.id)
_TO_SEND = select(
    callouts.c.id.label("callout_id"),
    (func.coalesce(_LAST_ATTEMPT.scalar_subquery(), 0) + 1).label("number"),
    *(
        callouts.c[name]
        for name in ("case_id", "agent_id", "agent_source", "fact", "idempotency_key", "forced")
    ),
).where(among(callouts.c.id, "ids"))
_OF_ATTEMPT = ("callout_id", "number", "started_at", "agent_id", "agent_source", "fact")


class CalloutKind(QuickKind[Send, Reply]):
    lanes = (Lane.LIVE, Lane.BACKFILL)
    names = (SEND_JOB,)

    def __init__(self, settings: Settings, workforce: Workforce) -> None:
        self._settings, self._workforce = settings, workforce
        self._policy = RetryPolicy(settings.retry_delays, timedelta(seconds=settings.give_up_after))

    def claim(self, tx: Tx, slots: Slots) -> list[Claim]:
        """Claim as many as the pause, the breaker and the rate limit allow."""
        lanes = [lane for lane in self.lanes if lane in slots.ready]
        if self._is_stopped(tx) or not lanes:
            return []
        breaker = Breaker.load(tx)
        least_tried = min(lanes, key=slots.ready.__getitem__)
        untried = slots.ready[least_tried] == 0
        room, wait = breaker.allowance(tx.now, slots.running(self.lanes), untried)
        claims: list[Claim] = []
        if breaker.is_open and room > 0:
            # Bad Cases come in runs, so each probe starts at the head, the tail or a random place.
            first, last = slots.id_range(least_tried)
            start = random.choice([first, last, random.randint(first, last)])
            claims = slots.claim(least_tried, most=room, from_id=start)
        else:
            for lane in lanes:
                claims += slots.claim(lane, most=room - len(claims))
        slots.ask_again_in = wait or breaker.spend(tx.now, len(claims), untried)
        breaker.save(tx)
        return claims

    def prepare(self, tx: Tx, claims: list[Claim]) -> list[Send]:
        rows = tx.execute(_TO_SEND, ids=[claim.ref for claim in claims]).mappings().all()
        sends = {row["callout_id"]: Send(**row, started_at=tx.now) for row in rows}
        tx.insert(attempts, [{name: getattr(send, name) for name in _OF_ATTEMPT} for send in sends.values()])
        return [sends[claim.ref] for claim in claims]

    async def run(self, work: Send) -> Reply:
        reply = await self._workforce.post(work.case_id, work.agent_id, work.idempotency_header)
        about = {"callout": work.callout_id, "case_id": work.case_id, "attempt": work.number}
        if reply.error:
            log.warning("attempt.failed", **about, outcome=reply.outcome.value, error=reply.error)
        else:
            log.info("attempt.succeeded", **about, duration_ms=reply.duration_ms)
        return reply

    def finish(self, tx: Tx, finished: list[Finished[Send, Reply]], held: set[int]) -> None:
        results.record(tx, finished, held, self._policy)

    def lose(self, tx: Tx, claims: list[Claim]) -> None:
        results.record_lost(tx, [claim.ref for claim in claims])

    def may_claim_ahead(self, tx: Tx) -> bool:
        return not self._is_stopped(tx) and Breaker.load(tx).is_unrestricted

    def passes_slot_on(self, result: Reply) -> bool:
        return result.outcome is Outcome.SUCCESS and result.duration_ms < QUICK_MS

    def unclaim(self, tx: Tx, unused: list[Send]) -> None:
        results.record_unused(tx, [send.callout_id for send in unused])

    def _is_stopped(self, tx: Tx) -> bool:
        return tx.gate.paused or waits_for_reconcile(tx, self._settings)


def waits_for_reconcile(tx: Tx, settings: Settings) -> bool:
    """A restored database waits for the org's receipts, if this process or any worker has an org."""
    if not tx.gate.restored:
        return False
    return settings.salesforce_url is not None or _RECONCILE_JOB in registry.known_names(tx)
