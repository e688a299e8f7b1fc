"""Health goes by how long the oldest work has waited, and not by signs of life (G9)."""

import re

from app.core.times import iso
from app.salesforce.sync.reconcile import Reconcile
from app.simulator import Reply


def close_many(world, hundreds):
    for _ in range(hundreds):
        world.close_cases(100)


def test_a_backlog_that_leaves_slowly_is_named_and_then_a_problem(world):
    world.start(org=False, max_running_jobs=1)
    world.workforce.latency = 15
    close_many(world, 18)
    world.let_pass(seconds=110, step=7)
    assert world.health().startswith("All is well")

    world.let_pass(seconds=80, step=7)
    assert world.problems() == []
    assert re.fullmatch(
        r"Delivery is behind, with 1,78\d closures waiting, the oldest for 3 min\. "
        r"Each minute, about 0 arrive and [34](\.\d)? are delivered\.",
        world.health(),
    )

    world.let_pass(minutes=7, step=7)
    (problem,) = world.api("stats")["problems"]
    assert problem["name"] == "falling_behind" and "the average one took 15.0 s" in problem["advice"]
    # About 1,760 closures are left, and four leave each minute.
    assert re.search("the queue will clear in about [678] h", problem["advice"])
    assert 'caserelay_problem{name="falling_behind"} 1.0' in world.get("/metrics").text


def test_a_queue_that_grows_is_not_said_to_clear(world):
    world.start(org=False, max_running_jobs=1, alert_after=20)
    world.workforce.latency = 10
    for _ in range(15):
        world.close_cases(5)
        world.let_pass(seconds=10, step=5)
    (problem,) = world.api("stats")["problems"]
    assert "at these rates the queue will not clear" in problem["advice"]


def test_closures_that_pile_up_in_their_retry_delays_are_behind_too(world):
    world.start(org=False, retry_delays="1800")
    world.workforce.failing_ids.update(world.close_cases(100))
    for minute in range(11):
        for _ in range(2):
            world.let_pass(seconds=30, step=7)
            world.close_cases()
        assert world.health().startswith("All is well" if minute < 1 else "Delivery is behind")
    assert world.problems() == ["falling_behind"]


def test_a_held_callout_does_not_hide_the_queue(world):
    world.start(org=False, max_running_jobs=1, hold_above=50)
    world.workforce.latency = 15
    world.close_cases(60, by=world.org.agents[0])
    world.close_cases(40, by=world.org.agents[1])
    world.let_pass(minutes=3, step=7)
    assert world.problems() == ["held"] and "Delivery is behind" in world.health()


def test_the_wait_is_counted_from_the_end_of_a_pause_but_not_from_a_quick_restart(world):
    world.start(org=False, max_running_jobs=1)
    world.workforce.latency = 15
    world.act("pause")
    close_many(world, 1)
    world.let_pass(minutes=11, step=7)
    world.act("resume")
    world.let_pass(seconds=100, step=7)
    assert world.health().startswith("All is well")
    world.start(**world.settings)
    world.let_pass(seconds=30, step=7)
    assert world.health().startswith("Delivery is behind")


def test_the_end_of_an_outage_does_not_excuse_its_backlog(world):
    world.start(org=False, max_running_jobs=1)
    world.workforce.outage = "503"
    close_many(world, 1)
    world.let_pass(minutes=4, step=7)
    world.workforce.outage, world.workforce.latency = None, 15
    world.let_pass(minutes=1, step=7)
    assert world.health().startswith("Delivery is behind")


def test_a_long_backfill_is_not_behind(world):
    world.org.close(world.org.create_cases(100))
    since = iso(world.now)
    world.skip(hours=2)
    world.start(max_running_jobs=3)
    world.workforce.latency = 25
    world.let_pass(seconds=5)
    world.command("backfill", "--since", since, "--yes")
    world.let_pass(minutes=11, step=7)
    assert world.count("pending") > 0 and world.health().startswith("All is well")


def test_occasional_timeouts_are_all_well(world):
    world.start(org=False)
    world.workforce.latency = 2
    for number in range(60):
        if number % 20 == 0:
            world.workforce.script(Reply(delay_seconds=60))
        world.close_cases()
        world.let_pass(seconds=3)
        assert world.health().startswith("All is well")
    assert len(world.workforce.requests) == 63


def test_workers_that_are_killed_before_they_can_take_over_are_one_problem(world):
    world.start(org=False)
    world.workforce.latency = 5
    for _ in range(18):
        world.close_cases(23)
        world.let_pass(seconds=4)
        world.close_cases(5)
        world.let_pass(seconds=3)
        world.kill(*world.workers)
        world.add_worker()
    world.let_pass(seconds=1)
    assert world.health().startswith("Workers have kept dying for 2 min, and dead workers still hold 50 jobs")
    assert {problem["cause"] for problem in world.api("stats")["problems"]} == {"no_worker"}

    world.let_pass(minutes=2)
    assert world.health() == "All is well: nothing is waiting."


def test_a_worker_that_dies_whenever_it_runs_reconcile_makes_reconcile_stale(world, monkeypatch):
    world.start()
    world.let_pass(seconds=10)
    runs = []
    monkeypatch.setattr(Reconcile, "run", lambda self, cursor: runs.append(cursor))
    world.skip(seconds=1)
    worker = world.workers[0]
    world.kill(worker)
    worker = world.add_worker()
    began = world.now
    while (world.now - began).total_seconds() < 130:
        before = len(runs)
        worker.poll()
        if len(runs) > before:
            world.kill(worker)
            worker = world.add_worker()
        world.clocks.advance(2)
    assert len(runs) > 3 and "reconcile_stale" in world.problems()


def test_keys_that_leave_more_slowly_than_they_arrive_are_behind(world, monkeypatch):
    world.start()
    world.let_pass(seconds=5)
    worker = world.workers[0]
    world.act("pause")
    close_many(world, 12)
    world.act("resume")
    world.let_pass(seconds=10)
    # Each poll cycle runs one step of write-back, so a minute between cycles is a slow org.
    for _ in range(4):
        world.clocks.advance(55)
        worker.poll()
    assert re.match(r"Write-back is behind, with \d+ keys waiting", world.health())
