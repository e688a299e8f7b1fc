"""What the org refuses is tried again, whatever the error, and is one problem meanwhile."""

from random import Random

import pytest

from app.simulator import Reply
from tests.reports.conftest import console_of
from tests.support.events import change_event
from tests.support.marks import on_sqlite


def refuse(org, how, cases):
    org.validation_rule = "Closed Cases are locked" if how == "a rule" and cases else None
    org.trigger_failing_ids = set(cases if how == "a trigger" else ())
    org.locked_ids = set(cases if how == "a lock" else ())


def has_its_key(world, case):
    return world.org.case(case)["Secret_Key__c"] == world.requests(case)[-1].secret_key


def calls_for_keys(world):
    return sum(call.method == "PATCH" or "Sent_For__c != null" in str(call) for call in world.org.calls)


def close_many(world, count):
    return [case for _ in range(count // 100) for case in world.close_cases(100)]


@pytest.mark.parametrize("how", ["a rule", "a trigger", "a lock"])
def test_a_refused_key_is_tried_ever_more_slowly_and_is_a_problem_from_the_third_refusal(world, how):
    world.start()
    refuse(world.org, how, cases := world.close_cases())
    seen = []
    for seconds in (35, 30, 90, 40, 560, 60):
        world.let_pass(seconds=seconds, step=5)
        seen.append((calls_for_keys(world), world.callout(cases[0])["writeback"], world.problems()))
    assert seen == [
        (1, "pending", []),
        (2, "failed", []),
        (2, "failed", []),
        (3, "failed", ["writeback_stuck"]),
        (3, "failed", ["writeback_stuck"]),
        (4, "failed", ["writeback_stuck"]),
    ]

    refuse(world.org, how, [])
    world.skip(hours=1)
    world.let_pass(seconds=5)
    assert (has_its_key(world, cases[0]), world.problems()) == (True, [])


def test_the_headline_names_a_key_that_was_refused_twice_unless_it_is_dismissed(world):
    world.start()
    refuse(world.org, "a lock", world.close_cases())
    world.let_pass(seconds=70, step=5)
    assert world.health() == "Salesforce has refused 1 key twice. caserelay keeps trying."
    world.command("dismiss-keys")
    assert world.health().startswith("All is well")


def test_an_org_that_locks_every_row_delays_only_the_keys(world):
    world.start()
    world.org.outage = "lock"
    cases = world.close_cases(3)
    world.let_pass(seconds=70, step=7)
    assert [(each["state"], each["writeback"]) for each in world.callouts()] == [("delivered", "failed")] * 3
    world.org.outage = None
    world.let_pass(minutes=3, step=7)
    assert (all(has_its_key(world, case) for case in cases), len(world.workforce.requests)) == (True, 3)


def test_a_case_that_is_locked_for_a_minute_gets_its_key_without_a_problem_among_bad_ones(world):
    world.start()
    world.org.trigger_failing_ids.update(close_many(world, 200))
    world.let_pass(seconds=40, step=5)
    assert world.command("dismiss-keys").code == 0
    world.org.locked_ids.update(cases := world.close_cases())
    for second in range(0, 180, 5):
        if second == 60:
            world.org.locked_ids.clear()
            world.command("dismiss-keys")
        world.let_pass(seconds=5, step=5)
        assert world.problems() == []
    assert has_its_key(world, cases[0])


@pytest.mark.parametrize("order", ["bad first", "healthy first", "healthy between", "mixed"])
def test_healthy_keys_are_written_in_the_first_run_however_many_cases_are_bad(world, order):
    world.start(org=False)
    cases = close_many(world, 300 if order == "mixed" else 900)
    world.let_pass(seconds=5)
    healthy = {
        "bad first": cases[750:],
        "healthy first": cases[:150],
        "healthy between": cases[330:480],
        "mixed": Random(1).sample(cases, 150),
    }[order]
    world.org.trigger_failing_ids.update(set(cases) - set(healthy))
    world.start()
    world.let_pass(seconds=5)
    assert [case for case in healthy if not has_its_key(world, case)] == []


@pytest.mark.parametrize("how", ["a rule", "a trigger"])
@on_sqlite
def test_1000_keys_that_were_refused_at_different_times_share_their_hourly_calls(world, how):
    world.start()
    cases = []
    for _ in range(10):
        refuse(world.org, how, cases := cases + world.close_cases(100))
        world.let_pass(seconds=35, step=7)
    world.let_pass(minutes=15, step=7)
    before = calls_for_keys(world)
    world.let_pass(minutes=60, step=7)
    assert world.api("stats")["keys_refused"] == 1000
    assert calls_for_keys(world) - before == (5 if how == "a rule" else 10)


@on_sqlite
def test_the_retries_find_the_cases_that_were_fixed_among_those_that_were_not(world):
    world.start()
    refuse(world.org, "a trigger", cases := close_many(world, 200))
    world.let_pass(minutes=4, step=7)
    refuse(world.org, "a trigger", cases[50:52])
    for _ in range(3):
        world.skip(hours=1)
        world.let_pass(seconds=10)
    assert [case for case in cases if not has_its_key(world, case)] == cases[50:52]


def test_a_dismissed_reply_still_gets_its_receipt(world):
    world.start(workforce_key_field="token")
    [case] = world.close_cases()
    world.let_pass(seconds=2)
    assert world.problems() == ["keys_not_found"]
    world.command("dismiss-keys")
    world.let_pass(seconds=35, step=5)
    assert world.org.case(case)["Caserelay_Sent_For__c"] == world.org.case(case)["ClosedDate"]
    assert world.problems() == []
    assert "no key, only the receipt written" in world.command("callouts", "list").out
    for page in ("/callouts", "/callouts/1"):
        assert "no key, only the receipt written" in console_of(world).read(page)


def test_a_dismissed_case_that_was_closed_twice_is_pruned_with_its_keys(world):
    world.start(retention_days=2)
    world.org.validation_rule = "Closed Cases are locked"
    cases = world.close_cases()
    world.let_pass(minutes=4, step=7)
    world.org.reopen(cases)
    world.let_pass(seconds=20, step=5)
    world.org.close(cases)
    world.send_message(cases)
    world.let_pass(minutes=4, step=7)
    assert (len(world.callouts()), world.problems()) == (2, ["writeback_stuck"])
    world.command("dismiss-keys")
    world.skip(days=5)
    for _ in range(3):
        world.let_pass(seconds=15)
        world.skip(hours=2)
    assert (world.callouts(), world.api("stats")["keys_failed"]) == ([], 0)


def test_only_the_work_that_can_wait_stops_while_the_allowance_is_low(world):
    world.start(callout_mirror="all")
    world.let_pass(seconds=5)
    world.org.api_used = int(world.org.api_limit * 0.91)
    world.let_pass(minutes=6, step=7)
    world.command("pause")
    cases = close_many(world, 600)
    world.skip(seconds=61)
    world.command("resume")
    world.let_pass(seconds=70, step=7)
    assert all(has_its_key(world, case) for case in cases)
    assert list(world.api("stats")["routine_errors"]) == ["mirror"]

    world.org.api_used = 0
    world.let_pass(minutes=7, step=7)
    assert (world.api("stats")["routine_errors"], len(world.org.records("Caserelay_Callout__c"))) == ({}, 600)


def test_a_deleted_cases_key_is_erased_and_its_callout_pruned(world):
    world.start(retention_days=2)
    [case] = world.close_cases()
    world.org.delete(case)
    world.let_pass(seconds=35, step=5)
    assert (world.callout(case)["writeback"], world.problems()) == ("skipped", [])
    world.skip(days=5)
    for _ in range(3):
        world.let_pass(seconds=15)
        world.skip(hours=2)
    assert world.callouts() == []


@pytest.mark.parametrize("count", [200, 450])
@on_sqlite
def test_a_mirror_that_is_refused_is_one_lasting_problem(world, count):
    world.start(callout_mirror="all")
    world.org.read_only_fields.add("State__c")
    for _ in range(count // 50):
        world.close_cases(50)
    world.let_pass(minutes=3, step=7)
    for _ in range(12):
        world.let_pass(seconds=30, step=7)
        assert world.problems() == ["mirror_stuck"]

    world.org.read_only_fields.clear()
    world.let_pass(minutes=6, step=7)
    assert world.problems() == []


@pytest.mark.parametrize("mirror_runs_first", [False, True])
def test_an_agent_that_an_admin_types_is_credited_while_the_mirror_is_behind(world, mirror_runs_first):
    org, (first, better, chosen) = world.org, world.org.agents[:3]
    world.start(writeback_interval=30 if mirror_runs_first else 200, reconcile_interval=300)
    org.stamps = False
    world.let_pass(seconds=5)
    world.workforce.script(Reply(400))
    [case] = world.close_cases(by=first)
    world.let_pass(seconds=210, step=7)
    [record] = org.records("Caserelay_Callout__c")

    world.push(change_event([case], org.closures[0].closed_at, better))
    org.save_callout(record["Id"], {"Agent_Id__c": chosen, "Resend__c": True}, chosen)
    world.let_pass(seconds=120, step=7)
    assert [request.agent_id for request in world.requests(case)] == [first, chosen]
