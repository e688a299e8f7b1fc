"""What the org refuses is tried again, whatever the error, and is one problem meanwhile."""

import pytest

from tests.support.marks import on_sqlite

pytestmark = pytest.mark.any_database


def refuse(org, how, cases):
    org.validation_rule = "Closed Cases are locked" if how == "a rule" and cases else None
    org.trigger_failing_ids = set(cases if how == "a trigger" else ())
    org.locked_ids = set(cases if how == "a lock" else ())


@pytest.mark.parametrize("how", ["a rule", "a trigger", "a lock"])
def test_a_refused_key_is_tried_at_the_next_run_and_then_hourly(world, how):
    world.start()
    refuse(world.org, how, cases := world.close_cases())
    world.let_pass(seconds=35, step=5)
    assert (world.callout(cases[0])["writeback"], world.problems()) == ("pending", [])
    world.let_pass(seconds=30, step=5)
    assert (world.callout(cases[0])["writeback"], world.problems()) == ("failed", ["writeback_stuck"])

    refuse(world.org, how, [])
    world.skip(hours=1)
    world.let_pass(seconds=5)
    assert world.org.case(cases[0])["Secret_Key__c"] == world.requests(cases[0])[0].secret_key
    assert world.problems() == []


@on_sqlite
def test_1000_refused_keys_cost_ten_calls_an_hour(world):
    def calls():
        return [
            call for call in world.org.calls if call.method == "PATCH" or "Sent_For__c != null" in str(call)
        ]

    world.start()
    world.org.validation_rule = "Closed Cases are locked"
    for _ in range(10):
        world.close_cases(100)
    world.let_pass(seconds=70, step=7)
    before = len(calls())
    world.let_pass(seconds=100, step=7)
    assert (world.api("stats")["keys_refused"], len(calls())) == (1000, before)
    world.skip(hours=1)
    world.let_pass(seconds=100, step=7)
    assert len(calls()) == before + 10


@on_sqlite
def test_a_full_chunk_that_a_trigger_refuses_is_one_lasting_problem(world):
    world.start(writeback_interval=2, reconcile_interval=10, alert_after=5)
    refuse(world.org, "a trigger", world.close_cases(100) + world.close_cases(100))
    world.let_pass(seconds=8)
    for _ in range(8):
        world.let_pass(seconds=2)
        assert "writeback_stuck" in world.problems()


@on_sqlite
def test_the_hourly_pass_gets_past_cases_that_a_trigger_goes_on_refusing(world):
    world.start()
    world.org.validation_rule = "Closed Cases are locked"
    bad, later = world.close_cases(100) + world.close_cases(100), world.close_cases()
    world.let_pass(seconds=70, step=7)
    world.org.validation_rule, world.org.trigger_failing_ids = None, set(bad)
    for length in ({"hours": 1}, {"minutes": 6}):
        world.skip(**length)
        world.let_pass(seconds=2)
    assert world.callout(later[0])["writeback"] == "written"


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


def test_a_run_that_writes_no_key_does_not_end_an_outage_of_the_write_back(world):
    world.start()
    world.close_cases()
    world.let_pass(seconds=1)
    world.org.outage = "503"
    world.let_pass(minutes=3, step=7)
    world.org.outage = "lock"
    for _ in range(10):
        world.let_pass(seconds=7, step=7)
        assert "writeback_stuck" in world.problems()
