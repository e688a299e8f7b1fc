"""The API hears of exactly the agents' closures that pass the filter, and the rest are accounted for."""

import re
from collections import Counter
from datetime import timedelta

import pytest
from sqlalchemy import delete

from app.db.schema import events
from app.simulator import Reply
from tests.support.events import closed
from tests.support.marks import on_sqlite
from tests.support.waiting import until
from tests.web.console.conftest import Console

FILTER = "RecordType.DeveloperName IN ('Support', 'Billing')"
WORDS = {
    None: "It was sent, with that user as its agent",
    "filtered": "did not match CASERELAY_CASE_FILTER",
    "not_an_agent": "is not in CASERELAY_AGENT_USER_TYPES",
    "ignored_agent": "is in CASERELAY_IGNORED_AGENTS",
}


def reconcile(relay, **length):
    before = until(lambda: relay.api("stats")["reconciled_at"])
    relay.let_pass(**length or {"minutes": 5, "seconds": 1})
    until(lambda: relay.api("stats")["reconciled_at"] != before)


def report(caserelay, values, day):
    return caserelay(values, "report", "--day", day.date(), "--json").json()


def fates(found):
    return {fate: count for fate, count in found["counts"].items() if count}


@pytest.mark.parametrize("route", ["push", "reconcile", "backfill"])
@on_sqlite
def test_only_agents_closures_that_pass_the_filter_are_sent(connect, sim, clock, caserelay, route):
    org, robot = sim.org, sim.org.add_user(Name="Nightly Robot")
    relay = connect(case_filter=FILTER, ignored_agents=robot)
    until(lambda: relay.api("stats")["reconciled_at"])
    at = clock() - timedelta(days=9) if route == "backfill" else clock() + timedelta(seconds=1)
    closers = dict.fromkeys(org.agents[:2]) | {robot: "ignored_agent"}
    closers |= dict.fromkeys([org.customer, org.partner, org.guest, org.automated_process], "not_an_agent")
    expected = {}
    for name, record_type in org.record_types.items():
        for closer, why in closers.items():
            # The Flow has been narrowed to match the filter.
            sim.outbox.enabled = route == "push" and name != "Internal"
            (case,) = org.create_cases(1, at=at - timedelta(days=1), RecordTypeId=record_type)
            org.close(case, by=closer, at=at)
            expected[case] = closer, why or ("filtered" if name == "Internal" else None)
    if route == "backfill":
        assert caserelay(relay.values, "backfill", "--since", at.date(), "--yes").code == 0
    until(lambda: not sim.outbox.pending)
    for _ in range(2):
        reconcile(relay)
        until(lambda: not relay.api("stats")["cases_awaiting_lookup"])
    relay.wait_for("delivered", 4)

    sent = sorted((case, closer) for case, (closer, why) in expected.items() if why is None)
    assert sorted((request.case_id, request.agent_id) for request in sim.workforce.requests) == sent
    stats = relay.api("stats")
    assert stats["never_pushed"] == (len(sent) if route == "reconcile" else 0)
    assert set(stats["not_an_agent"]) == {"CspLitePortal", "PowerPartner", "Guest", "AutomatedProcess"}

    with relay.service.db.write() as tx:
        tx.execute(delete(events))
    found = report(caserelay, relay.values, at)
    reasons = {line["case_id"]: line["reason"] for line in found["closures"]}
    assert (found["total"], fates(found)) == (21, {"delivered": 4, "ignored": 17})
    assert found["ignored_by_reason"] == Counter(filter(None, reasons.values()))
    assert sum(stats["not_an_agent"].values()) == found["ignored_by_reason"]["not_an_agent"]
    with Console(relay.url) as console:
        console.log_in()
        assert ("the Flow" in console.read("/")) == (route == "reconcile")
        for case, (_, why) in expected.items():
            is_internal = org.case(case)["RecordTypeId"] == org.record_types["Internal"]
            assert reasons[case] in ({why, "filtered"} if is_internal else {why})
            assert WORDS[reasons[case]] in console.read("/callouts", q=case)
    for why, case in {why: case for case, why in reasons.items()}.items():
        (closure,) = caserelay(relay.values, "preview", case, "--json").json()["closures"]
        assert (closure["reason"], closure["closer"]["id"]) == (why, expected[case][0])
        assert WORDS[why] in closure["explanation"]
    assert len(sim.workforce.requests) == 4


