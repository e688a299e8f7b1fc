"""Drawn histories give the right callouts, however their events are lost, thinned, repeated and shuffled.

HISTORIES=20 draws twenty times as many.
"""

import os
import random
from collections import Counter, defaultdict
from contextlib import ExitStack
from datetime import timedelta

import pytest
from sqlalchemy import delete, update

from app.callouts.views import Filter
from app.core.times import iso, utcnow
from app.db import checkpoints
from app.db.schema import events as event_log
from app.db.schema import report_days
from app.maintenance.retention import PruneCases
from app.operations.exports import every_callout
from app.operations.verbs import Verb
from app.reports import days
from app.service import Service
from app.trigger import store
from tests.support.actions import in_bulk
from tests.support.relay import as_settings, environment
from tests.support.waiting import Clock, until
from tests.trigger.histories import Histories, garbled, settle, take_in

SEEDS = range(int(os.environ.get("HISTORIES", "1")))
CLOSED_STATUSES = "Closed,Resolved,Merged,Closed_No_Response"
ORGS = {
    "usual": {},
    "no stamps": {"stamps": False},
    "a reopen keeps the date": {"reopen_clears_closed_date": False},
    "the first date stays": {"reopen_clears_closed_date": False, "reclose_moves_closed_date": False},
    "any closed status moves the date": {"closed_to_closed_moves_closed_date": True},
    "history is early": {"history_skew": timedelta(seconds=-3)},
    "history is late": {"history_skew": timedelta(seconds=3), "stamps": False},
}


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'caserelay.db'}"


@pytest.fixture
def clock():
    """It stands still between the steps, so that a slow machine draws the same histories."""
    return Clock(utcnow().replace(microsecond=0))


@pytest.fixture
def open_service(sim, clock, tmp_path):
    """Opens a service with no org and no worker, on a database of its own."""

    def open_one(name, histories):
        values = environment(sim, f"sqlite:///{tmp_path / name}", **histories.settings)
        settings = as_settings(values | {"closed_statuses": CLOSED_STATUSES})
        service = stack.enter_context(Service(settings, clock))
        service.migrate()
        service.start()
        return service

    with ExitStack() as stack:
        yield open_one


def draw(sim, clock, kind, seed, cases):
    for name, value in ORGS[kind].items():
        setattr(sim.org, name, value)
    return Histories(sim.org, clock, random.Random(f"{kind} {seed}"), cases)


def live(service):
    found = defaultdict(list)
    for callout in every_callout(service.db, Filter()):
        if callout.state != "cancelled":
            found[callout.case_id].append((callout.closed_at, callout.agent_id, callout.state))
    return defaultdict(list, {case: sorted(rows, key=str) for case, rows in found.items()})


def stored(service, case):
    with service.db.read() as tx:
        facts = sorted(store.load(tx, [case])[case].facts, key=lambda fact: fact.at)
    rows = [*facts, *live(service)[case]]
    return "\n".join(" ".join(str(value) for value in row if value) for row in rows)


def forget_the_log(service):
    with service.db.write() as tx:
        tx.execute(delete(event_log))


def check(histories, events, is_right, show):
    wrong = [case for case in histories.saves if not is_right(case)]
    wrong.sort(key=lambda case: len(histories.describe(case, events)))
    assert not wrong, (
        f"{len(wrong)} Cases, such as:\n{histories.describe(wrong[0], events)}\n{show(wrong[0])}"
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", list(ORGS)[:5])
def test_with_no_org_the_order_does_not_matter_before_or_after_pruning(sim, clock, open_service, kind, seed):
    histories = draw(sim, clock, kind, seed, 60)
    in_order, shuffled = (open_service(name, histories) for name in ("sorted", "shuffled"))
    events, since = [], None
    for steps in (6, 3):
        for _ in range(steps):
            histories.step()
        # The second time, these include repeats of events whose facts were pruned.
        events += sorted(histories.events(since), key=lambda event: event.at)
        since = clock()
        take_in(in_order, events, 300)
        mixed = garbled(events, histories.dice)
        for part in range(4):
            take_in(shuffled, mixed[part::4], histories.dice.randint(10, 60))
            forget_the_log(shuffled)

        expected, found = live(in_order), live(shuffled)
        assert sum(map(len, expected.values())) > 25
        check(
            histories,
            events,
            lambda case, found=found, expected=expected: found[case] == expected[case],
            lambda case: f"{stored(shuffled, case)}\nSorted:\n{stored(in_order, case)}",
        )

        # With no org a key is never erased, so it takes a cancellation to let a Case be pruned.
        finished = Filter(case_ids=list(histories.saves)[::2])
        for service in (in_order, shuffled):
            in_bulk(service, finished, Verb.CANCEL)
        clock.advance(minutes=15)
        for service in (in_order, shuffled):
            prune(service)
            assert not list(every_callout(service.db, finished))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ORGS)
