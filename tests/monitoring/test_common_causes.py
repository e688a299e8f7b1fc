"""One cause is one problem for people, and one alert. Each problem's name stays for alert rules."""

from datetime import timedelta

import pytest

from app.core.times import parse_time
from app.monitoring.alerts import Alerts
from app.simulator import Reply


def watch(world, receiver, **settings):
    """Returns a function that lets minutes pass while alerts are checked."""
    world.start(alert_urls=receiver.url, **settings)
    service = world.workers[0].service
    alerts = Alerts(service.db, service.settings)

    def let_pass(minutes):
        for _ in range(2 * minutes):
            world.let_pass(seconds=30, step=7)
            alerts.check()

    return let_pass


@pytest.mark.parametrize(
    ("settings", "effect"),
    [
        ({}, "Closures that Salesforce reports are still being sent."),
        ({"case_filter": "Priority != 'Low'"}, "are not being sent: 3 waiting."),
    ],
)
def test_an_org_that_is_down_is_told_once(world, receiver, settings, effect):
    let_pass = watch(world, receiver, **settings)
    let_pass(1)
    world.org.outage = "503"
    world.close_cases(3)
    let_pass(8)
    assert len(world.problems()) > 1 and "reconcile_stale" in world.problems()
    assert world.health().startswith("Salesforce has been down") and world.health().endswith(effect)
    assert world.command("status").out.count("The last error") == 1
    assert len(receiver.alerts) == 1 and "Salesforce has been down" in receiver.alerts[0]

    world.org.outage = None
    let_pass(2)
    assert len(receiver.alerts) == 2 and "Calls to Salesforce are working again" in receiver.alerts[1]


def test_callouts_that_an_outage_makes_overdue_send_no_second_alert(world, receiver):
    let_pass = watch(world, receiver, org=False, delivery_deadline=200)
    world.workforce.outage = "503"
    world.close_cases()
    let_pass(5)
    assert (world.problems(), len(receiver.alerts)) == (["api_down", "overdue"], 1)


def test_a_queue_that_was_behind_and_is_now_stuck_gets_no_all_clear(world, receiver):
    let_pass = watch(world, receiver, org=False, max_running_jobs=1, alert_after=30)
    world.workforce.success = Reply(delay_seconds=15)
    world.close_cases(50)
    let_pass(3)
    world.workforce.outage = "503"
    let_pass(2)
    assert world.problems() == ["api_down"]
    assert len(receiver.alerts) == 2 and not any("all clear" in alert for alert in receiver.alerts)


def test_a_problem_that_ends_while_another_is_open_is_no_all_clear(world, receiver):
    let_pass = watch(world, receiver, org=False)
    world.workforce.script(Reply(422, {"success": False, "error": "No such roster"}))
    world.close_cases()
    let_pass(1)
    world.workforce.outage = "503"
    world.close_cases()
    let_pass(3)
    world.workforce.outage = None
    let_pass(3)
    failed, _, ended = receiver.alerts
    assert "HTTP 422: No such roster" in failed
    assert "all clear" not in ended
    assert "The workforce API is answering again" in ended and "- 1 callout failed." in ended


def test_work_that_waited_through_a_reported_stop_is_no_second_problem(world):
    world.start(alert_after=10, reconcile_interval=5)
    world.let_pass(seconds=10)
    world.kill(*world.workers)
    world.let_pass(seconds=30)
    world.org.outage = "503"
    world.add_worker()
    world.let_pass(seconds=1, step=1)
    assert [
        stage["name"]
        for stage in world.api("stats")["stages"]
        if stage["due_since"] and parse_time(stage["due_since"]) < world.now - timedelta(seconds=5)
    ] == []
