"""The org vouches for a closure: who closed the Case, whether it passes the filter, and what history says."""

from datetime import UTC, datetime, timedelta

import pytest

from app.core.reasons import Held
from app.core.times import iso
from app.core.wording import in_words
from app.db import checkpoints
from tests.support.events import change_event, closed
from tests.support.waiting import until
from tests.trigger.histories import settle

SUPPORT_ONLY = "RecordType.DeveloperName = 'Support'"


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'caserelay.db'}"


@pytest.fixture
def org(sim):
    return sim.org


@pytest.fixture(params=["pushed", "reconciled"])
def either_route(request, connect, start_relay):
    return connect if request.param == "pushed" else lambda **values: start_relay(org=True, **values)


@pytest.fixture
def told(sim, clock):
    """What the API has heard once the service has nothing left to do."""

    def wait(relay):
        until(lambda: sim.outbox.url is None or not sim.outbox.pending)
        settle(relay, clock)
        relay.wait_for("pending", 0)
        return sorted((request.case_id, request.agent_id) for request in sim.workforce.requests)

    return wait


def reasons(relay, case):
    return {event["reason"] for event in relay.api("events", case_id=case)["items"]}


def test_customers_guests_and_automated_users_are_not_agents(either_route, org, told):
    relay = either_route()
    closers = org.agents[1], org.customer, org.partner, org.guest, org.automated_process
    cases = org.create_cases(len(closers))
    for case, closer in zip(cases, closers, strict=True):
        org.close(case, by=closer)
    assert told(relay) == [(cases[0], org.agents[1])]
    assert all("not_an_agent" in reasons(relay, case) for case in cases[1:])


def test_only_cases_that_pass_the_filter_are_sent(either_route, org, told):
    relay = either_route(case_filter=SUPPORT_ONLY)
    cases = {name: org.create_cases(1, RecordTypeId=each)[0] for name, each in org.record_types.items()}
    org.close(cases.values())
    assert told(relay) == [(cases["Support"], org.agents[0])]
    assert "filtered" in reasons(relay, cases["Billing"])

    org.edit(cases["Billing"], RecordTypeId=org.record_types["Support"])
    assert told(relay) == [(cases["Support"], org.agents[0])]


def test_ignored_agents_covers_the_closer_and_the_credited_agent(either_route, org, told):
    owner, closer, ignored = org.agents[1:4]
    relay = either_route(agent_field="OwnerId", ignored_agents=ignored)
    wanted, closed_by_ignored = org.create_cases(2, OwnerId=owner)
    org.close([wanted, *org.create_cases(1, OwnerId=ignored)], by=closer)
    org.close(closed_by_ignored, by=ignored)
    assert told(relay) == [(wanted, owner)]


def test_an_orgs_own_closed_by_field_is_not_trusted(start_relay, org, told):
    org.stamps, org.legacy_names = False, True
    relay = start_relay(org=True, salesforce_prefix="")
    (case,) = org.create_cases(1, Closed_By__c=org.agents[5])
    org.close(case, by=org.agents[1])
    at = org.case(case)["ClosedDate"]
    relay.push(closed(1, at, org.agents[1], Id=case, Closed_By__c=org.agents[5]))
    assert told(relay) == [(case, org.agents[1])]


def test_a_case_that_was_created_closed_and_then_edited_credits_its_creator(start_relay, org, clock, told):
    org.stamps = False
    start_relay(org=True, work=False)
    (case,) = org.create_cases(1, by=org.agents[1], status="Closed")
    clock.advance(minutes=1)
    org.edit(case, by=org.agents[2])
    relay = start_relay(org=True)
    assert told(relay) == [(case, org.agents[1])]
    assert relay.callouts()[0]["agent_source"] == "created_by"


def test_an_agent_field_that_was_read_after_an_edit_says_so(start_relay, org, clock, told):
    start_relay(org=True, work=False, agent_field="OwnerId")
    (case,) = org.create_cases(1, status="Closed", OwnerId=org.agents[1])
    clock.advance(minutes=1)
    org.edit(case, OwnerId=org.agents[2])
    relay = start_relay(org=True, agent_field="OwnerId")
    assert told(relay) == [(case, org.agents[2])]
    assert relay.callouts()[0]["agent_source"] == "agent_field_later"


def test_a_close_that_was_undone_in_the_same_save_is_not_sent(connect, org, told):
    relay = connect()
    org.close_and_undo(org.create_cases(1))
    assert told(relay) == []


def test_a_date_that_moves_between_two_closed_statuses_is_sent_once(either_route, org, clock, told):
    org.closed_to_closed_moves_closed_date = True
    relay = either_route()
    (case,) = org.create_cases(1)
    org.close(case, by=org.agents[1])
    assert told(relay) == [(case, org.agents[1])]
    org.close(case, by=org.agents[2], status="Resolved")
    assert told(relay) == [(case, org.agents[1])]


def test_history_dates_a_closure_that_was_only_seen_as_a_change_of_status(start_relay, org, clock, told):
    org.stamps = False
    start_relay(org=True, work=False)
    (case,) = org.create_cases(1)
    org.close(case, by=org.agents[1])
    event = change_event([case], org.case(case)["ClosedDate"], org.agents[1], Status="Closed")
    clock.advance(minutes=1)
    org.reopen(case)
    relay = start_relay(org=True, work=False)
    with relay.service.db.write() as tx:
        checkpoints.put(tx, checkpoints.Name.STATUSES, {"closed": True})
    relay.push(event)
    assert told(start_relay(org=True)) == [(case, org.agents[1])]


