"""When a callout is tried next: its due time, the pause, a free slot and the pace."""

from itertools import pairwise

import pytest

from app.simulator import Reply
from tests.support.marks import on_sqlite

# Lets hours pass in steps of most of a minute.
SLOW = {"org": False, "lease_seconds": 120}


def gaps(requests):
    return [(later.arrived_at - first.arrived_at).total_seconds() for first, later in pairwise(requests)]


def outcomes(world, case):
    return [attempt["outcome"] for attempt in world.callout(case)["attempts"]]


def test_each_failure_sets_the_next_delay(world):
    world.start(**SLOW, retry_delays="100,300", alert_after=86400)
    world.workforce.outage = "500"
    [case] = world.close_cases()
    world.let_pass(until=lambda: len(world.requests(case)) == 4, hours=1, step=10)
    first, *later = gaps(world.requests(case))
    assert 80 <= first <= 130 and all(240 <= gap <= 370 for gap in later)


@pytest.mark.parametrize("status", [429, 504])
def test_another_success_does_not_bring_a_retry_forward(world, status):
    world.start(**SLOW, retry_delays="600")
    world.workforce.script(Reply(status))
    [case] = world.close_cases()
    world.let_pass(seconds=1)
    world.close_cases()
    world.let_pass(minutes=13, step=20)
    (gap,) = gaps(world.requests(case))
    assert gap >= 480


def test_the_success_that_ends_an_outage_makes_retries_due_except_for_retry_after(world):
    world.start(**SLOW, retry_delays="1800")
    world.workforce.script(Reply(429, headers={"Retry-After": "3000"}))
    [asked_to_wait] = world.close_cases()
    world.let_pass(seconds=1)
    world.workforce.outage = "500"
    world.close_cases(5)
    world.let_pass(minutes=10, step=10)
    # From the second minute on, one is brought forward each minute.
    assert 6 + 7 <= len(world.workforce.requests) <= 6 + 9

    world.workforce.outage = None
    world.let_pass(seconds=80, step=5)
    assert (world.count("delivered"), len(world.requests(asked_to_wait))) == (5, 1)


def test_after_two_unknowns_it_waits_for_another_success(world):
    world.start(org=False)
    world.workforce.script(Reply(504), Reply(504))
    [case] = world.close_cases()
    world.let_pass(seconds=90)
    assert outcomes(world, case) == ["unknown"] * 2
    world.close_cases()
    world.let_pass(seconds=10)
    assert outcomes(world, case) == ["unknown", "unknown", "success"]


def test_a_bad_case_does_not_keep_unsure_callouts_waiting(world):
    world.start(**SLOW)
    world.workforce.outage = "hang"
    cases = world.close_cases(3)
    world.let_pass(until=lambda: len(world.workforce.requests) == 6, minutes=2)
    world.workforce.outage = None
    world.workforce.failing_ids.update(world.close_cases())
    world.let_pass(minutes=3, step=5)
    assert [outcomes(world, case) for case in cases] == [["unknown", "unknown", "success"]] * 3


@pytest.mark.parametrize("outage", ["404", "410", "500", "502", "503", "drop"])
@on_sqlite
def test_a_dead_api_gets_few_requests_and_fails_nothing(world, outage):
    world.start(org=False)
    world.workforce.outage = outage
    world.close_cases(100), world.close_cases(100), world.close_cases(100)
    world.let_pass(seconds=12)
    assert len(world.workforce.requests) <= (200 if outage == "500" else 65)
    assert (world.api("stats")["breaker"], world.count("failed")) == ("open", 0)

    world.workforce.outage = None
    world.let_pass(seconds=45)
    assert (world.api("stats")["breaker"], world.count("delivered")) == ("closed", 300)


@on_sqlite
def test_bad_cases_at_the_head_delay_the_rest_by_a_tenth_of_a_second_each(world):
    world.start(org=False)
    world.act("pause")
    world.workforce.failing_ids.update(world.close_cases(100) + world.close_cases(100))
    world.close_cases(5)
    world.act("resume")
    world.let_pass(seconds=20)
    assert world.count("delivered") == 5


def test_the_rate_limit_is_shared_by_all_workers(world):
    world.start(org=False, workers=2, workforce_rate_limit=2)
    world.close_cases(10)
    world.let_pass(seconds=6, step=0.1)
    assert world.count("delivered") == 10
    assert min(gaps(world.workforce.requests)) >= 0.44


def test_a_callout_gives_up_when_it_is_old_and_there_is_no_outage(world):
    world.start(**SLOW, give_up_after=86400)
    world.workforce.failing_ids.update(world.close_cases())
    world.let_pass(seconds=10)
    world.close_cases()
    world.let_pass(seconds=1)
    world.skip(days=2)
    world.let_pass(seconds=10)
    world.close_cases()
    world.let_pass(until=lambda: world.count("failed"), hours=1, step=50)
    assert world.count("failed") == 1
