"""A takeover uses no wall clock, and a clock that is set stops nothing and ages nothing."""

from datetime import datetime, timedelta

import pytest

from app.core.times import iso, parse_time
from app.simulator import Reply
from tests.support.marks import on_sqlite

YEAR = 365 * 86400


@pytest.mark.parametrize("seconds", [59, 61, YEAR, -61, -YEAR])
def test_a_step_while_requests_are_out_repeats_none(world, seconds):
    world.start(org=False, workers=2)
    world.workforce.latency = 25
    world.close_cases(60)
    world.let_pass(seconds=4)
    world.step_clock(seconds=seconds)
    world.let_pass(seconds=55)
    assert (len(world.workforce.requests), world.workforce.peak, world.count("delivered")) == (60, 50, 60)


@pytest.mark.parametrize("seconds", [0, YEAR, -YEAR])
def test_a_dead_workers_job_is_taken_after_its_lease_whatever_the_clock_says(world, seconds):
    world.start(org=False)
    world.workforce.latency = 25
    [case] = world.close_cases()
    world.let_pass(seconds=1)
    world.kill(*world.workers)
    world.step_clock(seconds=seconds)
    world.add_worker()
    world.let_pass(seconds=14)
    assert len(world.requests(case)) == 1
    world.let_pass(seconds=4)
    assert (len(world.requests(case)), world.api("stats")["workers"]) == (2, 1)


def test_what_was_scheduled_by_a_clock_a_year_ahead_is_due_when_it_is_corrected(world):
    world.start(workforce_rate_limit=1)
    world.step_clock(days=365)
    world.workforce.outage = "500"
    [case] = world.close_cases()
    world.let_pass(seconds=40)
    world.workforce.outage = None
    world.org.close(unheard := world.org.create_cases(1))

    world.step_clock(days=-365)
    world.let_pass(seconds=70)
    assert all(world.org.case(each)["Secret_Key__c"] for each in (case, *unheard))
    assert world.problems() == []


@pytest.mark.parametrize("days", [365, -365])
@pytest.mark.parametrize("at_first_start", [True, False])
@on_sqlite
def test_with_an_org_a_wrong_clock_is_named_and_each_closure_is_sent(world, days, at_first_start):
    world.org.close(world.org.create_cases(1), at=world.now - timedelta(days=30))
    if not at_first_start:
        world.start()
    world.step_clock(days=days)
    world.start()
    world.let_pass(seconds=5)
    cases = world.close_cases()
    world.org.close(unheard := world.org.create_cases(1))
    world.let_pass(minutes=6, step=7)
    assert world.problems() == ["clock_wrong"]

    world.step_clock(days=-days)
    world.org.close(later := world.org.create_cases(1))
    world.let_pass(minutes=6, step=7)
    assert sorted(request.case_id for request in world.workforce.requests) == sorted(cases + unheard + later)
    assert "clock_wrong" not in world.problems()


@pytest.mark.parametrize("org", [True, False])
def test_a_clock_a_year_ahead_prunes_nothing_and_gives_nothing_up(world, org):
    world.start(org=org, workforce_key_field="none")
    world.workforce.failing_ids.update(world.close_cases())
    world.let_pass(seconds=2)
    world.close_cases()
    world.let_pass(seconds=40)
    world.step_clock(days=365)
    world.let_pass(seconds=60)
    assert sorted(callout["state"] for callout in world.callouts()) == ["delivered", "retrying"]
    assert len(world.api("events")["items"]) >= 2


def test_with_no_org_a_host_that_sleeps_at_night_prunes_and_gives_up(world):
    world.start(org=False, retention_days=2, workforce_key_field="none")
    world.workforce.failing_ids.update(bad := world.close_cases())
    world.let_pass(seconds=2)
    [first] = world.close_cases()
    for _ in range(8):
        world.let_pass(seconds=10)
        world.skip(hours=16)
        world.close_cases()
    world.let_pass(seconds=10)
    assert (world.callout(bad[0])["state"], world.callouts(case_id=first)) == ("failed", [])