def test_a_date_in_the_future_is_looked_up(start_relay, org, told):
    relay = start_relay(org=True)
    (case,) = org.create_cases(1, status="Closed")
    assert relay.push(change_event([case], datetime(2062, 1, 1, tzinfo=UTC), org.agents[0])) == {"lookup": 1}
    assert told(relay) == [(case, org.agents[0])]
    assert [callout["closed_at"] for callout in relay.callouts()] == [iso(org.case(case)["ClosedDate"])]
    assert org.case(case)["Secret_Key__c"]


def test_a_closure_that_only_our_clock_puts_in_the_future_is_kept(start_relay, org, clock, told):
    org.clock = lambda: clock() + timedelta(hours=1)
    web = start_relay(org=True, work=False)
    (case,) = org.create_cases(1)
    org.history_tracking = False
    org.close(case, by=org.agents[0])
    assert web.push(closed(1, org.case(case)["ClosedDate"], org.agents[0], Id=case)) == {"lookup": 1}
    clock.advance(seconds=5)
    org.reopen(case)
    clock.advance(seconds=5)
    org.close(case, by=org.agents[1])
    assert sorted(told(start_relay(org=True))) == sorted((case, agent) for agent in org.agents[:2])


def test_the_org_revives_a_closure_that_was_pushed_as_merged(start_relay, org, clock, told):
    start_relay(org=True, work=False)
    case, other = org.create_cases(2)
    org.close(case)
    pushed = closed(1, org.case(case)["ClosedDate"], org.agents[0], Id=case, MasterRecordId=other)
    start_relay(org=True, work=False).push(pushed)
    assert told(start_relay(org=True)) == [(case, org.agents[0])]


def test_a_case_closed_in_an_ignored_status_and_reopened_unseen_is_not_sent(start_relay, org, clock, told):
    start_relay(org=True, work=False)
    (case,) = org.create_cases(1)
    org.close(case, status="Resolved")
    clock.advance(minutes=1)
    org.reopen(case)
    relay = start_relay(org=True, ignored_statuses="Resolved")
    assert told(relay) == []
    assert "ignored_status" in reasons(relay, case)


@pytest.mark.parametrize("seconds", [-40, 40])
def test_a_history_row_that_is_dated_apart_from_its_closure_does_not_double_it(
    connect, org, clock, told, seconds
):
    org.history_skew, org.stamps = timedelta(seconds=seconds), False
    relay = connect()
    clock.advance(minutes=2)
    (case,) = org.create_cases(1)
    org.close(case)
    clock.advance(minutes=2)
    assert told(relay) == [(case, org.agents[0])]


def test_a_hidden_user_is_held_until_access_is_granted(connect, org, told):
    org.hidden_users = {org.agents[1]}
    relay = connect()
    (case,) = org.create_cases(1)
    org.close(case, by=org.agents[1])
    assert told(relay) == []
    assert [callout["reason"] for callout in relay.callouts(state="held")] == [in_words(Held.HIDDEN_USER)]
    org.hidden_users = set()
    until(lambda: told(relay) == [(case, org.agents[1])])


def test_a_hidden_case_is_held_until_access_is_granted(start_relay, org, clock, told):
    relay = start_relay(org=True, case_filter=SUPPORT_ONLY)
    cases = [*org.create_cases(1), *org.create_cases(1, RecordTypeId=org.record_types["Billing"])]
    org.hidden_cases = set(cases)
    org.close(cases)
    relay.push(change_event(cases, org.case(cases[0])["ClosedDate"], org.agents[0]))
    assert told(relay) == []
    assert [callout["reason"] for callout in relay.callouts(state="held")] == [in_words(Held.HIDDEN_CASE)] * 2
    org.hidden_cases = set()
    until(lambda: told(relay) == [(cases[0], org.agents[0])])
    assert relay.count("held") == 0


def test_a_known_agents_closure_goes_out_while_the_org_is_away(start_relay, sim, org, clock, told):
    relay = start_relay(org=True)
    assert told(relay) == []
    org.outage, newcomer = "503", org.add_user()
    known, unknown = org.create_cases(2)
    for case, closer in ((known, org.agents[1]), (unknown, newcomer)):
        org.close(case, by=closer)
        relay.push(change_event([case], org.case(case)["ClosedDate"], closer))
    relay.wait_for("delivered")
    assert [callout["case_id"] for callout in relay.callouts()] == [known]
    org.outage = None
    assert told(relay) == sorted([(known, org.agents[1]), (unknown, newcomer)])


def test_a_changed_setting_revives_nothing_but_a_backfill_does(start_relay, org, clock, told, caserelay):
    since = iso(clock() - timedelta(days=1))
    narrow = {"ignored_agents": org.agents[1], "ignored_statuses": "Resolved", "case_filter": SUPPORT_ONLY}
    relay = start_relay(org=True, **narrow)
    cases = [*org.create_cases(3), *org.create_cases(1, RecordTypeId=org.record_types["Billing"])]
    closers = org.agents[1], org.partner, org.agents[0], org.agents[0]
    for case, closer, status in zip(cases, closers, ("Closed", "Closed", "Resolved", "Closed"), strict=True):
        org.close(case, by=closer, status=status)
    assert told(relay) == []
    relay.stop()

    relay = start_relay(org=True, agent_user_types="Standard,PowerPartner")
    org.edit(cases)
    assert told(relay) == []
    assert caserelay(relay.values, "backfill", "--since", since, "--until", iso(clock()), "--yes").code == 0
    relay.wait_for("delivered", 4)
    assert told(relay) == sorted(zip(cases, closers, strict=True))
