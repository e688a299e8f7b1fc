"""`caserelay selftest` names what each of the org's switches contradicts, and leaves nothing behind."""

import json
import os
import re
import signal
from datetime import timedelta

import pytest

from app.salesforce.setup import package
from app.salesforce.setup.selftest import trial
from app.salesforce.setup.selftest.assumptions import ASSUMPTIONS
from app.salesforce.setup.selftest.template import SUBJECT
from tests.support.marks import on_sqlite
from tests.support.relay import as_settings, environment


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch, clock):
    monkeypatch.setattr(trial, "let_a_second_pass", lambda: clock.advance(seconds=3))


@pytest.fixture(autouse=True)
def with_the_selftests_permission_set(sim):
    sim.org.view_setup = True


@pytest.fixture
def few(monkeypatch):
    monkeypatch.setattr(trial, "BULK", 12)


@pytest.fixture
def selftest(sim, service, database_url, caserelay, few):
    """With no service running."""

    def run(*arguments, **settings):
        return caserelay(environment(sim, database_url, org=True, **settings), "selftest", *arguments)

    return run


def having(result, ran):
    return {each["name"] for each in ran.json()["assumptions"] if each["result"] == result}


def remaining(sim):
    return [case["Id"] for case in sim.org.records("Case", IsDeleted=False)]


def test_it_passes_and_nothing_reaches_the_workforce_api(connect, sim, caserelay):
    relay = connect(reconcile_interval=0.2)
    ran = caserelay(relay.values, "selftest", "--json")

    assert (ran.code, having("confirmed", ran)) == (0, set(ASSUMPTIONS))
    assert (ran.json()["cases_deleted"], len(sim.org.closures), remaining(sim)) == (201, 202, [])
    assert all(case["Secret_Key__c"].startswith("selftest-") for case in sim.org.records("Case"))
    sim.org.close(real := sim.org.create_cases(1))
    relay.wait_for("delivered")
    assert [callout["case_id"] for callout in relay.callouts()] == real
    assert [request.case_id for request in sim.workforce.requests] == real


KEPT_DATE = {"reopen_clears_closed_date": False, "reclose_moves_closed_date": False}
# The switches, the assumptions that they contradict, and those of them that the service needs.
# These change what the org says of a closure.
READING = [
    ({"stamps": False}, {"stamps"}, set()),
    ({"flow_active": False}, {"flow", "stamps"}, set()),
    ({"history_tracking": False}, {"history"}, set()),
    ({"history_skew": timedelta(seconds=-5)}, {"history_time"}, set()),
    ({"status_translations": {"Closed": "Geschlossen"}}, {"history_labels"}, set()),
    ({"large_objects": {"Case", "CaseHistory"}}, {"history_by_date"}, set()),
    ({"reopen_clears_closed_date": False}, {"reopen"}, set()),
    (KEPT_DATE, {"reopen", "reclose"}, set()),
    ({"closed_to_closed_moves_closed_date": True}, {"closed_to_closed"}, set()),
]
OTHERS = [
    ({"flow_out_of_date": True}, {"flow"}, set()),
    ({"receipts": False}, {"receipt"}, set()),
    ({"read_only_fields": {"Caserelay_Sent_For__c"}}, {"receipt"}, set()),
    ({"hidden_objects": {"CaseHistory"}}, {"history"}, set()),
    ({"trigger_max_rows": 10}, {"bulk"}, set()),
    ({"legacy_names": True}, set(), set()),
    ({"view_setup": False}, set(), set()),
    ({"is_sandbox": False, "organization_type": "Developer Edition"}, set(), set()),
    ({"closed_cases_frozen": True}, {"key"}, {"key"}),
    ({"read_only_fields": {"Secret_Key__c"}}, {"key"}, {"key"}),
    ({"hidden_fields": {"Secret_Key__c"}}, {"key"}, {"key"}),
    ({"trigger_reassigns": True}, {"owner"}, {"owner"}),
    ({"validation_rule": "No"}, {"own_cases"}, {"own_cases"}),
    ({"uncreatable_objects": {"Case"}}, {"own_cases"}, {"own_cases"}),
    ({"undeletable_objects": {"Case"}}, {"own_cases"}, {"own_cases"}),
]
# In these orgs the service cannot deliver every closure once.
BROKEN = [
    ({"view_all_cases": False}, {"view_all"}, {"view_all"}),
    ({"view_all_users": False}, {"users"}, {"users"}),
    ({"hidden_fields": {"ClosedDate"}}, {"closed_date"}, {"closed_date"}),
    ({"history_skew": timedelta(minutes=-11)}, {"history_time"}, {"history_time"}),
    ({"stamps": False, "history_tracking": False}, {"stamps", "history"}, {"stamps", "history"}),
    (KEPT_DATE | {"history_tracking": False}, {"reopen", "reclose", "history"}, {"reclose"}),
]
EVERY = READING + OTHERS + BROKEN
ALL_OTHERS = {name: value for switches, *_ in OTHERS for name, value in switches.items()}


