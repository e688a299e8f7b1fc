"""The queue and the operator's actions, in every order, against attempts that are still out."""

import itertools
import json
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sqlalchemy import delete, func, select

from app.callouts.kind import CalloutKind
from app.callouts.views import Filter, list_callouts, show_callout
from app.core.errors import Conflict, NotFound
from app.db import schema
from app.intake import read_json
from app.monitoring.status import stats
from app.operations import actions
from app.operations.verbs import Verb
from app.queue import store
from app.queue.kind import Finished
from app.queue.lanes import LANES
from app.queue.slots import Slots
from app.queue.sweep import sweep
from app.trigger.apply_rules import reconsider
from app.trigger.handler import handle
from app.workforce.replies import ReplyRules, read_reply
from tests.support.actions import in_bulk
from tests.support.events import AGENT_B, ORG, closed

LIMIT = 2


REGISTERED = json.dumps({"max_running_jobs": LIMIT})


class Queue:
    """A worker's steps, taken one at a time by hand."""

    def __init__(self, service):
        self.service, self.kind = (
            service,
            CalloutKind(service.settings, None, REGISTERED, partial(reconsider, service.settings)),
        )
        with service.db.write() as tx:
            tx.set_gate(shared_settings=REGISTERED)

    def close(self, record):
        handle(self.service.db, self.service.settings, read_json(json.dumps(record).encode(), ORG))

    def claim(self):
        with self.service.db.write() as tx:
            claims = self.kind.claim(tx, Slots(tx, LANES, "a worker"))
            return list(zip(claims, self.kind.prepare(tx, claims), strict=True))

    def answer(self, claim, send, status):
        reply = read_reply(
            status, b'{"success": true, "secretKey": "k"}', None, self.service.redact, ReplyRules()
        )
        with self.service.db.write() as tx:
            self.kind.finish(tx, [Finished(claim, send, reply)], store.finish(tx, [claim]))

    def sweep(self, takes_over=True):
        watch = SimpleNamespace(dead_workers=lambda tx: ["a worker"] if takes_over else [])
        with self.service.db.write() as tx:
            sweep(tx, [self.kind], watch)

    def callouts(self):
        with self.service.db.read() as tx:
            return [show_callout(tx, callout.id) for callout in list_callouts(tx, Filter()).items]


def test_a_late_success_delivers_and_is_not_sent_again(service, clock):
    by_hand = Queue(service)
    by_hand.close(closed(1))
    (slow,) = by_hand.claim()
    by_hand.sweep()
    assert [(c.state, c.attempts[0].outcome) for c in by_hand.callouts()] == [("retrying", "unknown")]
    by_hand.answer(*slow, 200)
    assert [(c.state, c.attempts[0].outcome) for c in by_hand.callouts()] == [("delivered", "success")]
    assert by_hand.claim() == []


def test_a_late_success_that_was_already_repeated_delivers_its_callout(service, clock):
    by_hand = Queue(service)
    by_hand.close(closed(1))
    (slow,) = by_hand.claim()
    by_hand.sweep()
    (repeat,) = by_hand.claim()
    by_hand.answer(*slow, 200)
    by_hand.answer(*repeat, 500)
    (callout,) = by_hand.callouts()
    assert (callout.state, callout.next_attempt_at) == ("delivered", None)
    assert [(a.outcome, a.status_code) for a in callout.attempts] == [("success", 200), ("error", 500)]


def test_a_claim_that_is_handed_back_does_not_revive_a_delivered_callout(service, clock):
    by_hand = Queue(service)
    by_hand.close(closed(1))
    (slow,) = by_hand.claim()
    by_hand.sweep()
    ((claim, send),) = by_hand.claim()
    by_hand.answer(*slow, 200)
    with service.db.write() as tx:
        store.release(tx, [claim])
        by_hand.kind.unclaim(tx, [send])
    assert by_hand.claim() == []


def test_no_order_of_steps_breaks_a_guarantee(service, clock):
    numbers = itertools.count()

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.queue, self.out, self.requests, self.succeeded = Queue(service), [], 0, set()
            with service.db.write() as tx:
                for table in (schema.jobs, schema.attempts, schema.callouts, schema.facts, schema.counters):
                    tx.execute(delete(table))
                tx.set_gate(paused=False, opened_at=None, failure_streak=0)

        @precondition(lambda self: len(self.queue.callouts()) < 4)
        @rule(held=st.booleans())
        def close(self, held):
            self.queue.close(closed(next(numbers), by=None if held else AGENT_B))

        @rule()
        def claim(self):
            for claim, send in self.queue.claim():
                assert send.idempotency_key not in self.succeeded, "G6"
                self.out.append((claim, send))
                self.requests += 1

        @precondition(lambda self: self.out)
        @rule(pick=st.integers(0, 9), status=st.sampled_from([200, 200, 500, 400]), twice=st.booleans())
        def answer(self, pick, status, twice):
            claim, send = self.out.pop(pick % len(self.out))
            # Twice, as when the confirmation of a commit is lost.
            for _ in range(1 + twice):
                self.queue.answer(claim, send, status)
            if status == 200:
                self.succeeded.add(send.idempotency_key)

        @precondition(lambda self: self.out)
        @rule()
        def hand_back_unsent(self):
            claim, send = self.out.pop()
            with service.db.write() as tx:
                if store.release(tx, [claim]):
                    self.queue.kind.unclaim(tx, [send])
                    self.requests -= 1

        @rule(seconds=st.sampled_from([1, 16, 2000]))
        def time_passes(self, seconds):
            clock.advance(seconds=seconds)
            self.queue.sweep(takes_over=seconds > 15)

        @rule(pick=st.integers(0, 3), action=st.sampled_from([Verb.RESEND, Verb.FORCE, Verb.CANCEL]))
        def operate(self, pick, action):
            ids = [callout.id for callout in self.queue.callouts()] or [0]
            with suppress(Conflict, NotFound), service.db.write() as tx:
                agent_id = AGENT_B if action.sends else None
                actions.apply_to_one(
                    tx,
                    ids[pick % len(ids)],
                    actions.Action(action, "test", service.settings, "a test"),
                    agent_id=agent_id,
                )

        @rule(act=st.sampled_from([Verb.RESEND, Verb.CANCEL]))
        def operate_in_bulk(self, act):
            in_bulk(service, Filter(since="2000-01-01"), act)

        @invariant()
        def guarantees_hold(self):
            callouts = self.queue.callouts()
            with service.db.read() as tx:
                now = stats(tx, service.settings)
                assert tx.scalar(select(func.count()).select_from(schema.attempts)) == self.requests, "G5"
            assert now.running <= LIMIT, "G4"
            assert now.callouts["delivered"] == sum(callout.state == "delivered" for callout in callouts)
            for callout in callouts:
                queued = callout.state in ("pending", "retrying")
                assert callout.sending or bool(callout.next_attempt_at) == queued, "G1"
                assert sum(attempt.outcome is None for attempt in callout.attempts) == callout.sending

    run_state_machine_as_test(
        Machine, settings=settings(max_examples=8, stateful_step_count=30, phases=[Phase.generate])
    )
