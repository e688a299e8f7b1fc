"""Without an operator's word, a closure gets at most five requests that the API may have counted (G10)."""

from collections import Counter

import pytest

from app.simulator import Reply
from tests.support.events import AGENT_A, AGENT_B, case_id, change_event, closed
from tests.support.marks import on_sqlite

# With no org and a poll cycle each 45 s, an hour takes a fraction of a second.
HOURS = {"org": False, "lease_seconds": 90, "reconcile_interval": 3600}


def requests(world):
    return Counter(request.case_id for request in world.workforce.requests)


def keys(world):
    return [request.idempotency_key for request in world.workforce.requests]


@pytest.mark.parametrize(
    "reply", [Reply(504), Reply(200, "<html>Thank you</html>"), Reply(200, delay_seconds=60)], ids=str
)
@on_sqlite
def test_an_api_that_accepts_and_never_says_so_counts_five_at_most(world, reply):
    world.start(**HOURS)
    world.workforce.success = reply
    cases = world.close_cases(2)
    for _ in range(7):
        world.let_pass(minutes=2, step=30)
        world.skip(hours=6)
    assert Counter(request.case_id for request in world.workforce.accepted) == dict.fromkeys(cases, 5)
    assert world.count("failed") == 2


@pytest.mark.parametrize("count", [3, 200])
@on_sqlite
def test_six_hours_without_an_answer_fail_nothing(world, count):
    world.start(**HOURS, retry_delays="120,600")
    world.workforce.outage = "drop"
    world.close_cases(count)
    world.let_pass(hours=6, step=45)
    assert max(requests(world).values()) <= 4
    world.workforce.outage = None
    world.let_pass(hours=1, step=45, until=lambda: len(world.workforce.accepted) == count)
    assert world.count("delivered") == count


def test_a_closure_that_never_gets_an_answer_fails_after_five(world):
    world.start(org=False, retry_delays="5")
    too_late = Reply(delay_seconds=60)
    world.workforce.script(too_late, too_late)
    [case] = world.close_cases()
    world.let_pass(seconds=100)
    assert len(world.requests(case)) == 2

    for _ in range(3):
        world.workforce.script(Reply(), too_late)
        world.close_cases()
        world.let_pass(seconds=60)
    assert (len(world.requests(case)), world.callout(case)["state"]) == (5, "failed")
    assert "may already have received this closure" in world.callout(case)["reason"]

    world.act(f"callouts/{world.callout(case)['id']}/resend").raise_for_status()
    world.let_pass(seconds=1)
    assert world.callout(case)["state"] == "delivered"
    assert len({request.idempotency_key for request in world.requests(case)}) == 1


def test_lost_workers_spend_no_more_than_any_two_unknown_attempts(world):
    world.start(org=False)
    world.workforce.outage = "hang"
    [case] = world.close_cases()
    for _ in range(5):
        world.let_pass(seconds=18)
        world.kill(*world.workers)
        world.add_worker()
    assert (len(world.requests(case)), world.callout(case)["state"]) == (2, "retrying")


def test_the_success_that_ends_an_outage_makes_the_retries_due(world):
    world.start(org=False, retry_delays="1800")
    world.workforce.script(Reply(429, headers={"Retry-After": "3000"}))
    [told_to_wait] = world.close_cases()
    world.let_pass(seconds=1)
    world.workforce.outage = "500"
    world.close_cases(5)
    world.let_pass(minutes=3, step=7)
    world.workforce.outage = None
    world.close_cases()
    world.let_pass(seconds=5)
    assert [callout["case_id"] for callout in world.callouts(state="retrying")] == [told_to_wait]


def test_successes_do_not_make_bad_cases_loop(world):
    world.start(org=False, retry_delays="1800")
    world.workforce.failing_ids.update(bad := world.close_cases(5))
    for _ in range(5):
        world.let_pass(minutes=1, step=7)
        world.close_cases()
    assert [requests(world)[case] for case in bad] == [1] * 5


@pytest.mark.parametrize(("fault", "agents"), [("500", [AGENT_A, AGENT_B]), ("drop", [AGENT_A, AGENT_A])])
def test_a_correction_gets_a_new_key_and_never_follows_an_unknown_attempt(world, fault, agents):
    world.start(org=False)
    world.workforce.outage, world.workforce.latency, at = fault, 2, world.now
    world.push(closed(1, at, AGENT_A))
    world.let_pass(seconds=1)
    world.push(change_event([case_id(1)], at, AGENT_B))
    world.workforce.outage = None
    world.let_pass(seconds=20)
    assert [request.agent_id for request in world.workforce.requests] == agents
    assert len(set(keys(world))) == len(set(agents))


@pytest.mark.parametrize("force", [False, True])
def test_a_resend_keeps_the_key_of_a_request_that_the_api_may_have_received(world, force):
    world.start(org=False, retry_delays="1,600")
    world.workforce.script(Reply(504), Reply(500))
    world.close_cases()
    world.let_pass(seconds=10)
    world.act("callouts/1/resend", force=force).raise_for_status()
    world.let_pass(seconds=1)
    assert (world.count("delivered"), len(keys(world)), len(set(keys(world)))) == (1, 3, 1)


def test_a_resend_gets_past_a_failure_that_the_api_replays(world):
    world.start(org=False, retry_delays="1,600")
    world.workforce.idempotent = world.workforce.replays_errors = True
    world.workforce.script(Reply(500))
    world.close_cases()
    world.let_pass(seconds=10)
    world.act("callouts/1/resend").raise_for_status()
    world.let_pass(seconds=1)
    assert [request.status for request in world.workforce.requests] == [500, 500, 200]


def test_a_repeat_that_meets_the_running_first_request_is_retried(world):
    world.start(org=False)
    world.workforce.idempotent = True
    world.workforce.script(Reply(delay_seconds=50))
    world.close_cases()
    world.let_pass(seconds=90)
    assert [request.status for request in world.workforce.requests] == [None, 409, 200]
    assert (world.count("delivered"), len(world.workforce.accepted)) == (1, 1)