def names(rows):
    return ["+".join(switches) for switches, *_ in rows]


@on_sqlite
@pytest.mark.parametrize(("switches", "contradicted", "needed"), EVERY, ids=names(EVERY))
def test_each_switch_contradicts_its_assumption(selftest, sim, switches, contradicted, needed):
    vars(sim.org).update(switches)
    ran = selftest("--json")
    assert (having("contradicted", ran), set(ran.json()["failed"])) == (contradicted, needed)
    assert (ran.code, remaining(sim)) == (int(bool(needed)), [])
    assert "message" in having("not_tried", ran)


@on_sqlite
@pytest.mark.parametrize(
    "switches", [*(switches for switches, *_ in READING), ALL_OTHERS], ids=[*names(READING), "all others"]
)
def test_with_each_switch_every_closure_is_delivered_once(world, switches):
    org = world.org
    vars(org).update(switches)
    world.start(reconcile_interval=60)
    closed_twice, moved, *_ = cases = org.create_cases(12)

    def tell_and_reconcile(closed):
        if org.flow_active:
            world.send_message(closed)
        world.let_pass(seconds=90, step=10)

    world.let_pass(seconds=10, step=10)
    org.close(cases, by=org.agents[1])
    tell_and_reconcile(cases)
    org.reopen(closed_twice)
    org.close(moved, by=org.agents[2], status="Resolved")
    world.let_pass(seconds=30, step=10)
    org.close(closed_twice, by=org.agents[3])
    tell_and_reconcile([closed_twice])
    world.let_pass(seconds=90, step=10)

    told = sorted((request.case_id, request.agent_id) for request in world.workforce.requests)
    assert told == sorted((closure.case_id, closure.agent_id) for closure in org.closures)
    assert len(world.callouts()) == 13


@on_sqlite
def test_messages_that_do_not_arrive(connect, sim, caserelay, few):
    sim.org.users_without_outbound_messages = {sim.org.integration_user}
    relay = connect(reconcile_interval=0.1)
    ran = caserelay(relay.values, "selftest", "--json", "--wait", 0)
    assert (ran.code, having("contradicted", ran)) == (1, {"message"})
    ran = caserelay(relay.values | {"reconcile_only": True}, "selftest", "--json")
    assert (ran.code, having("not_tried", ran), relay.callouts()) == (0, {"message"}, [])


@on_sqlite
@pytest.mark.parametrize("switches", [{"is_sandbox": False}, {"hidden_objects": {"Organization"}}])
def test_production_is_refused(selftest, sim, switches):
    vars(sim.org).update(switches)
    sim.org.create_cases(1, by=sim.org.integration_user, Subject=SUBJECT)
    ran = selftest()
    assert (ran.code, "runs only in a sandbox" in ran.err) == (1, True)
    assert {call.method for call in sim.org.calls} == {"GET"}