@on_sqlite
def test_recorded_closures_cost_the_report_no_further_calls(connect, sim, clock, caserelay):
    org, at = sim.org, clock()
    relay = connect(case_filter=FILTER, start_at="2026-01-01")
    org.close(org.create_cases(5), at=at)
    org.close(org.create_cases(5), by=org.customer, at=at)
    org.close(org.create_cases(5, RecordTypeId=org.record_types["Internal"]), at=at)
    until(lambda: not sim.outbox.pending and not relay.api("stats")["cases_awaiting_lookup"])
    relay.wait_for("delivered", 5)
    relay.stop()

    def calls(day):
        before = len(org.calls)
        return report(caserelay, relay.values, day)["total"], len(org.calls) - before

    _, of_an_empty_day = calls(at - timedelta(days=3))
    assert calls(at) == (15, of_an_empty_day)


@on_sqlite
def test_a_closure_that_waits_for_a_lookup_is_not_missing(connect, sim, clock, caserelay):
    relay, at = connect(case_filter=FILTER, start_at="2026-01-01", work=False), clock()
    sim.org.close(waiting := sim.org.create_cases(2), at=at)
    until(lambda: relay.api("stats")["cases_awaiting_lookup"] == 2)
    sim.outbox.enabled = False
    sim.org.close(sim.org.create_cases(1), at=at)
    sim.org.close(sim.org.create_cases(1, RecordTypeId=sim.org.record_types["Internal"]), at=at)
    with Console(relay.url) as console:
        console.log_in()
        assert "waiting for Salesforce to apply CASERELAY_CASE_FILTER" in console.read(
            "/callouts", q=waiting[0]
        )
    assert fates(caserelay(relay.values, "report", "--since", at.date(), "--json").json()) == {"waiting": 2}
    assert fates(report(caserelay, relay.values, at)) == {"waiting": 3, "ignored": 1}
    assert relay.count("pending") == 3


@on_sqlite
def test_a_callout_that_a_rule_cancelled_is_ignored(start_relay, sim, clock, caserelay):
    org, at = sim.org, clock()
    relay = start_relay(work=False, ignored_agents=org.agents[1], start_at="2026-01-01")
    org.close(cases := org.create_cases(1), by=org.agents[1], at=at)
    relay.push(closed(1, at, None, Id=cases[0]))
    relay.push(closed(1, at, org.agents[1], Id=cases[0]))
    assert relay.count("cancelled") == 1

    connected = relay.values | {"salesforce_url": org.url}
    found = report(caserelay, connected, at)
    assert (fates(found), found["ignored_by_reason"]) == ({"ignored": 1}, {"ignored_agent": 1})
    assert re.search(
        r"left out +1\s+user in IGNORED_AGENTS +1", caserelay(connected, "report", "--day", at.date()).out
    )
    with Console(relay.url) as console:
        console.log_in()
        lists = console.read("/callouts"), caserelay(relay.values, "callouts", "list").out
        details = console.read("/callouts/1"), caserelay(relay.values, "callouts", "show", "00000001").out
    for text in (*lists, *details):
        assert ("is in CASERELAY_IGNORED_AGENTS" in text, "ignored_agent" in text) == (True, False)
    for text in details:
        assert f"UTC by {org.agents[1]}. That user is in" in text
    assert ("Resend" in details[0], "Send only this one" in details[1]) == (True, True)


@pytest.mark.parametrize(
    ("statuses", "fate", "is_doubled"),
    [
        ((500, 200), "delivered", False),
        ((504, 200), "delivered", True),
        ((504, 400), "failed", False),
        ((504, 504), "waiting", True),
    ],
)
@on_sqlite
def test_two_requests_that_the_api_may_have_counted_are_possibly_doubled(
    start_relay, sim, clock, caserelay, statuses, fate, is_doubled
):
    relay, at = start_relay(), clock()
    sim.workforce.script(*map(Reply, statuses))
    sim.workforce.outage = "503"
    relay.push(closed(1, at))
    until(lambda: len(sim.workforce.requests) >= 2 and not relay.api("stats")["running"])
    connected = relay.values | {"salesforce_url": sim.org.url}
    (line,) = report(caserelay, connected, at)["closures"]
    assert (line["fate"], line["possibly_doubled"]) == (fate, is_doubled)
    text = caserelay(connected, "report", "--day", at.date()).out
    assert bool(re.search(f"possibly doubled +{line['case_id']}", text)) == is_doubled
