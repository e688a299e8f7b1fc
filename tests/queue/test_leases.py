"""What a worker does when it cannot keep its leases."""

from sqlalchemy import update

from app.db import DatabaseUnavailable
from app.db.schema import jobs
from app.queue import worker
from tests.support.events import closed
from tests.support.waiting import until


def outcomes(relay):
    return [attempt["outcome"] for attempt in relay.api("callouts/1")["attempts"]]


def take_database_away(relay, monkeypatch):
    tries = []

    def away():
        tries.append(1)
        raise DatabaseUnavailable("away")

    monkeypatch.setattr(relay.service.db, "write", away)
    return tries


def test_a_worker_that_cannot_renew_hangs_up(start_relay, sim, monkeypatch):
    relay = start_relay(lease_seconds=2, workforce_timeout=600)
    sim.workforce.hold()
    relay.push(closed(1))
    until(lambda: sim.workforce.in_flight)
    take_database_away(relay, monkeypatch)
    until(lambda: not sim.workforce.in_flight)
    assert relay.ingest("events", json=closed(2)).status_code == 503

    monkeypatch.undo()
    sim.workforce.release()
    relay.wait_for("delivered")
    *lost, last = outcomes(relay)
    assert (set(lost), last) == ({"unknown"}, "success")


def test_a_result_is_kept_while_the_database_is_away(relay, sim, monkeypatch):
    sim.workforce.hold()
    relay.push(closed(1))
    until(lambda: sim.workforce.in_flight)
    tries = take_database_away(relay, monkeypatch)
    sim.workforce.release()
    until(lambda: len(tries) >= 3)
    monkeypatch.undo()
    relay.wait_for("delivered")
    assert (outcomes(relay), len(sim.workforce.requests)) == (["success"], 1)


def test_a_worker_stops_a_job_that_has_become_anothers(start_relay, sim, monkeypatch):
    monkeypatch.setattr(worker, "LONGEST_BEAT", 0.05)
    relay = start_relay(lease_seconds=600, workforce_timeout=600)
    sim.workforce.hold()
    relay.push(closed(1))
    until(lambda: sim.workforce.in_flight)
    with relay.service.db.write() as tx:
        tx.execute(update(jobs).where(jobs.c.claim.is_not(None)).values(claim=jobs.c.claim + 1))
    first = sim.workforce.requests[0]
    until(lambda: not any(request is first for request in sim.workforce.open_requests))
    assert outcomes(relay)[0] == "unknown"
