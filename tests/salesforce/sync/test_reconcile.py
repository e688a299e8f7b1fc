"""Nothing is missed, and the agent is right, whatever Salesforce makes of its messages."""

import random
import threading
from collections import Counter
from datetime import datetime, timedelta

import pytest

from app.core.times import iso
from app.salesforce.client import walk
from app.salesforce.sync.reconcile import Reconcile
from tests.support.events import change_event
from tests.support.marks import on_sqlite
from tests.support.waiting import until


def reconcile(relay, clock, **length):
    """Let time pass, and wait for a run that began after it."""
    now = clock() + timedelta(**(length := length or {"minutes": 5, "seconds": 1}))
    relay.let_pass(**length)
    until(lambda: (at := relay.api("stats")["reconciled_at"]) and datetime.fromisoformat(at) >= now)


@pytest.fixture
def relay(connect):
    started = connect()
    until(lambda: started.api("stats")["reconciled_at"])
    return started


def told(sim):
    return sorted((request.case_id, request.agent_id) for request in sim.workforce.accepted)


def truth(sim):
    return sorted((closure.case_id, closure.agent_id) for closure in sim.org.closures)


@pytest.mark.parametrize("stamps", [True, False], ids=["stamps", "no stamps"])
def test_every_closure_arrives_once_with_its_agent(connect, sim, clock, caserelay, stamps):
    org, outbox, dice = sim.org, sim.outbox, random.Random(1)
    org.stamps, org.page_size = stamps, 170
    outbox.drop, outbox.repeat, outbox.delay, outbox.thin, outbox.max_delay = 0.2, 0.2, 0.2, 0.2, 0.3
    relay = connect()
    url, outbox.url = outbox.url, None
    cases = org.create_cases(400)
    for step in (org.close, org.edit, org.reopen, org.close):
        cases = cases if not org.closures else dice.sample(cases, len(cases) // 2)
        for case in cases:
            step(case, by=dice.choice(org.agents))
        clock.advance(seconds=10)
    outbox.url = url
    until(lambda: not outbox.pending)
    outbox.thin = 0
    org.merge(*org.create_cases(2))
    reconcile(relay, clock)
    relay.wait_for("delivered", len(org.closures))
    reconcile(relay, clock)
    assert told(sim) == truth(sim)

    # A zone in which the whole test falls on one day.
    zone = f"Etc/GMT{org.closures[0].closed_at.hour - 12:+}"
    counts = caserelay(relay.values, "report", "--day", "today", "--tz", zone, "--json").json()["counts"]
    repeats = len(truth(sim)) - len(set(truth(sim)))
    assert +Counter(counts) == +Counter(delivered=450, ignored=1, repeats=repeats)


def test_one_second_may_hold_more_than_a_chunk(relay, sim, clock, monkeypatch):
    monkeypatch.setattr(walk, "CHUNK", 7)
    sim.outbox.enabled = sim.org.history_tracking = False
    sim.org.close(sim.org.create_cases(30))
    reconcile(relay, clock)
    relay.wait_for("delivered", 30)


def test_late_commits_and_long_downtime_but_never_history(connect, sim, clock):
    sim.outbox.enabled = False
    old, late, missed = sim.org.create_cases(3)
    sim.org.close(old, at=clock() - timedelta(minutes=1))
    relay = connect()
    reconcile(relay, clock, hours=1)
    sim.org.edit(old, Subject="touched")
    sim.org.close(late, at=clock() - timedelta(minutes=10))
    relay.stop()

    clock.advance(days=3)
    sim.org.close(missed)
    clock.advance(days=30)
    relay = connect()
    relay.wait_for("delivered", 2)
    assert {case for case, _ in told(sim)} == {late, missed}


def test_an_overflow_starts_a_run(relay, sim):
    sim.outbox.enabled = False
    sim.org.close(sim.org.create_cases(3))
    assert relay.push(change_event(["000000000000000AAA"], kind="GAP_OVERFLOW")) == {"lookup": 1}
    relay.wait_for("delivered", 3)


def test_an_overflow_during_a_runs_last_step_starts_another(connect, sim, monkeypatch):
    sim.outbox.enabled = sim.org.history_tracking = False
    execute, ended, overflowed = Reconcile.run, threading.Event(), threading.Event()

    def linger(*arguments):
        execute(*arguments)
        ended.set()
        overflowed.wait(30)

    monkeypatch.setattr(Reconcile, "run", linger)
    relay = connect()
    until(ended.is_set)
    sim.org.close(sim.org.create_cases(1))
    relay.push(change_event(["000000000000000AAA"], kind="GAP_OVERFLOW"))
    overflowed.set()
    relay.wait_for("delivered")
    assert told(sim) == truth(sim)


def test_gap_and_thin_events_are_looked_up_in_batches(relay, sim):
    sim.outbox.enabled = False
    gaps, thin, still_open = (sim.org.create_cases(count) for count in (150, 100, 1))
    sim.org.close(gaps + thin, by=sim.org.agents[3], status="Resolved")
    events = change_event(gaps + still_open, kind="GAP_UPDATE"), *({"Id": case} for case in thin)
    assert relay.push(*events) == {"lookup": 251}
    relay.wait_for("delivered", 250)
    assert told(sim) == truth(sim)
    assert [call.records for call in sim.org.calls if "WHERE Id IN" in (call.soql or "")] == [200, 51]


def test_the_orgs_own_statuses_say_what_is_closed(relay, sim, clock):
    (case,) = sim.org.create_cases(1)
    assert relay.push(change_event([case], Status="Escalated")) == {"ignored": 1}
    until(lambda: relay.periodic("users").completed_at)
    closing = change_event([case], by=sim.org.agents[0], Status="Closed_No_Response", ClosedDate=iso(clock()))
    assert relay.push(closing) == {"queued": 1}


def test_an_undated_close_is_kept_when_the_case_has_been_reopened_since(connect, sim, clock):
    org = sim.org
    org.stamps = org.history_tracking = sim.outbox.enabled = False
    org.close(cases := org.create_cases(1), by=org.agents[4])
    event = change_event(cases, clock(), org.agents[4], Status="Closed", IsClosed=True)
    clock.advance(seconds=30)
    org.reopen(cases)
    relay = connect()
    relay.push(event, event)
    relay.wait_for("delivered")
    assert told(sim) == truth(sim)


def test_without_history_an_unknown_closer_stays_held(connect, sim, clock):
    sim.org.stamps = False
    sim.org.hidden_objects.add("CaseHistory")
    sim.org.close(cases := sim.org.create_cases(1, at=clock() - timedelta(hours=1)))
    clock.advance(seconds=10)
    sim.org.edit(cases, by=sim.org.agents[1])
    relay = connect()
    until(lambda: [c for c in relay.callouts(state="held") if "not even its history" in c["reason"]])
    assert sim.workforce.requests == []


@on_sqlite
def test_an_ignored_user_who_edits_at_once_does_not_hide_the_closure(connect, sim, clock):
    org, (agent, bot) = sim.org, sim.org.agents[:2]
    org.stamps = sim.outbox.enabled = False
    relay = connect(ignored_agents=bot)
    edited, bots_own = org.create_cases(2)
    org.close(bots_own, by=bot)
    org.close(edited, by=agent)
    org.edit(edited, by=bot)
    reconcile(relay, clock)
    relay.wait_for("delivered")
    reconcile(relay, clock)
    assert (told(sim), len(relay.callouts())) == ([(edited, agent)], 1)


def test_a_later_merge_does_not_hide_an_earlier_closure(relay, sim, clock):
    org, sim.outbox.enabled = sim.org, False
    case, winner = org.create_cases(2)
    org.close(case, by=org.agents[2])
    clock.advance(seconds=20)
    org.reopen(case)
    clock.advance(seconds=20)
    org.merge(case, winner)
    reconcile(relay, clock)
    relay.wait_for("delivered")
    assert (told(sim), len(relay.callouts())) == ([(case, org.agents[2])], 1)


def test_an_agent_field_that_the_event_lacks_is_read_from_the_case(connect, sim, clock):
    relay, owner = connect(agent_field="OwnerId"), sim.org.agents[5]
    sim.outbox.enabled = False
    sim.org.close(cases := sim.org.create_cases(1, OwnerId=owner))
    relay.push(change_event(cases, sim.org.closures[0].closed_at))
    relay.wait_for("delivered")
    assert told(sim) == [(cases[0], owner)]
