"""A clock that is wrong for a while does no lasting harm. The org keeps the right time."""

from datetime import timedelta

import pytest
from sqlalchemy import func, select

from app.chains import schedules
from app.core.times import iso, parse_time, utcnow
from app.db import checkpoints, schema
from app.db import clock as guard
from app.db.checkpoints import Name
from app.maintenance.retention import PruneCases, PruneLogs
from app.queue import periodic, store
from app.queue.store import NewJob
from app.simulator import Reply, Simulator
from app.trigger.second_look import SecondLook
from tests.support.events import closed
from tests.support.marks import on_sqlite
from tests.support.waiting import Clock, until

HOUR, MONTH, YEAR = timedelta(hours=1), timedelta(days=30), timedelta(days=365)
NEAR = timedelta(minutes=1)
KEYLESS = Reply(200, {"success": True})
JUMPS = pytest.mark.parametrize("wrong_by", [HOUR, -HOUR, YEAR, -YEAR], ids=["+1h", "-1h", "+1y", "-1y"])
YEARS = pytest.mark.parametrize("wrong_by", [YEAR, -YEAR], ids=["+1y", "-1y"])
SQLITE = on_sqlite


@pytest.fixture
def org_clock():
    return Clock()


@pytest.fixture
def sim(org_clock):
    with Simulator(clock=org_clock) as simulator:
        yield simulator


def clock_problems(relay):
    return [each["summary"] for each in relay.api("stats")["problems"] if each["name"] == "clock_wrong"]


def read(owner, question):
    with getattr(owner, "service", owner).db.read() as tx:
        return question(tx)


def jump(service, clock, by):
    clock.advance(seconds=by.total_seconds())
    with service.db.write() as tx:
        guard.watch(tx)


def run(job):
    cursor = job.run(None)
    while cursor is not None:
        cursor = job.run(cursor)


def second_look(relay):
    run(SecondLook(relay.service.db, relay.service.settings))


def prune(relay):
    run(PruneCases(relay.service.db, 3 * MONTH, 0, relay.service.settings))
    run(PruneLogs(relay.service.db, 3 * MONTH, 0))


def rows(relay, table):
    return read(relay, lambda tx: tx.scalar(select(func.count()).select_from(table)))


def run_soon(relay, name):
    """Wait for a run that began after this call."""
    for _ in range(2):
        until(lambda: relay.periodic(name).state == "scheduled")
        with relay.service.db.write() as tx:
            periodic.wake(tx, name)
    until(lambda: relay.periodic(name).state == "scheduled")


@JUMPS
def test_waits_that_were_set_by_a_wrong_clock_keep_their_length(service, clock, wrong_by):
    jump(service, clock, timedelta(0))
    jump(service, clock, wrong_by)
    with service.db.write() as tx:
        store.enqueue(tx, [NewJob("put off", 1, 1, tx.now + MONTH), NewJob("running", 1, 2)])
        store.claim(tx, 1, 1, tx.now + NEAR / 4)
        tx.set_gate(next_send_at=tx.now, next_probe_at=tx.now, failing_since=tx.now, refused_at=tx.now)
    jump(service, clock, -wrong_by)
    with service.db.read() as tx:
        put_off, running = tx.execute(select(schema.jobs).order_by(schema.jobs.c.ref)).all()
    gate = tx.gate
    present = [put_off.due_at - MONTH, running.leased_until, running.due_since, gate.first_started_at]
    present += [gate.next_send_at, gate.next_probe_at, gate.failing_since, gate.refused_at]
    assert [at for at in present if abs(at - tx.now) > NEAR] == []
    assert running.leased_until > tx.now


def test_a_put_off_and_a_lease_outlast_a_year_back_and_ahead(service, clock):
    with service.db.write() as tx:
        guard.watch(tx)
        store.enqueue(tx, [NewJob("put off", 1, 1, tx.now + MONTH), NewJob("running", 1, 2)])
        store.claim(tx, 1, 1, tx.now + NEAR / 4)
    jobs = select(schema.jobs).order_by(schema.jobs.c.ref)
    for by in (-YEAR, YEAR):
        jump(service, clock, by)
        put_off, running = read(service, lambda tx: tx.execute(jobs).all())
        assert abs(put_off.due_at - MONTH - clock()) < NEAR
        assert clock() < running.leased_until < clock() + NEAR
    jump(service, clock, YEAR)
    assert clock() < read(service, lambda tx: tx.execute(jobs).all())[1].leased_until < clock() + NEAR


@SQLITE
def test_a_schedule_is_pulled_back_but_repeats_no_run(service, clock):
    def start_due(by):
        clock.advance(seconds=by.total_seconds())
        with service.db.write() as tx:
            schedules.start_due(tx, ["hourly"], tx.now.tzinfo)
            return tx.scalar(select(schema.schedules.c.next_run_at)) - tx.now

    with service.db.write() as tx:
        schedules.install(tx, {"hourly": "0 * * * *"}, tx.now.tzinfo)
    start_due(YEAR)
    assert start_due(-YEAR) <= HOUR
    start_due(HOUR)
    assert start_due(-HOUR) > HOUR
    start_due(HOUR)
    assert rows(service, schema.chains) == 2