@on_sqlite
def test_required_fields_have_a_way_out(selftest, sim):
    sim.org.required_fields = {"Origin", "IsEscalated"}
    ran = selftest()
    assert (ran.code, "[IsEscalated, Origin]" in ran.out, "--field Origin=Web" in ran.out) == (1, True, True)
    ran = selftest("--field", "origin=Web", "--field", "IsEscalated=TRUE", "--field", "Status=resolved")
    assert (ran.code, ran.out.splitlines()[-1].partition(":")[0]) == (0, "Passed")
    assert {(case["Origin"], case["Status"]) for case in sim.org.records("Case")} == {("Web", "Resolved")}


@on_sqlite
def test_the_documented_field_needs_no_more_than_the_packages_permission_sets(selftest, sim):
    """The minimal profile gives access to no field that has field-level security."""
    files = package.render(
        as_settings(environment(sim, "sqlite:///unused")), "https://a.example", "a@b.example"
    )
    sets = "".join(text for name, text in files.items() if re.search(r"_(Integration|Selftest)\.perm", name))
    granted = re.findall(r"<editable>(\w+)</editable>\s+<field>Case\.(\w+)<", sets)
    secured = {"ClosedDate", "Description", "IsEscalated", "Origin", "Priority", "Subject", "Type"}
    sim.org.hidden_fields = secured - {name for _, name in granted}
    sim.org.read_only_fields = secured - {name for editable, name in granted if editable == "true"}
    sim.org.required_fields = {"Origin"}
    assert selftest("--field", "Origin=Web").code == 0
    assert "grant Edit on it" in selftest("--field", "IsEscalated=true").err


@on_sqlite
def test_a_bad_field_is_refused_before_any_write(selftest, sim):
    for typed in ("Origin", "Orign=Web", "IsClosed=true", "Subject=x", "IsEscalated=maybe", "Status=Done"):
        ran = selftest("--field", typed)
        assert (ran.code, ran.err.startswith(f"caserelay: --field {typed.partition('=')[0]}")) == (2, True)
    assert {call.method for call in sim.org.calls} == {"GET"}


@on_sqlite
def test_the_json_holds_nothing_of_the_customers(selftest, sim):
    sim.org.status_translations = {"Closed": "Geschlossen"}
    outputs = [selftest("--json", "--field", "Description=Acme")]
    sim.org.validation_rule = "Ask Acme first"
    outputs.append(selftest("--json"))
    text = json.dumps([ran.json() for ran in outputs])
    assert "FIELD_CUSTOM_VALIDATION_EXCEPTION" in text
    assert not re.findall(r"Acme|Geschlossen|selftest-|127\.0|@|\b(?:00[5D]|500)\w{12}", text)


@on_sqlite
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_deletes_the_cases(selftest, sim, number):
    sim.org.on_closed = lambda ids: os.kill(os.getpid(), number)
    assert (selftest().code, len(sim.org.records("Case")), remaining(sim)) == (128 + number, 1, [])


@on_sqlite
def test_an_error_deletes_the_cases(selftest, sim):
    sim.org.on_closed = lambda ids: sim.org.fail_next("503", 3)
    ran = selftest()
    assert (ran.code, "HTTP_503" in ran.err, remaining(sim)) == (2, True, [])


def test_the_next_run_deletes_what_was_left_and_nothing_else(selftest, sim):
    org = sim.org
    org.on_closed = lambda ids: org.locked_ids.update(ids) or org.edit(ids, Subject="Renamed by a Flow")
    ran = selftest()
    assert (ran.code, "the next selftest deletes them" in ran.err, len(remaining(sim))) == (1, True, 1)

    org.on_closed, org.locked_ids = lambda ids: None, set()
    org.create_cases(1, by=org.integration_user, Subject=SUBJECT)
    others = org.create_cases(1, Subject=SUBJECT) + org.create_cases(1, by=org.integration_user)
    assert (selftest("--json").json()["leftovers_deleted"], sorted(remaining(sim))) == (2, sorted(others))
