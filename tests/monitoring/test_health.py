"""Whatever stops closures or keys is named within ALERT_AFTER, and nothing else is (G9)."""

from contextlib import contextmanager
from datetime import timedelta

import psycopg
import pytest

from app.core.times import iso
from app.monitoring import causes
from app.monitoring.alerts import Alerts
from app.salesforce.sync import backfill
from app.simulator import Reply, outbound_message
from tests.support.events import case_id, closed
from tests.support.marks import on_sqlite
from tests.support.plugin import Note
from tests.support.relay import as_settings
from tests.support.waiting import until

DEFAULT_DELAYS = "5,30,120,600,1800"


@contextmanager
def read_only(db):
    with psycopg.connect(
        db.url.set(drivername="postgresql").render_as_string(False), autocommit=True
    ) as admin:
        admin.execute(f"ALTER DATABASE {db.url.database} SET default_transaction_read_only = on")
        db.close()
        yield
        admin.execute(f"ALTER DATABASE {db.url.database} RESET default_transaction_read_only")


def problems(relay):
    return {problem["name"]: problem for problem in relay.api("stats")["problems"]}


def settle(relay):
    relay.wait_for_sweep()
    until(lambda: not relay.api("stats")["running"], every=0.01)


def live_through(relay, seconds, step=30):
    """Returns every problem that showed on the way."""
    seen = {}
    for _ in range(seconds // step):
        settle(relay)
        relay.let_pass(seconds=step)
        settle(relay)
        seen |= problems(relay)
    return seen


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (500, "No request to the workforce API has succeeded"),
        (401, "refused caserelay's credentials"),
        (409, "No request to the workforce API has succeeded"),
    ],
)
def test_three_closures_that_get_nowhere_are_a_problem_until_the_api_is_mended(
    start_relay, sim, status, words
):
    relay = start_relay(retry_delays="5,3600")
    relay.push(closed(0))
    relay.wait_for("delivered")
    sim.workforce.script(*[Reply(status)] * 100)
    relay.push(*map(closed, range(1, 4)))
    assert not live_through(relay, 90)
    (problem,) = live_through(relay, 30).values()
    assert (problem["name"], problem["stage"], words in problem["summary"]) == ("api_down", "delivery", True)

    sim.workforce._script.clear()
    live_through(relay, 60)
    relay.wait_for("delivered", 4)
    assert relay.api("stats")["health"] == "All is well: nothing is waiting."


@on_sqlite
def test_a_request_that_never_ends_is_a_problem(start_relay, sim, clock):
    relay = start_relay()
    sim.workforce.hold()
    relay.push(closed(1))
    until(lambda: sim.workforce.in_flight)
    clock.advance(seconds=121)
    until(lambda: set(problems(relay)) == {"api_down"})


@on_sqlite
def test_idle_and_paused_work_is_no_problem_and_paced_work_is_not_stuck(world):
    def problems_within(minutes):
        world.let_pass(minutes=minutes, step=10, until=world.problems)
        return world.api("stats")["problems"]

    world.start(workforce_rate_limit=0.002)
    assert not problems_within(11)
    world.act("pause")
    world.close_cases(5)
    assert not problems_within(11)
    world.act("resume")
    assert not problems_within(9)
    (problem,) = problems_within(2)
    assert problem["name"] == "falling_behind" and "RATE_LIMIT allows 0.1 requests" in problem["advice"]
    assert world.count("delivered") == 2


def test_an_org_that_refuses_our_login_is_named_with_advice(start_relay):
    relay = start_relay(org=True, salesforce_client_secret="a-wrong-secret")
    found = live_through(relay, 150)["reconcile_stale"]
    assert "Correct the login in the CASERELAY_SALESFORCE_*" in found["advice"]
    assert "LOGIN_FAILED" in found["advice"]


@on_sqlite
def test_closures_that_wait_for_an_org_that_is_down_are_counted(start_relay, sim):
    relay = start_relay(org=True, case_filter="Priority != 'Low'", alert_after=0.5)
    sim.outbox.url = relay.outbound_url
    until(lambda: relay.api("stats")["reconciled_at"])
    sim.org.outage = "503"
    sim.org.close(sim.org.create_cases(3))
    assert "3 waiting" in until(lambda: problems(relay).get("lookup_stuck"))["summary"]
    sim.org.outage = None
    relay.wait_for("delivered", 3)
    until(lambda: not problems(relay))


@on_sqlite
def test_a_worker_without_the_orgs_login_is_a_problem(start_relay):
    web = start_relay(org=True, work=False)
    start_relay()
    assert "Give a worker" in live_through(web, 120, step=120)["reconcile_stale"]["advice"]


@on_sqlite
@pytest.mark.parametrize(
    ("fault", "words"),
    [({"hidden_objects": {"Case"}}, "backfill"), ({"outage": "503"}, "Running chains")],
)
def test_a_backfill_that_keeps_failing_is_a_problem(world, fault, words):
    world.start()
    vars(world.org).update(fault)
    dates = backfill.Backfill(since=world.now - timedelta(days=9), until=world.now)
    with world.workers[0].service.db.write() as tx:
        backfill.start(tx, dates, 1, "test")
    world.let_pass(minutes=4, step=10)
    assert words in problems(world)["chain_stuck"]["advice"]


