"""The faults, and a seeded plan of them. Faults overlap, unless they need the same thing."""

import signal
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from sqlalchemy import text

from app.db import DatabaseUnavailable
from app.simulator import Reply, outbound_message
from app.simulator.soap import is_ack
from app.simulator.workforce import KEY
from tests.chaos.clock import find_libfaketime
from tests.chaos.fleet import PATIENCE
from tests.support.waiting import until

# SQLite's write lock is this byte of the -shm file.
WAL_WRITE_LOCK = 120
HOLDS_GATE = text(
    "SELECT 1 FROM gate JOIN pg_stat_activity ON backend_xid = gate.xmax WHERE application_name = :name"
)
HOUR, YEAR = timedelta(hours=1), timedelta(days=365)
JUMPS = {"an hour ahead": HOUR, "an hour back": -HOUR, "a year ahead": YEAR, "a year back": -YEAR}
MISANSWERS = ("too late", "504", "nonsense")


class Fault(NamedTuple):
    at: float
    kind: str
    strike: Callable
    dice: Random


def plan(count, seconds, kinds, seed):
    """Each kind comes once before any comes twice."""
    dice = Random(f"faults {seed}")
    weights = [weight for weight, _ in kinds.values()]
    names = [*kinds, *dice.choices(list(kinds), weights, k=count)][:count]
    dice.shuffle(names)
    return [
        Fault(seconds * (n + dice.random()) / count, name, kinds[name][1], Random(dice.random()))
        for n, name in enumerate(names)
    ]


def kinds_for(dialect, clock_jumps=True):
    """Name: (weight, strike). Those that stop all deliveries for long are the rarest."""
    if dialect == "sqlite":
        database = {"full disk": (2, fill_disk)}
    else:
        database = {"PostgreSQL crash": (2, crash), "link to PostgreSQL cut": (1, cut_link)}
    jumps = JUMPS if clock_jumps and (dialect == "sqlite" or find_libfaketime()) else {}
    return database | {
        "kill -9 of a worker": (4, partial(restart_worker, signal.SIGKILL)),
        "SIGTERM of a worker": (2, partial(restart_worker, signal.SIGTERM)),
        "kill -9 of a web process": (3, partial(restart_web, signal.SIGKILL)),
        "SIGTERM of a web process": (2, partial(restart_web, signal.SIGTERM)),
        "worker frozen past its lease": (2, freeze),
        "worker frozen holding the gate": (1, freeze_at_gate),
        "API answers 500": (1, partial(upset_api, "error_rate")),
        "API answers 503": (1, overload_api),
        "API accepts and hangs": (1, partial(upset_api, "hang_rate")),
        "API accepts and drops": (1, partial(upset_api, "drop_rate")),
        **{f"API accepts and answers {how}": (1, partial(misanswer, how)) for how in MISANSWERS},
        **{f"clock {name}": (0.5, partial(jump_clock, offset)) for name, offset in jumps.items()},
        "org answers 503": (1, partial(upset_org, "503")),
        "org hangs": (1, partial(upset_org, "hang")),
        "org drops": (1, partial(upset_org, "drop")),
    }


def restart_worker(number, run, dice):
    worker = dice.choice(run.fleet.workers)
    with run.alone_with(worker.name):
        _catch_sending(run, worker)
        run.fleet.end(worker, number)
        run.fleet.bring_up(worker)


def restart_web(number, run, dice):
    web = dice.choice(run.fleet.webs)
    with run.alone_with(web.name):
        run.fleet.end(web, number)
        run.fleet.bring_up(web)


def freeze(run, dice):
    worker = dice.choice(run.fleet.workers)
    with run.alone_with(worker.name):
        _catch_sending(run, worker)
        run.fleet.freeze(worker)
        with _past_lease(run, worker):
            time.sleep(dice.uniform(0, 1))


def freeze_at_gate(run, dice):
    """PostgreSQL must take the gate back. SQLite cannot, so it is away until the worker wakes."""
    worker, fleet = dice.choice(run.fleet.workers), run.fleet

    def caught():
        if not _holds_gate(run, worker):
            return False
        fleet.freeze(worker)
        if not (held := _holds_gate(run, worker)):
            fleet.thaw(worker)
        return held

    # PostgreSQL's timeouts go by its wall clock, so a jump back may keep the holder's session alive.
    with run.alone_with("database", "clock", worker.name, *(web.name for web in fleet.webs)):
        until(caught, PATIENCE, every=0.002)
        with _past_lease(run, worker):
            if run.db.dialect == "sqlite":
                _knock(run, _new_closure(run), run.fleet.webs)
            else:
                until(lambda: not _holds_gate(run, worker), run.settings.lease_seconds + 10, every=0.2)
        _await_recovery(run)


def fill_disk(run, dice):
    disk = run.fleet.set_disk_full
    _take_database_away(run, dice, partial(disk, True), partial(disk, False))


def crash(run, dice):
    _take_database_away(run, dice, run.postgres.crash, run.postgres.start)


def cut_link(run, dice):
    """One web process and one worker lose the database, with no error to tell them. The others go on."""
    web, worker = run.fleet.webs[0], run.fleet.workers[0]
    with run.alone_with("database", "clock", worker.name, *(each.name for each in run.fleet.webs)):
        _catch_sending(run, worker)
        mend_at = time.monotonic() + run.settings.lease_seconds + 2 * run.settings.sweep_interval + 1
        run.link.cut()
        try:
            _knock(run, _new_closure(run), [web])
            time.sleep(max(0, mend_at - time.monotonic()))
        finally:
            run.link.mend()
        _await_recovery(run)


