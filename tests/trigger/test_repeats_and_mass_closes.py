"""REPEAT_WINDOW and HOLD_ABOVE."""

import random
from collections import Counter
from datetime import timedelta
from itertools import permutations

import pytest

from app.simulator import Reply
from tests.support.events import AGENT_A, AGENT_B, case_id, closed, webhook
from tests.support.marks import on_sqlite


@pytest.fixture
def closure(world):
    """An event that closes a Case, so many minutes after a time ten hours ago."""
    start = world.now - timedelta(hours=10)
    return lambda number, minute=0, by=AGENT_A: webhook(
        closed(number, start + timedelta(minutes=minute), by), by
    )


def states(world):
    return {state: count for state, count in world.api("stats")["callouts"].items() if count}


def sent(world):
    world.let_pass(seconds=10)
    return Counter((request.case_id, request.agent_id) for request in world.workforce.accepted)


@on_sqlite
def test_an_agent_is_credited_once_within_the_window(world, closure):
    world.start(org=False, repeat_window=3600)
    for minute, by in [(0, AGENT_A), (20, AGENT_B), (50, AGENT_A), (100, AGENT_A)]:
        world.push(closure(1, minute, by))
        world.let_pass(seconds=2)
    assert sent(world) == {(case_id(1), AGENT_A): 2, (case_id(1), AGENT_B): 1}
    assert [event["reason"] for event in world.api("events")["items"]].count("repeat") == 1
    repeat = world.command("preview", 1, "--json").json()["closures"][2]
    assert (repeat["outcome"], repeat["reason"]) == ("left_out", "repeat")

    world.start(org=False)
    world.push(closure(1, 50))
    assert sent(world).total() == 3


@on_sqlite
@pytest.mark.parametrize("is_paused", [False, True])
def test_one_of_the_repeats_goes_in_any_order_of_arrival(world, closure, is_paused):
    world.start(org=False, repeat_window=3600)
    world.act("pause" if is_paused else "resume")
    orders = list(permutations([0, 20, 40]))
    for step in range(3):
        world.push(*(closure(number, order[step]) for number, order in enumerate(orders)))
        world.let_pass(seconds=2)
    world.act("resume")
    assert sent(world) == {(case_id(number), AGENT_A): 1 for number in range(len(orders))}


@on_sqlite
def test_a_new_window_applies_to_what_waits_and_an_operator_outranks_it(world, closure):
    world.start(org=False)
    world.act("pause")
    world.push(closure(1), closure(1, 20))
    world.start(org=False, repeat_window=3600)
    world.act("resume")
    assert sent(world).total() == 1
    assert world.api("callouts/2")["reason"].startswith("left out: the same agent closed")
    world.act("callouts/2/resend").raise_for_status()
    world.push(closure(1, 20))
    assert sent(world).total() == 2


@on_sqlite
def test_a_mass_close_is_held_though_it_comes_late_and_out_of_order(world, closure):
    world.start(org=False, hold_above=100)
    events = [closure(number, number / 200) for number in range(5000)]
    random.Random(0).shuffle(events)
    world.push(*events[:60])
    assert sent(world).total() == 60
    world.act("pause")
    world.push(*events[60:100])
    assert states(world) == {"delivered": 60, "pending": 40}
    world.push(*events[100:4000])
    world.push(closure(6000, 10, AGENT_B), closure(6001, 120))
    world.act("resume")
    assert (sent(world).total(), states(world)["held"]) == (62, 3940)
    [problem] = [each for each in world.api("stats")["problems"] if each["name"] == "held"]
    assert f"{AGENT_A} closed 4,000 Cases within an hour, and has 3,940 held" in problem["summary"]

    assert world.command(*problem["steps"][1]["command"].split()[1:], "--yes").code == 0
    world.push(*events[4000:])
    assert states(world) == {"delivered": 62, "cancelled": 3940, "held": 1000}


def test_only_an_operator_releases_them_and_that_is_final(world, closure):
    world.start(org=False, hold_above=3)
    events = [closure(number, number) for number in range(5)]
    world.push(*events)
    assert {event["verdict"] for event in world.api("events")["items"]} == {"held"}
    world.start(org=False)
    world.push(*events)
    assert (sent(world), world.api("callouts/1")["reason_code"]) == ({}, "too_many")

    world.act("pause")
    assert world.command("resend", "--state", "held", "--yes").code == 0
    world.start(org=False, hold_above=2)
    world.push(*events, closure(5, 5))
    world.act("resume")
    assert (sent(world).total(), states(world)) == (5, {"delivered": 5, "held": 1})


@on_sqlite
def test_the_hour_slides_by_closure_time(world, closure):
    world.start(org=False, hold_above=3)
    world.act("pause")
    world.push(*(closure(minute, minute) for minute in range(0, 300, 20)))
    assert states(world) == {"pending": 15}
    world.push(closure(1, 110))
    assert sorted(int(each["case_number"]) for each in world.callouts(state="held")) == [
        1,
        60,
        80,
        100,
        120,
        140,
        160,
    ]


@on_sqlite
def test_a_new_limit_holds_what_waits_unless_the_api_may_have_counted_it(world, closure):
    world.start(org=False, retry_delays="30")
    world.workforce.script(Reply(504))
    world.push(closure(0))
    world.let_pass(seconds=2)
    world.act("pause")
    world.push(closure(1), closure(2))
    world.start(org=False, hold_above=2)
    world.let_pass(seconds=2)
    assert states(world) == {"retrying": 1, "held": 2}


@on_sqlite
def test_a_backfill_is_not_held_and_makes_no_live_closure_one_too_many(world):
    agent = world.org.agents[0]
    world.org.close(world.org.create_cases(10), agent)
    world.skip(minutes=10)
    world.start(hold_above=3)
    world.command("backfill", "--since", (world.now - timedelta(hours=1)).isoformat(), "--yes")
    world.let_pass(seconds=20)
    world.close_cases(3, agent)
    assert sent(world).total() == 13

    world.close_cases(1, agent)
    assert "Agent 01" in world.api("stats")["problems"][0]["summary"]