def test_with_an_org_the_api_hears_the_truth_before_and_after_pruning(start_relay, sim, clock, kind, seed):
    started = clock()
    histories = draw(sim, clock, kind, seed, 25)
    # Before any worker runs, or its first reconcile sends the Cases that were created closed.
    start_relay(org=True, work=False, **histories.settings).act("pause")
    relay = start_relay(org=True, **histories.settings)
    events, since = [], None
    for steps in (5, 3):
        # What is sent cannot be corrected, so sending waits until the org has been asked.
        relay.act("pause")
        for _ in range(steps):
            histories.step()
        events += histories.events(since)
        since = clock()
        take_in(relay.service, garbled(events, histories.dice), 40)
        forget_the_log(relay.service)
        settle(relay, clock)
        found = live(relay.service)

        def is_true(case, found=found, started=started):
            true = [closure for closure in histories.to_send(case) if closure[0] >= started]
            new = [row for row in found[case] if row[2] != "delivered"]
            return len(true) == len(new) and all(
                abs(at - row[0]) <= timedelta(seconds=3) and row[1:] == (by, "pending")
                for (at, by), row in zip(true, sorted(new, key=lambda row: row[0]), strict=True)
            )

        check(histories, events, is_true, lambda case: stored(relay.service, case))
        relay.act("resume")
        relay.wait_for("pending", 0)
        settle(relay, clock)
        read_on(relay, clock)
        prune(relay.service)
        assert len(relay.callouts()) < 10
        relay.let_pass(minutes=15)
        started = clock()

    true = [(case, by) for case in histories.saves for _, by in histories.to_send(case)]
    assert sorted(credits(sim)) == sorted(true)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("org", [False, True], ids=["no org", "org"])
@pytest.mark.parametrize("kind", list(ORGS)[:2])
def test_nobody_is_credited_twice_when_sending_goes_on_between_events(
    start_relay, sim, clock, kind, org, seed
):
    histories = draw(sim, clock, kind, seed, 50)
    relay = start_relay(org=org, closed_statuses=CLOSED_STATUSES, **histories.settings)
    relay.act("pause")
    for _ in range(7):
        histories.step()
    events = garbled(histories.events(), histories.dice)
    relay.act("resume")
    for start in range(0, len(events), 50):
        take_in(relay.service, events[start : start + 50], 50)
        relay.wait_for("pending", 0)
    if org:
        settle(relay, clock)
        relay.wait_for("pending", 0)
    sent = defaultdict(Counter)
    for case, agent in credits(sim):
        sent[case][agent] += 1

    def is_right(case):
        closers = Counter(closure.by for closure in histories.closures[case])
        is_complete = not org or sent[case].total() >= len(histories.to_send(case))
        return (
            is_complete
            and all(count <= max(1, closers[agent]) for agent, count in sent[case].items())
            and sent[case].total() <= len(histories.closures[case])
        )

    assert len(sent) > 20
    check(histories, events, is_right, lambda case: f"{sent[case]}\n{stored(relay.service, case)}")


def credits(sim):
    return [(request.case_id, request.agent_id) for request in sim.workforce.requests]


def read_on(relay, clock):
    """Pruning stays behind what reconcile and history have read."""

    def history_read():
        with relay.service.db.read() as tx:
            return checkpoints.get(tx, checkpoints.Name.HISTORY_READ).value

    later = iso(clock() + timedelta(minutes=30))
    relay.let_pass(minutes=30)
    until(lambda: history_read() >= later)


def prune(service):
    """Even of today, so that the next events come right after the boundary."""
    days.lay_out(service.db, service.settings.timezone)
    with service.db.write() as tx:
        tx.execute(update(report_days).values(is_frozen=True))
    job = PruneCases(service.db, timedelta(seconds=1), 0, service.settings)
    cursor = job.run(None)
    while cursor:
        cursor = job.run(cursor)