def test_a_chain_whose_plugin_is_missing_is_a_problem(relay):
    with relay.service.transaction() as tx:
        Note(word="now").execute(tx)
    assert "no running worker has that plugin" in live_through(relay, 120, step=120)["chain_stuck"]["advice"]


@on_sqlite
def test_unreadable_messages_are_a_problem_until_a_good_one_comes(relay):
    relay.push({"Id": "nonsense"}, closed(1))
    relay.push({"Id": "nonsense"})
    assert not live_through(relay, 120, step=120)
    relay.push({"Id": "nonsense"})
    assert problems(relay)["intake_refusing"]["stage"] == "intake"
    relay.push(closed(2))
    assert not problems(relay)


@on_sqlite
@pytest.mark.parametrize(("days", "found"), [(365, {"start_at_ahead"}), (2, set())])
def test_a_start_in_the_future_is_never_all_well(start_relay, clock, days, found):
    relay = start_relay(start_at=iso(clock() + timedelta(days=days)))
    until(lambda: set(problems(relay)) == found)
    assert "All is well" not in relay.api("stats")["health"]


def test_a_failed_callout_can_be_cancelled(relay, sim):
    sim.workforce.script(Reply(400))
    relay.push(closed(1))
    until(lambda: "failed" in problems(relay))
    relay.act("callouts/1/cancel").raise_for_status()
    assert not problems(relay)


@on_sqlite
def test_causes_keep_error_codes_and_drop_ids(relay, sim):
    errors = ["E100234", "E100234", "E100777"]
    at = "2026-03-04T09:15:0"
    sim.workforce.script(
        *(Reply(400, {"error": f"{e} for {case_id(n)} at {at}{n}Z"}) for n, e in enumerate(errors))
    )
    relay.push(*map(closed, range(3)))
    relay.wait_for("failed", 3)
    with relay.service.db.read() as tx:
        assert [(cause.reason, cause.callouts) for cause in causes.causes(tx)] == [
            ("HTTP 400: E100234 for … at …", 2),
            (f"HTTP 400: E100777 for {case_id(2)} at {at}2Z", 1),
        ]


def test_a_refused_key_shows_its_rule_and_a_deleted_cases_key_is_no_problem(start_relay, sim, caserelay):
    relay = start_relay(org=True)
    sim.outbox.url = relay.outbound_url
    sim.workforce.hold()
    sim.org.close(cases := sim.org.create_cases(2))
    until(lambda: sim.workforce.in_flight == 2)
    sim.org.delete(cases[0])
    sim.org.closed_cases_frozen = True
    sim.workforce.release()
    until(lambda: relay.api("stats")["keys_failed"] == 1)
    assert "writeback_stuck" not in problems(relay)
    found = until(lambda: live_through(relay, 60).get("writeback_stuck"))
    assert ("on 1 Case" in found["summary"], "VALIDATION" in found["advice"]) == (True, True)
    with relay.service.db.read() as tx:
        assert [cause.kind for cause in causes.causes(tx)] == [causes.KEY]
    assert caserelay(relay.values, "status", "--check").code == 1
    caserelay(relay.values, "dismiss-keys")
    assert caserelay(relay.values, "status", "--check").code == 0


@on_sqlite
def test_a_mirror_that_the_org_refuses_is_a_problem(start_relay, sim):
    relay = start_relay(org=True, salesforce_prefix="Other_", alert_after=0.5)
    sim.outbox.url = relay.outbound_url
    sim.workforce.script(Reply(400))
    sim.org.close(sim.org.create_cases(1))
    assert "CALLOUT_MIRROR=off" in until(lambda: problems(relay).get("mirror_stuck"))["advice"]


@on_sqlite
def test_a_stale_token_is_a_problem_and_a_scanner_is_not(relay, sim):
    message = outbound_message(sim.org.id, [sim.org.case(sim.org.create_cases(1, status="Closed")[0])])

    def post(body):
        return relay.post("/salesforce/outbound?token=stale", content=body, headers={"Authorization": ""})

    assert [post(b"<scan/>").status_code for _ in range(3)] == [401] * 3
    assert not live_through(relay, 120, step=120)
    assert [post(message).status_code for _ in range(2)] == [401] * 2
    assert "HTTP 401" in live_through(relay, 120, step=120)["intake_refusing"]["advice"]
    relay.ingest("outbound", content=message).raise_for_status()
    assert not problems(relay)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_database_that_takes_no_writes_is_alerted_without_it(start_relay, receiver):
    web = start_relay(work=False)
    settings = as_settings(web.values | {"alert_urls": receiver.url, "alert_after": 0.01})
    alerts = Alerts(web.service.db, settings)
    with read_only(web.service.db):
        until(lambda: alerts.check() or receiver.alerts)
        assert web.get("/readyz").status_code == 503
        assert web.api("stats")["health"].startswith("The database cannot be written to")
    until(lambda: alerts.check() or any("taking writes again" in alert for alert in receiver.alerts))
    assert sum("database cannot be written to" in alert for alert in receiver.alerts) == 1
