"""With no org: late, undated, wrongly dated or oddly written events still give the right callouts."""

import json
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest
from sqlalchemy import delete, update

from app.core.times import iso, utcnow
from app.db.schema import events, waiting_keys
from app.intake import read_json
from app.maintenance.retention import PruneCases
from app.trigger import handler, store
from app.trigger.facts import Fact, FactKind
from tests.support.events import AGENT_A as A
from tests.support.events import AGENT_B as B
from tests.support.events import ORG, case_id, change_event, closed, webhook
from tests.support.waiting import until

T = utcnow().replace(microsecond=0) - timedelta(hours=6)
HOUR = timedelta(hours=1)


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'caserelay.db'}"


def undated(number, hours, by=A, **fields):
    """An old and a new record, which prove the move."""
    return webhook(closed(number, T + hours * HOUR, by, ClosedDate=None, **fields), by)


def reopened(number, hours):
    return closed(number, T + hours * HOUR, ClosedDate=None, Status="Working", IsClosed=False)


def live(relay, number=1):
    found = relay.callouts(case_id=case_id(number))
    return sorted((c["closed_at"], c["agent_id"], c["state"]) for c in found if c["state"] != "cancelled")


def in_every_order(relay, events_of):
    """Each order is posted singly, for a Case of its own. Returns the different outcomes."""
    outcomes = set()
    for number, order in enumerate(permutations(range(len(events_of(1)))), 1):
        for place in order:
            relay.push(events_of(number)[place])
        outcomes.add(tuple(live(relay, number)))
    return outcomes


@pytest.mark.parametrize("first_is_pruned", [False, True])
def test_an_undated_closure_counts_although_the_reopen_before_it_is_long_past(
    start_relay, sim, clock, first_is_pruned
):
    relay = start_relay()
    relay.push(undated(1, 0), reopened(1, 1))
    relay.wait_for("delivered")
    with relay.service.db.write() as tx:
        # With no org there is no write-back, and a key that is still held keeps its Case.
        tx.execute(update(waiting_keys).values(secret_key=None if first_is_pruned else "held"))
    relay.let_pass(days=40)
    # With no org, age is measured from the newest delivered closure.
    relay.push(closed(2, clock(), A))
    until(lambda: relay.callouts(case_id=case_id(2), state="delivered"))
    PruneCases(relay.service.db, timedelta(days=30), 0, relay.service.settings).run(None)
    with relay.service.db.write() as tx:
        tx.execute(delete(events))
    assert len(relay.callouts(case_id=case_id(1))) == (0 if first_is_pruned else 1)
    assert relay.push(webhook(closed(1, clock(), B, ClosedDate=None), B)) == {"queued": 1}
    until(lambda: [request.agent_id for request in sim.workforce.requests] == [A, A, B])


def test_an_agents_undated_closure_is_apart_from_an_ignored_users(start_relay):
    relay = start_relay(work=False, ignored_agents=B)
    outcomes = in_every_order(relay, lambda n: [undated(n, 0, B), reopened(n, 1), undated(n, 2, A)])
    assert outcomes == {((iso(T + 2 * HOUR), A, "pending"),)}


def test_an_editor_is_not_sent_for_an_ignored_users_closure(start_relay):
    relay = start_relay(work=False, ignored_agents=B)
    assert in_every_order(relay, lambda n: [closed(n, T + HOUR, A, ClosedDate=None), closed(n, T, B)]) == {()}


def test_an_undated_closure_is_apart_from_one_in_an_ignored_status(start_relay):
    relay = start_relay(work=False, ignored_statuses="Spam")
    outcomes = in_every_order(
        relay, lambda n: [undated(n, 0, B, Status="Spam"), reopened(n, 1), undated(n, 2)]
    )
    assert outcomes == {((iso(T + 2 * HOUR), A, "pending"),)}


def test_an_edit_of_a_closed_case_without_its_date_credits_nobody(start_relay):
    relay = start_relay(work=False)
    assert relay.push(closed(1, T, B, ClosedDate=None)) == {"unreadable": 1}
    assert "add ClosedDate to the message" in relay.api("events")["items"][0]["explanation"]
    assert relay.callouts() == []


