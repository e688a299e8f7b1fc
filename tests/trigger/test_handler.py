"""One closure makes one callout, whatever else has been heard of its Case (G2, G3)."""

import itertools
import json
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.callouts.views import Filter, list_callouts
from app.core.times import iso, utcnow
from app.intake import read_json
from app.trigger.handler import handle
from tests.support.events import AGENT_A as A
from tests.support.events import AGENT_B as B
from tests.support.events import ORG, case_id, change_event, closed, webhook
from tests.support.marks import on_sqlite
from tests.support.waiting import until

T = utcnow().replace(microsecond=0) - timedelta(hours=3)
HOUR = timedelta(hours=1)
NUMBERS = itertools.count(1)


@pytest.fixture
def relay(start_relay):
    return start_relay(work=False)


def recorded(relay):
    return sorted((c["closed_at"], c["agent_id"], c["state"]) for c in relay.callouts())


def accounts(number, at, by):
    """One closure as each route tells it. The first three name the closer."""
    other = B if by == A else A
    later = iso(at + timedelta(minutes=5))
    return [
        change_event([case_id(number)], at, by),
        webhook(closed(number, at, by), by),
        closed(number, at, other, LastModifiedDate=later, Closed_At__c=iso(at), Closed_By__c=by),
        closed(number, at, other, LastModifiedDate=later),
        closed(number, at, other, LastModifiedDate=iso(at + timedelta(seconds=1))),
        change_event([case_id(number)], at + timedelta(seconds=1), by, Status="Closed", IsClosed=True),
        change_event([case_id(number)], at + timedelta(minutes=9), other, Subject="edited"),
        webhook(
            closed(number, at + timedelta(minutes=30), other, IsClosed=False, ClosedDate=None), IsClosed=True
        ),
    ]


def callouts_after(service, number, events, batch):
    for start in range(0, len(events), batch):
        body = json.dumps(events[start : start + batch]).encode()
        handle(service.db, service.settings, read_json(body, ORG))
    with service.db.read() as tx:
        return list_callouts(tx, Filter(case_ids=[case_id(number)])).items


def test_any_order_and_repetition_gives_the_same_callouts(service):
    closures = [(T, A), (T + HOUR, B)]
    some = st.tuples(st.integers(0, 2), st.lists(st.integers(0, 7), max_size=6))

    @settings(max_examples=120)
    @given(st.tuples(some, some), st.randoms(), st.integers(1, 8))
    def check(chosen, random, batch):
        number = next(NUMBERS)
        events = [
            accounts(number, *closure)[i]
            for closure, (naming, more) in zip(closures, chosen, strict=True)
            for i in (naming, *more)
        ]
        random.shuffle(events)
        found = callouts_after(service, number, events, batch)
        assert sorted((c.closed_at, c.agent_id) for c in found) == closures
        assert all(c.state == "pending" and c.next_attempt_at for c in found)

    check()


def test_any_order_of_undated_events_credits_each_closer_once(service):
    minutes = timedelta(minutes=20)

    def told(number, at, by, how):
        return {
            "status": change_event([case_id(number)], at, by, Status="Closed", LastModifiedDate=iso(at)),
            "record": closed(number, at, by, ClosedDate=None),
            "move": webhook(closed(number, at, by, ClosedDate=None), by),
            "dated": closed(number, at, by),
        }[how]

    ways = st.lists(st.sampled_from(["status", "move", "dated"]), min_size=1, max_size=3)
    lives = st.lists(st.tuples(st.sampled_from([A, B]), ways), min_size=2, max_size=3)

    @settings(max_examples=150)
    @given(lives, st.randoms(), st.integers(1, 6), st.booleans())
    def check(life, random, batch, edited):
        number = next(NUMBERS)
        closures = [(T + n * HOUR, by) for n, (by, _) in enumerate(life)]
        events = [
            told(number, *closure, how)
            for closure, (_, hows) in zip(closures, life, strict=True)
            for how in hows
        ]
        for at, by in closures:
            events += [told(number, at + minutes, B if by == A else A, "record")] * edited
            events += [change_event([case_id(number)], at + 2 * minutes, Status="Working")]
        random.shuffle(events)
        found = callouts_after(service, number, events, batch)
        assert sorted((c.closed_at, c.agent_id) for c in found) == closures
        assert all(c.state == "pending" for c in found)

    check()


@pytest.mark.parametrize("parted_by", ["a reopen", "a dated event"])
@on_sqlite
def test_closers_are_credited_once_when_each_event_is_sent_before_the_next(start_relay, sim, parted_by):
    relay = start_relay()
    for number, order in enumerate(itertools.permutations(range(3)), 1):
        ids = [case_id(number)]
        first = change_event(ids, T, A, Status="Closed")
        between = change_event(ids, T + HOUR, Status="Working")
        second = change_event(ids, T + 2 * HOUR, B, Status="Closed")
        if parted_by == "a dated event":
            first, between = change_event(ids, T, A), change_event(ids, T + 2 * HOUR, B)
        for place in order:
            relay.push((first, between, second)[place])
            relay.wait_for("pending", 0)
        found = sorted((c["closed_at"], c["agent_id"]) for c in relay.callouts(case_id=ids[0]))
        assert found == [(iso(T), A), (iso(T + 2 * HOUR), B)], order
        assert sorted(r.agent_id for r in sim.workforce.requests if r.case_id == ids[0]) == [A, B], order
    assert len({request.idempotency_key for request in sim.workforce.requests}) == 12


