"""Jobs that are claimed ahead of a slot."""

import pytest
from sqlalchemy import func, select

from app.callouts import kind
from app.db.schema import attempts, jobs
from app.queue import claim_ahead
from tests.support.events import closed
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def always_quick(monkeypatch):
    """However slow this machine is."""
    monkeypatch.setattr(kind, "QUICK_MS", 60_000)


def count(relay, table, *conditions):
    with relay.service.db.read() as tx:
        return tx.scalar(select(func.count()).select_from(table).where(*conditions))


def stall_with_jobs_ahead(relay, sim):
    """Let a few requests through at a time, until five are held while others are claimed and not sent."""
    api, allowed = sim.workforce, 0
    api.on_taken_up = lambda: len(api.requests) >= allowed and api.hold()
    relay.push(*map(closed, range(600)))
    while True:
        until(lambda allowed=allowed: len(api.requests) >= allowed and api.in_flight == 5)
        if count(relay, attempts) > len(api.requests):
            api.on_taken_up = lambda: None
            return
        allowed = len(api.requests) + 12
        api.release()


def test_they_hold_no_slot_and_break_no_limit(start_relay, sim, monkeypatch):
    monkeypatch.setattr(claim_ahead, "MAX_WAIT", 600)
    relay, _ = (start_relay(max_running_jobs=5) for _ in range(2))
    stall_with_jobs_ahead(relay, sim)
    until(lambda: sim.workforce.in_flight == relay.api("stats")["running"] == 5)
    sim.workforce.release()
    relay.wait_for("delivered", 600)
    assert (sim.workforce.peak, len(sim.workforce.requests), count(relay, attempts)) == (5, 600, 600)


def test_a_worker_that_is_left_without_a_slot_hands_them_back(start_relay, sim, monkeypatch):
    monkeypatch.setattr(claim_ahead, "MAX_WAIT", 600)
    relay = start_relay(max_running_jobs=5)
    stall_with_jobs_ahead(relay, sim)
    # From here on no reply is quick enough to pass its slot on.
    monkeypatch.setattr(kind, "QUICK_MS", 0)
    sim.workforce.release()
    relay.wait_for("delivered", 600)
    assert len(sim.workforce.requests) == count(relay, attempts) == 600


@pytest.mark.parametrize("why", ["expiry", "pause"])
def test_those_that_never_start_leave_no_attempt(start_relay, sim, monkeypatch, why):
    monkeypatch.setattr(claim_ahead, "MAX_WAIT", 0.5 if why == "expiry" else 600)
    relay = start_relay(max_running_jobs=5)
    stall_with_jobs_ahead(relay, sim)
    if why == "pause":
        relay.act("pause")
    until(
        lambda: not count(relay, jobs, jobs.c.ahead) and count(relay, attempts) == len(sim.workforce.requests)
    )
    assert count(relay, attempts, attempts.c.outcome == "unknown") == 0


def test_a_stop_hands_them_back(start_relay, sim, monkeypatch):
    monkeypatch.setattr(claim_ahead, "MAX_WAIT", 600)
    first = start_relay(max_running_jobs=5)
    stall_with_jobs_ahead(first, sim)
    sim.workforce.release()
    first.stop()
    relay = start_relay()
    relay.wait_for("delivered", 600)
    assert len(sim.workforce.requests) == count(relay, attempts) == 600
