"""Metrics, problems and alerts."""

import re

from prometheus_client.parser import text_string_to_metric_families

from app.monitoring.alerts import Alerts
from app.simulator import Reply
from tests.support.events import closed
from tests.support.marks import on_sqlite
from tests.support.relay import ROOT, as_settings
from tests.support.waiting import until
from tests.web.console.conftest import Console


def metrics(relay):
    families = text_string_to_metric_families(relay.get("/metrics").raise_for_status().text)
    return {(sample.name, *sample.labels.values()): sample.value for f in families for sample in f.samples}


def problems(relay):
    return {key[1] for key, value in metrics(relay).items() if key[0] == "caserelay_problem" and value}


def test_a_process_without_a_worker_reports_the_workers_figures(start_relay, sim):
    web = start_relay(work=False)
    assert problems(web) == {"no_worker"}
    start_relay()
    sim.workforce.script(Reply(500), Reply(400))
    web.push(*map(closed, range(5)), closed(9, by=None))
    web.wait_for("delivered", 4)
    now = metrics(web)
    assert [now["caserelay_attempts_total", outcome] for outcome in ("success", "error", "rejected")] == [
        4,
        1,
        1,
    ]
    assert (now["caserelay_attempt_duration_seconds_count",], now["caserelay_callouts", "held"]) == (6, 1)
    assert problems(web) == {"failed", "held"}
    assert all(name.startswith("caserelay_") for name, *_ in now)


def test_the_example_rules_use_metrics_that_exist(start_relay):
    relay = start_relay(org=True)
    until(lambda: relay.api("stats")["reconciled_at"])
    used = set(re.findall(r"caserelay_\w+", (ROOT / "examples/alert-rules.yml").read_text()))
    assert used
    assert used <= {name for name, *_ in metrics(relay)}


@on_sqlite
def test_trouble_on_the_salesforce_side(start_relay, sim, clock):
    relay = start_relay(org=True, writeback_interval=30)
    until(lambda: relay.api("stats")["reconciled_at"])
    sim.org.close(sim.org.create_cases(1))
    for expected in (set(), {"never_pushed"}):
        relay.let_pass(minutes=6)
        until(lambda: relay.count("delivered") and not relay.api("stats")["running"])
        until(lambda expected=expected: problems(relay) == expected)

    sim.org.outage = "503"
    relay.push(closed(1, clock(), sim.org.agents[0]))
    relay.wait_for("delivered", 2)
    until(lambda: relay.let_pass(minutes=6) or {"writeback_stuck", "reconcile_stale"} <= problems(relay))


def test_an_outage_sends_one_alert_and_one_all_clear_from_three_workers(start_relay, sim, receiver, clock):
    # Until a worker has checked in, the alert that none is alive would be right.
    first = start_relay()
    until(lambda: first.api("stats")["workers"])
    relay, *_ = (start_relay(alert_urls=receiver.url, sweep_interval=0.2) for _ in range(3))
    sim.workforce.outage = "503"
    relay.push(*map(closed, range(60)))
    until(lambda: relay.api("stats")["breaker"] == "open")
    relay.let_pass(seconds=121)
    until(lambda: receiver.alerts)
    for _ in range(2):
        probes = len(sim.workforce.requests)
        relay.let_pass(seconds=20)
        until(lambda probes=probes: len(sim.workforce.requests) > probes)
    sim.workforce.outage = None
    relay.let_pass(seconds=20)
    relay.wait_for("delivered", 60)
    until(lambda: len(receiver.alerts) >= 2)
    down, clear = receiver.alerts
    assert ("No request to the workforce API has succeeded" in down, "answering again" in clear) == (
        True,
        True,
    )


def test_an_alert_that_is_refused_is_sent_later(start_relay, receiver, clock):
    web = start_relay(work=False)
    alerts = Alerts(web.service.db, as_settings(web.values | {"alert_urls": receiver.url}))
    for receiver.status in (500, 500, 200, 200):
        alerts.check()
        clock.advance(seconds=11)
    assert [alert.partition(",")[0] for alert in receiver.alerts] == ["caserelay: No worker is running"]


def test_left_out_closures_lookups_and_settings_are_shown(start_relay, sim, caserelay):
    web = start_relay(org=True, work=False, case_filter="Priority != 'Low'")
    sim.outbox.url = web.outbound_url
    sim.org.close(sim.org.create_cases(2), by=sim.org.customer)
    until(lambda: metrics(web)["caserelay_cases_awaiting_lookup",] == 2)
    relay = start_relay(org=True, case_filter="Priority != 'Low'")
    until(lambda: metrics(web).get(("caserelay_not_an_agent_closures_total", "CspLitePortal")) == 2)
    assert "case_filter=\"Priority != 'Low'\"" in relay.get("/metrics").text
    status = caserelay(relay.values, "status").out
    assert re.search("not an agent +left out: 2 CspLitePortal", status)
    assert re.search("CASE_FILTER +Priority != 'Low'", status)
    with Console(relay.url) as console:
        console.log_in()
        overview = console.read("/")
    assert ("CspLitePortal 2" in overview, "CASE_FILTER Priority != 'Low'" in overview) == (True, True)


def test_a_filter_that_the_org_refuses_is_a_problem(start_relay, sim):
    relay = start_relay(org=True, case_filter="Nonsense__c = 1", alert_after=0.5)
    sim.outbox.url = relay.outbound_url
    sim.org.close(sim.org.create_cases(1))
    until(lambda: "lookup_stuck" in problems(relay))


def test_each_kind_of_hold_says_how_to_end_it(start_relay, sim, caserelay):
    relay = start_relay(org=True)
    sim.org.hidden_users.add(hidden := sim.org.add_user(user_type="PowerPartner"))
    sim.outbox.url = relay.outbound_url
    sim.org.close(sim.org.create_cases(1), by=hidden)
    relay.wait_for("held")
    relay.push(closed(900, by=None))
    until(lambda: len(relay.api("stats")["hold_reasons"]) == 2)
    (held,) = [
        p for p in caserelay(relay.values, "status", "--json").json()["problems"] if p["name"] == "held"
    ]
    assert ("View All Users" in held["advice"], "name that agent" in held["advice"].lower()) == (True, True)

    with Console(relay.url) as console:
        console.log_in()
        assert "Release all" in console.read("/callouts", state="held")
        console.press("/callouts/1", "Release")
    relay.wait_for("delivered")
    assert [request.agent_id for request in sim.workforce.requests] == [hidden]