def jump_clock(offset, run, dice):
    """The clock is wrong for a while, and is then set right, which is a jump the other way."""
    with run.alone_with("clock"):
        run.offset.set(offset)
        try:
            with suppress(DatabaseUnavailable), run.db.read() as tx:
                assert abs(tx.now - run.sim.org.clock() - offset) < timedelta(minutes=1), (
                    "the clock did not move"
                )
            time.sleep(run.settings.sweep_interval + dice.uniform(*run.pace.outage))
        finally:
            run.offset.set(timedelta())


def misanswer(how, run, dice):
    workforce = run.sim.workforce
    with run.alone_with("reply"), setting(workforce, "success", _misanswer(how, run)):
        _last(run, dice, workforce.accepted)


@contextmanager
def misanswering_some(run):
    """For a few Cases, the API accepts every request and never says so. Only the budget ends that."""
    org, workforce = run.sim.org, run.sim.workforce
    cases = org.create_cases(len(MISANSWERS))
    replies = {case_id: _misanswer(how, run) for case_id, how in zip(cases, MISANSWERS, strict=True)}
    accept = workforce._accept
    with setting(workforce, "_accept", lambda sent, reply: accept(sent, replies.get(sent.case_id, reply))):
        org.close(cases)
        yield


def _misanswer(how, run):
    return {
        "too late": Reply(delay_seconds=run.settings.workforce_timeout + 1),
        "504": Reply(504, "<html>Gateway Time-out</html>"),
        "nonsense": Reply(200, f"<html>Thank you. Your reference is {KEY}</html>"),
    }[how]


def upset_api(rate, run, dice):
    workforce = run.sim.workforce
    with run.alone_with(rate), setting(workforce, rate, dice.choice([0.1, 0.5, 1])):
        _last(run, dice, workforce.requests)


def overload_api(run, dice):
    with run.alone_with("api"), setting(run.sim.workforce, "outage", "503"):
        _last(run, dice, run.sim.workforce.requests)


def upset_org(outage, run, dice):
    with run.alone_with("org"), setting(run.sim.org, "outage", outage):
        _last(run, dice, run.sim.org.calls)


def _last(run, dice, calls):
    """Last a while, and up to one write-back interval longer if no call has met the fault."""
    before = len(calls)
    time.sleep(dice.uniform(*run.pace.outage))
    _wait_briefly(lambda: len(calls) > before, run.settings.writeback_interval)
    run.note("API and org faults that a call met", len(calls) > before)


def _catch_sending(run, worker):
    run.note("workers struck with requests out", _wait_briefly(lambda: run.census.is_sending(worker), 2))


def _wait_briefly(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.005)
    return met


@contextmanager
def setting(target, name, value):
    before = getattr(target, name)
    setattr(target, name, value)
    try:
        yield
    finally:
        setattr(target, name, before)


@contextmanager
def _past_lease(run, worker):
    """Thaw a frozen worker after the block, and not before the sweep has had time to free its jobs."""
    thaw_at = time.monotonic() + run.settings.lease_seconds + 2 * run.settings.sweep_interval + 1
    try:
        with run.census.frozen(worker):
            yield
            time.sleep(max(0, thaw_at - time.monotonic()))
    finally:
        run.fleet.thaw(worker)


def _holds_gate(run, worker):
    if run.db.dialect == "postgresql":
        with run.db.read() as tx:
            return bool(tx.scalar(HOLDS_GATE, name=worker.name))
    inode = Path(f"{run.db.url.database}-shm").stat().st_ino
    locks = (line.split()[-5:] for line in Path("/proc/locks").read_text().splitlines())
    return any(
        (mode, int(pid)) == ("WRITE", worker.process.pid)
        and file.endswith(f":{inode}")
        and int(first) <= WAL_WRITE_LOCK <= int(last)
        for mode, pid, file, first, last in locks
    )


def _take_database_away(run, dice, take, give_back):
    with run.alone_with("database", *(web.name for web in run.fleet.webs)):
        take()
        try:
            _knock(run, _new_closure(run), run.fleet.webs)
            time.sleep(dice.uniform(*run.pace.outage))
        finally:
            give_back()
        _await_recovery(run)


def _new_closure(run):
    org = run.sim.org
    [case_id] = org.create_cases(1, status="Closed")
    return outbound_message(org.id, [org.case(case_id)])


def _knock(run, message, webs):
    """Offer these web processes a closure while their database is away."""
    for reply in run.pool.map(lambda web: web.client.ingest("outbound", content=message), webs):
        run.replies_while_away.append("Ack" if is_ack(reply.content) else reply.status_code)


def _await_recovery(run):
    """Every web process acknowledges again, and every worker beats, unless another fault has ended it."""
    fleet, message = run.fleet, _new_closure(run)
    fresh = run.sim.org.clock()
    workers = [worker.process for worker in fleet.workers]

    def acknowledges(web):
        return is_ack(web.client.ingest("outbound", content=message).content)

    def beats(process):
        return process.poll() is not None or (fleet.last_beat(process) or fresh) > fresh

    until(lambda: all(map(acknowledges, fleet.webs)), PATIENCE, every=0.2)
    until(lambda: all(map(beats, workers)), PATIENCE, every=0.2)
    run.recoveries += len(fleet.webs) + sum(process.poll() is None for process in workers)