def seen(minutes, by=A, **fields):
    return closed(1, T + timedelta(minutes=minutes), by, ClosedDate=None, **fields)


@pytest.mark.parametrize("copy", [seen(20, B), seen(0, LastModifiedDate=None)], ids=["same save", "no time"])
def test_a_reopen_makes_no_closure_of_what_may_have_come_before_it(relay, copy):
    for event in (closed(1, T, A), copy, seen(20, IsClosed=False)):
        relay.push(event)
    assert recorded(relay) == [(iso(T), A, "pending")]


def test_the_reply_counts_each_verdict(relay):
    held = closed(2, T, LastModifiedDate=iso(T + HOUR))
    counts = relay.push(closed(1, T), closed(1, T), held, closed(3, IsClosed=False), {"Id": case_id(4)})
    assert counts == {"queued": 1, "duplicate": 1, "held": 1, "ignored": 1, "unreadable": 1}


def test_at_the_limit_a_closure_waits(start_relay, sim):
    relay = start_relay(max_running_jobs=2)
    sim.workforce.hold()
    relay.push(closed(1), closed(2))
    until(lambda: sim.workforce.in_flight == 2)
    assert relay.push(closed(3)) == {"waiting": 1}
    sim.workforce.release()
    relay.wait_for("delivered", 3)
    assert sim.workforce.peak == 2


def test_a_dated_event_adopts_the_callout_of_its_slow_save(relay):
    slow = change_event([case_id(1)], T + timedelta(minutes=3), A, Status="Closed")
    assert relay.push(slow) == {"queued": 1}
    assert relay.push(closed(1, T, A)) == {"duplicate": 1}
    assert recorded(relay) == [(iso(T), A, "pending")]


@pytest.mark.parametrize("second_by", [A, B])
def test_an_undated_move_to_closed_is_a_second_closure(relay, second_by):
    later = T + timedelta(minutes=5)
    relay.push(closed(1, T, A), webhook(closed(1, later, second_by, ClosedDate=None), second_by))
    assert recorded(relay) == [(iso(T), A, "pending"), (iso(later), second_by, "pending")]


def test_an_estimates_time_may_turn_out_to_be_another_closures(start_relay, sim):
    relay = start_relay()
    relay.act("pause")
    later = T + timedelta(minutes=3)
    relay.push(change_event([case_id(1)], later, A, Status="Closed"))
    relay.push(closed(1, T, A), change_event([case_id(1)], T + timedelta(minutes=1), Status="Working"))
    relay.push(closed(1, later, A))
    relay.act("resume")
    relay.wait_for("delivered", 2)
    assert recorded(relay) == [(iso(T), A, "delivered"), (iso(later), A, "delivered")]
    assert len({request.idempotency_key for request in sim.workforce.requests}) == 2


def test_a_delivered_callout_keeps_its_agent_and_the_dispute_is_logged(start_relay):
    relay = start_relay()
    relay.push(closed(1, T, A))
    relay.wait_for("delivered")
    relay.push(change_event([case_id(1)], T, B))
    assert recorded(relay) == [(iso(T), A, "delivered")]
    assert relay.api("events")["items"][0]["reason"] == "other_agent"


@pytest.mark.parametrize("named_first", [True, False])
def test_an_ignored_agent_is_not_replaced_by_a_guess(start_relay, named_first):
    relay = start_relay(work=False, ignored_agents=A)
    events = [change_event([case_id(1)], T, A), closed(1, T, B, LastModifiedDate=iso(T + HOUR))]
    for event in events if named_first else reversed(events):
        relay.push(event)
    assert [state for *_, state in recorded(relay)] == ([] if named_first else ["cancelled"])


@pytest.mark.parametrize(
    "closing",
    [
        closed(1, T, Status="Merged"),
        change_event([case_id(1)], T + timedelta(seconds=1), Status="Merged", IsClosed=True),
    ],
    ids=["dated", "undated"],
)
def test_a_closure_in_an_ignored_status_stays_ignored_when_the_status_moves_on(relay, closing):
    later = {"LastModifiedDate": iso(T + HOUR), "Closed_At__c": iso(T), "Closed_By__c": A}
    reopened = closed(1, T, B, Status="Working", IsClosed=False, ClosedDate=None, **later)
    for event in (closing, closed(1, T, B, **later), reopened):
        assert relay.push(event) == {"ignored": 1}
    assert relay.push(closed(1, T + 2 * HOUR)) == {"queued": 1}


def test_a_closure_counts_although_its_case_was_first_seen_in_an_ignored_status(relay):
    relay.push(closed(1, T, B, Status="Merged", LastModifiedDate=iso(T + HOUR)))
    assert relay.push(change_event([case_id(1)], T, A)) == {"queued": 1}


def test_history_is_not_sent_by_accident(relay, clock):
    assert relay.push(closed(1, clock() - 25 * HOUR), closed(2, clock() - 23 * HOUR)) == {
        "ignored": 1,
        "queued": 1,
    }
    assert relay.api("events", case_id=case_id(1)[:15])["items"][0]["reason"] == "too_old"
    clock.advance(days=5)
    assert relay.push(closed(3, T)) == {"queued": 1}


def test_the_event_log_keeps_no_customer_text(relay):
    relay.push(closed(1, Subject="my password is swordfish", ContactEmail="someone@example.com"))
    (event,) = relay.api("events")["items"]
    assert (event["case_id"], event["status"], event["verdict"]) == (case_id(1), "Closed", "closure")
    assert "swordfish" not in str(event)
    assert "example.com" not in str(event)