@SQLITE
@pytest.mark.parametrize(
    ("wrong_by", "at_first_start"),
    [(YEAR, True), (-YEAR, True), (YEAR, False), (-YEAR, False), (-HOUR, False)],
    ids=["first start +1y", "first start -1y", "+1y", "-1y", "-1h"],
)
def test_with_no_org_every_closure_is_sent(start_relay, sim, clock, wrong_by, at_first_start):
    clock.advance(seconds=wrong_by.total_seconds() * at_first_start)
    relay = start_relay(workforce_rate_limit=100)
    relay.wait_for_sweep()
    clock.advance(seconds=wrong_by.total_seconds() * (not at_first_start))
    relay.push(closed(1), closed(2))
    relay.wait_for_sweep()
    prune(relay)
    clock.advance(seconds=-wrong_by.total_seconds())
    relay.wait_for_sweep()
    relay.push(closed(3))
    second_look(relay)
    relay.wait_for("delivered", 3)
    assert len(sim.workforce.accepted) == 3
    assert all((job.due_at or clock()) <= clock() + HOUR for job in read(relay, periodic.statuses))
    assert relay.api("stats")["problems"] == []


@SQLITE
@YEARS
@pytest.mark.parametrize("at_first_start", [True, False], ids=["first start", "mid-run"])
def test_with_an_org_its_time_counts(start_relay, sim, clock, wrong_by, at_first_start):
    old, during, after = sim.org.create_cases(3)
    sim.org.close(old, at=utcnow() - MONTH)
    clock.advance(seconds=wrong_by.total_seconds() * at_first_start)
    relay = start_relay(org=True)
    run_soon(relay, "reconcile")
    clock.advance(seconds=wrong_by.total_seconds() * (not at_first_start))
    sim.org.close(during)
    run_soon(relay, "reconcile")
    until(lambda: relay.callouts(writeback="written"))
    side = "ahead of" if wrong_by == YEAR else "behind"
    assert clock_problems(relay)[0].endswith(f" days {side} the org's.")
    assert not read(relay, guard.is_trusted)
    assert (
        abs(parse_time(read(relay, lambda tx: checkpoints.get(tx, Name.RECONCILED)).value) - utcnow()) < NEAR
    )
    case = sim.org.case(during)
    assert case["Caserelay_Sent_For__c"] == case["ClosedDate"]

    clock.advance(seconds=-wrong_by.total_seconds())
    sim.org.close(after)
    run_soon(relay, "reconcile")
    relay.wait_for("delivered", 2)
    assert [request.case_id for request in sim.workforce.accepted] == [during, after]
    assert (clock_problems(relay), read(relay, guard.is_trusted)) == ([], True)
    assert abs(read(relay, lambda tx: tx.gate.first_started_at) - utcnow()) < NEAR


@SQLITE
def test_a_watermark_that_lies_ahead_is_read_again(start_relay, sim):
    relay = start_relay(org=True)
    run_soon(relay, "reconcile")
    sim.org.close(sim.org.create_cases(1))
    with relay.service.db.write() as tx:
        checkpoints.put(tx, Name.RECONCILED, iso(tx.now + YEAR))
    run_soon(relay, "reconcile")
    relay.wait_for("delivered")


def test_after_a_jump_ahead_nothing_is_pruned_or_given_up_until_the_clock_has_run_steadily(
    start_relay, sim, clock, monkeypatch
):
    monkeypatch.setattr(guard, "LONGEST_DOUBT", 3 * NEAR)
    relay = start_relay(retry_delays="60")
    sim.workforce.script(KEYLESS, *[Reply(500)] * 3)
    relay.push(closed(1))
    relay.wait_for("delivered")
    relay.push(closed(2))
    relay.wait_for("retrying")
    clock.advance(days=365)
    until(lambda: read(relay, lambda tx: tx.scalar(select(func.max(schema.callouts.c.failures)))) == 2)
    prune(relay)
    assert (rows(relay, schema.callouts), rows(relay, schema.events)) == (2, 2)

    clock.advance(minutes=4)
    relay.wait_for("failed")
    prune(relay)
    assert (rows(relay, schema.callouts), rows(relay, schema.events)) == (1, 0)


@SQLITE
@pytest.mark.parametrize("behind", [Name.RECONCILED, Name.HISTORY_READ])
def test_pruning_does_not_pass_what_has_been_read(start_relay, sim, clock, org_clock, behind):
    sim.workforce.script(KEYLESS)
    relay = start_relay(org=True)
    sim.org.close(sim.org.create_cases(1))
    run_soon(relay, "reconcile")
    relay.wait_for("delivered")
    relay.stop()
    then = clock()
    clock.advance(days=100)
    with relay.service.db.write() as tx:
        guard.note_org_time(tx, tx.now)
        tx.execute(schema.lookups.delete())
        for name in (Name.RECONCILED, Name.HISTORY_READ):
            checkpoints.put(tx, name, iso(then if name is behind else tx.now))
    prune(relay)
    assert rows(relay, schema.callouts) == 1
    with relay.service.db.write() as tx:
        checkpoints.put(tx, behind, iso(tx.now))
    prune(relay)
    assert rows(relay, schema.callouts) == 0
    relay.service.db.close()


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_repair_is_not_taken_for_a_restore(service, clock):
    jump(service, clock, timedelta())
    jump(service, clock, -HOUR)

    service.start()

    assert not read(service, lambda tx: tx.gate.paused or tx.gate.restored)
