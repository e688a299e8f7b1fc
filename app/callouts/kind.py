"""Callouts on the queue. An attempt is stored with its claim, before the request leaves (G5)."""

import random
from datetime import timedelta

from app.callouts import probes, results
from app.callouts.fields import fix_or_put_aside, mapping_in_force
from app.callouts.records import SEND_JOB
from app.callouts.retries import RetryPolicy
from app.callouts.send import Send, begin_attempts
from app.callouts.waking import wake_some
from app.core.fields import DEFAULT_FIELDS
from app.db import Tx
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
from app.workforce.rate_limit import RateLimit
from app.workforce.replies import Outcome, Reply

# Claiming ahead saves the wait for a commit, which matters only if replies are quicker than this.
QUICK_MS = 150
# Seconds until the next poll cycle, when this one has left work for it.
AT_ONCE = 0.001

_RECONCILE_JOB = "caserelay.reconcile"


class CalloutKind(QuickKind[Send, Reply]):
    lanes = (Lane.LIVE, Lane.BACKFILL, Lane.UNSURE)
    names = (SEND_JOB,)
    pauses = True

    def __init__(self, settings: Settings, workforce: Workforce) -> None:
        self._settings, self._workforce = settings, workforce
        self._policy = RetryPolicy(settings.retry_delays, timedelta(seconds=settings.give_up_after))

    def claim(self, tx: Tx, slots: Slots) -> list[Claim]:
        """Claim as many as the breaker and the rate limit allow."""
        if tx.gate.waking:
            # The woken jobs are claimed in the next poll cycle.
            tx.set_gate(waking=wake_some(tx))
            slots.ask_again_in = AT_ONCE
        lanes = [lane for lane in self.lanes if lane in slots.ready]
        if waits_for_reconcile(tx, self._settings) or not lanes:
            return []
        breaker, rate_limit = Breaker.load(tx), RateLimit.load(tx)
        least_tried = min(lanes, key=slots.ready.__getitem__)
        untried = slots.ready[least_tried] == 0
        pace = breaker.probe_pace(tx.now, untried)
        free = breaker.room(slots.running(self.lanes))
        room = int(min(free, pace.allowance(tx.now), rate_limit.allowance(tx.now)))
        claims: list[Claim] = []
        for lane in [least_tried] if breaker.is_open else lanes:
            claims += _claim_from(slots, lane, room - len(claims), as_probe=breaker.is_open)
        if put_aside := fix_or_put_aside(tx, self._settings, [claim.ref for claim in claims]):
            claims = [claim for claim in claims if claim.ref not in put_aside]
            slots.ask_again_in = AT_ONCE

        breaker.spend(tx.now, len(claims), untried)
        rate_limit.spend(tx.now, len(claims))
        wait = max(breaker.probe_pace(tx.now, untried).wait(tx.now), rate_limit.wait(tx.now))
        slots.ask_again_in = slots.ask_again_in or (max(wait, AT_ONCE) if wait else None)
        breaker.save(tx)
        rate_limit.save(tx)
        return claims

    def prepare(self, tx: Tx, claims: list[Claim]) -> list[Send]:
        return begin_attempts(tx, [claim.ref for claim in claims], self._has_default_fields(tx))

    async def run(self, work: Send) -> Reply:
        reply = await self._workforce.post(work.fields, work.idempotency_key)
        about = {"callout": work.callout_id, "case_id": work.case_id, "attempt": work.number}
        if reply.error:
            log.warning("attempt.failed", **about, outcome=reply.outcome.value, error=reply.error)
        else:
            log.info("attempt.succeeded", **about, duration_ms=reply.duration_ms)
        return reply

    def finish(self, tx: Tx, finished: list[Finished[Send, Reply]], held: set[int]) -> None:
        results.record(tx, finished, held, self._policy, self._settings.sealer)

    def lose(self, tx: Tx, claims: list[Claim]) -> None:
        results.record_lost(tx, [claim.ref for claim in claims])

    def sweep(self, tx: Tx) -> None:
        probes.probe(tx, self._settings)

    def may_claim_ahead(self, tx: Tx) -> bool:
        # Jobs that are claimed ahead bypass `claim`, which applies the limits and fixes the fields.
        is_restricted = (
            waits_for_reconcile(tx, self._settings) or tx.gate.rate_limit or not self._has_default_fields(tx)
        )
        return not is_restricted and Breaker.load(tx).is_unrestricted

    def passes_slot_on(self, result: Reply) -> bool:
        return result.outcome is Outcome.SUCCESS and result.duration_ms < QUICK_MS

    def unclaim(self, tx: Tx, unused: list[Send]) -> None:
        results.record_unused(tx, [send.callout_id for send in unused])

    def _has_default_fields(self, tx: Tx) -> bool:
        return mapping_in_force(tx, self._settings) == DEFAULT_FIELDS


def waits_for_reconcile(tx: Tx, settings: Settings) -> bool:
    """A restored database waits for the org's receipts, if this process or any worker has an org."""
    if not tx.gate.restored:
        return False
    return settings.salesforce_url is not None or _RECONCILE_JOB in registry.known_names(tx)


def _claim_from(slots: Slots, lane: int, room: int, as_probe: bool) -> list[Claim]:
    if lane == Lane.UNSURE:
        room = min(room, 1 - slots.running([lane]))
    if not as_probe or room <= 0:
        return slots.claim(lane, most=room)
    # Bad Cases come in runs, so each probe starts at the head, the tail or a random place.
    first, last = slots.id_range(lane)
    return slots.claim(lane, most=room, from_id=random.choice([first, last, random.randint(first, last)]))
