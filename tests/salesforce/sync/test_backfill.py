"""How a backfill walks, and what it shares with another."""

from datetime import timedelta

from app.simulator import Reply
from tests.reports.conftest import DAY, close_unheard, console_of, span
from tests.support.marks import on_sqlite


def close_on_three_days(world):
    for _ in range(3):
        close_unheard(world, 2)
        world.skip(days=1)
    world.start()


def states(world):
    chains = world.api("chains")["items"]
    return [{state: n for state, n in chain["backfill"]["callouts"].items() if n} for chain in chains]


@on_sqlite
def test_it_sends_the_closures_that_only_history_shows_and_none_after_its_span(world):
    org, (ann, bob) = world.org, world.org.agents[:2]
    once, twice, again_later = close_unheard(world, 3, ann)
    for case, minutes in ((twice, 10), (again_later, 24 * 60)):
        world.skip(minutes=1)
        org.reopen(case)
        world.skip(minutes=minutes)
        org.close(case, bob)
    world.skip(days=1)
    world.start()
    assert world.command("backfill", *span(), "--dry-run").out.startswith("4 closures to send")
    world.command("backfill", *span(), "--yes")
    world.let_pass(seconds=6)
    told = sorted((request.case_id, request.agent_id) for request in world.workforce.requests)
    assert told == sorted([(once, ann), (twice, ann), (twice, bob), (again_later, ann)])
    assert world.command("backfill", *span(), "--yes").out.startswith("0 closures to send")


def test_the_list_shows_its_callouts_states(world):
    close_on_three_days(world)
    world.workforce.script(Reply(400), Reply(400))
    world.command("backfill", *span(DAY, 3), "--yes")
    world.let_pass(seconds=6)
    assert states(world) == [{"delivered": 4, "failed": 2}]
    assert "4 delivered, 2 failed" in world.command("chains", "list").out
    assert "4 delivered 2 failed" in console_of(world).read("/chains")


def test_one_that_overlaps_a_running_one_is_refused(world):
    close_on_three_days(world)
    world.act("pause")
    world.command("backfill", *span(DAY, 2), "--yes")
    # While it walks, and then while its callouts wait.
    for _ in range(2):
        ran = world.command("backfill", *span(DAY + timedelta(1), 2), "--yes")
        assert (ran.code, "overlaps the backfill in chain 1" in ran.err) == (1, True)
        world.let_pass(seconds=4)
    assert states(world) == [{"pending": 4}]

    world.workforce.script(*[Reply(400)] * 4)
    world.act("resume")
    world.let_pass(seconds=4)
    world.act("pause")
    world.command("backfill", *span(DAY + timedelta(1), 2), "--yes")
    world.let_pass(seconds=4)
    world.command("chains", "cancel", 1)
    assert states(world) == [{"pending": 2}, {"cancelled": 4}]
