"""The concurrency limit falls when the workforce API is overloaded, and not for failures that are random."""

import pytest

from app.simulator import Reply


def limit(world):
    return world.api("stats")["window"]


def answer(world, *replies):
    """One new closure for each reply, one after another."""
    for reply in replies:
        world.workforce.script(reply)
        world.close_cases()
        world.let_pass(seconds=1 + reply.delay_seconds, step=7)


@pytest.fixture(autouse=True)
def started(world):
    world.start(org=False, retry_delays="86400", alert_after=86400)


@pytest.mark.parametrize(
    ("status", "after_ten"), [(500, 50), (409, 50), (422, 50), (502, 45), (401, 45), (503, 39), (429, 39)]
)
def test_each_kind_of_failure_has_its_own_cost(world, status, after_ten):
    answer(world, *[Reply(status)] * 10, Reply(500))
    assert after_ten - 1 <= limit(world) <= after_ten


def test_it_stays_up_while_three_requests_in_ten_are_refused_or_time_out(world):
    answer(world, *([Reply(503)] * 3 + [Reply()] * 7) * 3, *([Reply(504)] * 3 + [Reply()] * 7) * 3)
    assert limit(world) == 50


def test_a_slow_success_hardly_raises_it(world):
    answer(world, *[Reply(502)] * 10, *[Reply(delay_seconds=16)] * 10)
    assert limit(world) == 45
    answer(world, *[Reply(delay_seconds=14)] * 10)
    assert limit(world) == 50


def test_a_long_outage_lowers_it_no_further_than_its_first_failures_did(world):
    world.start(org=False)
    world.workforce.outage = "502"
    world.close_cases(20)
    world.let_pass(seconds=1)
    world.workforce.outage = "503"
    world.close_cases(50)
    world.let_pass(minutes=10, step=7)
    world.workforce.outage, world.workforce.latency = None, 10
    world.let_pass(minutes=2, until=lambda: world.count("delivered"))
    assert limit(world) == 40


def test_it_settles_at_what_the_api_can_take(world):
    world.start(org=False)
    api = world.workforce
    api.capacity, api.latency = 8, 2
    for _ in range(6):
        world.close_cases(100)
    world.let_pass(seconds=120)
    assert len(api.accepted) >= 0.85 * 8 * 120 / 2
    assert len(api.accepted) >= 0.65 * len(api.requests)


def test_a_retry_does_not_wait_behind_closures_that_came_due_after_it(world):
    world.start(org=False, max_running_jobs=2)
    world.workforce.latency = 2
    world.workforce.script(Reply(500))
    [case] = world.close_cases()
    # The API takes one closure a second, and slightly more arrive.
    for _ in range(6):
        world.close_cases(6)
        world.let_pass(seconds=5)
    assert world.callout(case)["state"] == "delivered" and world.count("pending") > 0


def test_a_callout_keeps_its_place_while_its_receipt_is_read(world):
    world.start(max_running_jobs=2)
    world.workforce.latency = 2
    world.act("pause")
    earlier = world.close_cases(5)
    world.let_pass(seconds=5)
    world.skip(minutes=5)
    world.let_pass(seconds=20)
    world.close_cases(40)
    world.let_pass(seconds=5)
    world.act("resume")
    world.let_pass(seconds=12)
    assert [len(world.requests(case)) for case in earlier] == [1] * 5
