"""What a worker does when it cannot keep its leases."""

from unittest.mock import patch

from sqlalchemy import update

from app.db import Database, DatabaseUnavailable
from app.db.schema import jobs
from app.simulator import Reply
from tests.support.events import closed


def start_request(world, lasting):
    world.start(org=False)
    world.workforce.script(Reply(delay_seconds=lasting))
    [case] = world.close_cases()
    world.let_pass(seconds=1)
    return case


def outcomes(world, case):
    return [attempt["outcome"] for attempt in world.callout(case)["attempts"]]


def database_away():
    return patch.object(Database, "write", side_effect=DatabaseUnavailable("away"))


def test_a_worker_that_cannot_beat_hangs_up_before_its_lease_ends(world):
    case = start_request(world, lasting=25)
    with database_away():
        world.let_pass(seconds=13)
        assert not world.workforce.in_flight
        assert world.ingest("events", json=closed(2)).status_code == 503
    world.let_pass(seconds=5)
    assert outcomes(world, case) == ["unknown", "success"]


def test_a_result_is_kept_while_the_database_is_away(world):
    case = start_request(world, lasting=2)
    with database_away():
        world.let_pass(seconds=20)
    world.let_pass(seconds=5)
    assert (outcomes(world, case), len(world.workforce.requests)) == (["success"], 1)


def test_a_worker_stops_a_job_that_has_become_anothers(world):
    case = start_request(world, lasting=25)
    with world.workers[0].service.db.write() as tx:
        tx.execute(update(jobs).where(jobs.c.claim.is_not(None)).values(claim=jobs.c.claim + 1))
    world.let_pass(seconds=10)
    assert (outcomes(world, case), world.workforce.in_flight) == (["unknown", "success"], 0)