def test_with_no_org_a_first_start_a_year_ahead_leaves_nothing_out_afterwards(world):
    world.step_clock(days=365)
    world.start(org=False)
    world.step_clock(days=-365)
    world.close_cases()
    world.let_pass(seconds=5)
    assert world.count("delivered") == 1


def test_a_closure_from_the_future_is_sent_when_its_time_comes(world):
    world.start(org=False)
    soon = iso(world.now + timedelta(hours=1))
    world.push(
        {
            "Id": "500xx000000AbCd",
            "IsClosed": True,
            "ClosedDate": soon,
            "LastModifiedById": world.org.agents[0],
        }
    )
    world.let_pass(seconds=70)
    assert world.count("held") == 1
    world.skip(hours=1)
    world.let_pass(seconds=5)
    assert world.count("delivered") == 1


def test_a_step_back_that_is_too_small_for_a_gap_delays_no_retry_and_no_periodic_job(world):
    world.start(retry_delays="2", writeback_interval=1)
    world.workforce.script(Reply(500))
    [case] = world.close_cases()
    world.let_pass(seconds=1)
    world.step_clock(seconds=-50)
    world.let_pass(seconds=8)
    assert world.org.case(case)["Secret_Key__c"]


@pytest.mark.parametrize("days", [365, -365])
def test_a_delivery_under_a_wrong_clock_is_dated_by_the_orgs_time(world, days):
    world.start()
    world.let_pass(seconds=2)
    world.step_clock(days=days)
    world.let_pass(seconds=6)
    [case] = world.close_cases()
    world.let_pass(seconds=40)
    callout = world.callout(case)
    times = callout["closed_at"], callout["attempts"][0]["started_at"], callout["delivered_at"]
    closed_at, *delivered = map(datetime.fromisoformat, times)
    assert [abs(at - closed_at) < timedelta(minutes=1) for at in delivered] == [True, True]


@pytest.mark.parametrize("is_wrong_at_first", [False, True])
@pytest.mark.parametrize("seconds", [YEAR, -YEAR, 3600])
def test_a_request_that_is_out_while_the_clock_is_set_gets_its_true_time(world, seconds, is_wrong_at_first):
    world.step_clock(seconds=seconds * is_wrong_at_first)
    world.start()
    world.workforce.latency = 20
    world.let_pass(seconds=5)
    [case] = world.close_cases()
    world.let_pass(seconds=90, until=lambda: world.workforce.in_flight)
    began = world.now
    world.step_clock(seconds=-seconds if is_wrong_at_first else seconds)
    world.let_pass(seconds=25)
    callout = world.callout(case)
    assert abs(parse_time(callout["attempts"][0]["started_at"]) - began) < timedelta(seconds=4)
    assert abs((parse_time(callout["delivered_at"]) - began).total_seconds() - 20) < 4


def test_a_clock_a_year_behind_prunes_no_new_event(world):
    world.start()
    world.close_cases()
    world.let_pass(seconds=5)
    world.step_clock(days=-365)
    [case] = world.close_cases()
    world.let_pass(seconds=60)
    assert "clock_wrong" in world.problems()
    assert "outbound_message" in {event["source"] for event in world.api("events", case_id=case)["items"]}


@pytest.mark.parametrize("days", [1, 365])
def test_correcting_a_slow_clock_makes_a_failing_callout_overdue_no_sooner(world, days):
    world.start()
    world.step_clock(days=-days)
    world.let_pass(seconds=6)
    world.workforce.outage = "503"
    [failing] = world.close_cases()
    world.let_pass(seconds=60)
    assert world.callout(failing)["state"] == "retrying"

    world.step_clock(days=days)
    world.let_pass(seconds=10)
    assert world.api("stats")["long_failing"] == 0

    world.let_pass(minutes=61, step=30)
    assert world.api("stats")["long_failing"] == 1
