"""Health tells the truth about delivery (G9)."""

import sqlite3
from contextlib import closing

import pytest

from app.db import engines
from app.simulator import Reply
from tests.support.marks import on_sqlite


def problem(world, name):
    return next(each for each in world.api("stats")["problems"] if each["name"] == name)


def test_an_api_that_hangs_after_one_success_is_down(world):
    world.start(org=False)
    world.workforce.script(Reply())
    world.workforce.outage = "hang"
    world.close_cases(4)
    world.let_pass(seconds=125)
    assert world.problems() == ["api_down"]


def test_a_500_counts_when_its_request_took_the_slot_of_the_last_success(world):
    world.start(org=False, max_running_jobs=1, alert_after=10)
    world.workforce.script(Reply())
    world.workforce.outage = "500"
    world.close_cases(2)
    world.let_pass(seconds=20)
    assert world.problems() == ["api_down"]


def test_a_callout_that_keeps_failing_while_others_succeed_is_overdue(world):
    world.start(org=False, alert_after=10, retry_delays="20")
    world.workforce.failing_ids.update(bad := world.close_cases())
    for _ in range(9):
        world.let_pass(seconds=1)
        world.close_cases()
        world.let_pass(seconds=29, step=7)
        assert world.problems() == []
    world.let_pass(seconds=40)
    assert world.problems() == ["overdue"]
    assert world.org.case(bad[0])["CaseNumber"] in problem(world, "overdue")["advice"]


def test_a_resend_is_not_failing_while_it_waits_for_its_first_attempt(world):
    world.start(org=False, alert_after=2)
    world.workforce.script(Reply(422), Reply(500))
    world.close_cases()
    world.let_pass(seconds=1)
    world.act("pause")
    world.act("callouts/1/resend").raise_for_status()
    world.let_pass(seconds=70, step=7)
    world.act("resume")
    world.let_pass(seconds=1)
    assert (world.count("retrying"), world.problems()) == (1, [])


def test_an_outage_tries_a_bad_case_only_once_a_minute(world):
    world.start(org=False, retry_delays="1800")
    world.workforce.script(Reply(500), Reply(), Reply(504))
    world.workforce.outage = "500"
    for _ in range(3):
        world.close_cases()
        world.let_pass(seconds=1)
    world.let_pass(seconds=210, step=5)
    assert (world.problems(), len(world.workforce.requests)) == (["api_down"], 3 + 2)


def test_a_pause_neither_ends_an_outage_nor_restarts_its_count(world):
    world.start(org=False)
    world.workforce.outage = "503"
    world.close_cases()
    world.let_pass(seconds=125)
    for action in ("pause", "resume"):
        world.act(action)
        assert world.problems() == ["api_down"]
        world.let_pass(seconds=10)
        assert world.problems() == ["api_down"]


def test_an_outage_whose_callouts_are_cancelled_is_over(world):
    world.start(org=False)
    world.workforce.outage = "503"
    world.close_cases()
    world.let_pass(seconds=125)
    world.act("callouts/1/cancel").raise_for_status()
    assert world.health() == "All is well: nothing is waiting."


@pytest.mark.parametrize(
    ("party", "stage"), [("workforce", "Sending to the API"), ("org", "Writing keys back")]
)
def test_the_sentence_names_a_failing_stage_before_it_is_a_problem(world, party, stage):
    world.start()
    world.let_pass(seconds=2)
    getattr(world, party).outage = "503"
    world.close_cases()
    world.let_pass(seconds=60)
    assert world.health().startswith(f"{stage} has been failing") and world.problems() == []


def test_an_api_that_is_back_can_be_tried_now(world):
    world.start(org=False)
    world.workforce.outage = "hang"
    world.close_cases(2)
    world.let_pass(minutes=9, step=7)
    world.workforce.outage = None
    advice = problem(world, "api_down")["advice"]
    assert "last tried 5 min ago, and is next tried in 23 min" in advice and "`caserelay try-now`" in advice

    assert world.command("try-now").code == 0
    world.workforce.latency = 2
    world.let_pass(seconds=1)
    assert world.workforce.in_flight == 1
    world.let_pass(seconds=8)
    assert world.health() == "All is well: nothing is waiting."
    assert world.act("try-now").status_code == 409


@pytest.mark.parametrize(
    "reply",
    [Reply(200, {"success": True, **key}) for key in ({}, {"secretKey": None}, {"secretKey": ""})]
    + [Reply(204, "")],
)
@on_sqlite
def test_a_success_without_a_key_is_a_problem_unless_none_is_expected(world, reply):
    world.start()
    world.workforce.success = reply
    world.close_cases()
    world.let_pass(seconds=5)
    assert world.problems() == ["keys_not_found"]
    world.start(workforce_key_field="none")
    assert world.problems() == []


def test_a_hold_for_an_empty_field_outlasts_reconcile(world):
    world.org.edit_user(agent := world.org.agents[0], Email=None)
    world.start(workforce_fields='{"id": "Id", "agentid": "Agent.Email"}', reconcile_interval=20)
    world.close_cases(by=agent)
    world.let_pass(seconds=35)
    for _ in range(20):
        world.let_pass(seconds=3)
        assert world.problems() == ["held"]

    world.start()
    world.let_pass(seconds=5)
    assert world.count("delivered") == 1


@on_sqlite
def test_a_locked_file_is_a_database_that_is_down(world, monkeypatch):
    monkeypatch.setattr(engines, "GATE_WAIT", 0.1)
    world.start(org=False)
    with closing(sqlite3.connect(world.database_url.removeprefix("sqlite:///"))) as other:
        other.execute("BEGIN IMMEDIATE")
        world.skip(seconds=20)
        assert world.problems() == ["database_down"]


def test_an_open_breaker_does_not_excuse_a_time_without_deliveries(world):
    world.start(org=False)
    world.workforce.latency = 25
    world.close_cases(100)
    for _ in range(18):
        world.let_pass(seconds=7)
        world.kill(*world.workers)
        world.add_worker()
    world.workforce.outage = "503"
    world.let_pass(seconds=70)
    assert world.api("stats")["breaker_opened_at"] and world.problems() == ["api_down"]
