"""Totals and the boundary stay right when closures are pruned as soon as they are finished."""

from datetime import timedelta

import pytest
from sqlalchemy import insert, update

from app.callouts.records import State
from app.db import checkpoints
from app.db.schema import callouts, jobs, periodic_jobs
from app.queue import registry
from app.reports import days
from tests.reports.test_proof import count, prune, rows_in, stored
from tests.support.events import closed
from tests.support.marks import on_sqlite

pytestmark = on_sqlite


@pytest.fixture
def relay(start_relay):
    return start_relay(work=False, start_at="2026-01-01")


def finish_closures(relay, clock, *times):
    relay.push(*(closed(number, at) for number, at in enumerate(times)))
    with relay.service.db.write() as tx:
        tx.execute(update(callouts).values(state=State.CANCELLED))
        tx.execute(jobs.delete())
    clock.advance(seconds=5)


def test_a_day_without_closures_stays_known(relay, clock):
    first = clock() - timedelta(days=5)
    finish_closures(relay, clock, first + timedelta(days=1), first + timedelta(days=3))
    prune(relay)
    count(relay)
    assert rows_in(relay, callouts) == 0
    assert [row.total for row in stored(relay, first.date(), 5).days] == [0, 1, 0, 1, 0]


def test_days_that_were_pruned_uncounted_stay_unknown(relay, clock):
    first = (clock() - timedelta(days=5)).replace(hour=12)
    with relay.service.db.write() as tx:
        tx.set_gate(pruned_before=first + timedelta(days=1))
    finish_closures(relay, clock, first + timedelta(days=3))
    prune(relay)
    count(relay)
    assert [row.total for row in stored(relay, first.date(), 5).days] == [None, None, 0, 1, 0]


def test_a_backdated_closure_waits_for_its_days_comparison(relay, clock):
    with relay.service.db.write() as tx:
        days.lay_out(tx, relay.service.settings.timezone)
        registry.check_in(tx, "worker", ["caserelay.proof"], tx.now + timedelta(hours=1))
    finish_closures(relay, clock, clock() - timedelta(days=3))
    prune(relay)
    assert rows_in(relay, callouts) == 1


def test_pruning_goes_on_after_the_org_is_disconnected(relay, clock):
    with relay.service.db.write() as tx:
        tx.execute(insert(periodic_jobs).values(name="reconcile"))
        checkpoints.put(tx, checkpoints.Name.RECONCILED, "2026-01-01T00:00:00Z")
    finish_closures(relay, clock, clock() - timedelta(days=3))
    prune(relay)
    assert rows_in(relay, callouts) == 0


def test_the_boundary_never_passes_the_present(relay, clock):
    finish_closures(relay, clock, clock() + timedelta(seconds=4))
    prune(relay)
    assert relay.push(closed(1, clock())) == {"queued": 1}