def test_a_date_that_moves_between_two_closed_statuses_is_one_closure(start_relay):
    def events_of(number):
        moved = closed(number, T + HOUR, B, Status="Resolved")
        return [
            closed(number, T),
            moved,
            webhook(moved, B, Status="Closed", IsClosed=True, ClosedDate=iso(T)),
        ]

    assert in_every_order(start_relay(work=False), events_of) == {((iso(T), A, "pending"),)}


@pytest.mark.parametrize(("first", "second"), [(A, B), (B, A)])
def test_of_two_stamps_beside_one_date_the_earlier_names_the_closer(start_relay, first, second):
    def stamped(number, hours, by):
        saved = iso(T + hours * HOUR)
        return closed(number, T, by, LastModifiedDate=saved, Closed_At__c=iso(T), Closed_By__c=by)

    outcomes = in_every_order(
        start_relay(work=False), lambda n: [stamped(n, 0, first), stamped(n, 1, second)]
    )
    assert outcomes == {((iso(T), first, "pending"),)}


def test_a_date_in_the_future_is_held_and_does_not_stop_later_closures(start_relay):
    relay, future = start_relay(work=False), datetime(2062, 1, 1, tzinfo=UTC)
    assert relay.push(closed(1, future)) == {"held": 1}
    assert relay.push(closed(1, T, B)) == {"queued": 1}
    assert live(relay) == [(iso(T), B, "pending"), (iso(future), A, "held")]


def test_many_reopen_cycles_in_one_message_read_each_fact_about_once(start_relay, monkeypatch):
    relay, load, facts_read = start_relay(work=False), store.load, []

    def counting_load(tx, case_ids):
        timelines = load(tx, case_ids)
        facts_read.extend(len(timeline.facts) for timeline in timelines.values())
        return timelines

    monkeypatch.setattr(store, "load", counting_load)
    cycles = [each for n in range(2000) for each in (undated(1, n / 400), reopened(1, (n + 0.5) / 400))]
    handler.handle(relay.service.db, relay.service.settings, read_json(json.dumps(cycles).encode(), ORG))
    assert relay.count("pending") == 2000
    assert len(cycles) / 2 < sum(facts_read) < 2 * len(cycles)


def test_the_text_null_is_no_merge(start_relay):
    relay = start_relay(work=False)
    relay.push(closed(1, T, MasterRecordId="null"))
    assert live(relay) == [(iso(T), A, "pending")]


def test_a_change_event_may_have_one_record_id_without_a_list(start_relay):
    relay, event = start_relay(work=False), change_event([], T)
    del event["ChangeEventHeader"]["recordIds"]
    event["ChangeEventHeader"]["recordId"] = case_id(1)
    relay.push(event)
    assert live(relay) == [(iso(T), A, "pending")]


@pytest.mark.parametrize("added", [{}, {"Status": "Closed"}, {"Status": "Closed", "ClosedDate": iso(T)}])
def test_an_edit_with_a_bitmap_and_enriched_fields_credits_nobody(start_relay, added):
    relay = start_relay(work=False)
    relay.push(change_event([case_id(1)], T + HOUR, B, changed=["0x10"], Subject="x", IsClosed=True, **added))
    assert relay.count("pending") == 0
    relay.push(change_event([case_id(1)], T, A))
    assert live(relay) == [(iso(T), A, "pending")]


def test_a_changed_setting_revives_nothing(start_relay):
    both = closed(1, T, B), closed(2, T, Status="Spam")
    start_relay(work=False, ignored_agents=B, ignored_statuses="Spam").push(*both)
    assert start_relay(work=False).push(*both) == {"ignored": 2}


def test_no_closure_of_a_case_that_the_selftest_made_is_sent(start_relay):
    relay = start_relay(work=False)
    relay.push(closed(1, T))
    with relay.service.db.write() as tx:
        handler.record(tx, relay.service.settings, [], {case_id(1): [Fact(FactKind.SELFTEST, T)]})
    assert relay.push(reopened(1, 1), closed(1, T + 2 * HOUR)) == {"ignored": 2}
    assert live(relay) == []
