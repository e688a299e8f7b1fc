"""What retention deletes and what it keeps, as the API shows it."""

from datetime import timedelta

from app.simulator import Reply
from tests.reports.conftest import live_on
from tests.support.events import case_id, closed
from tests.support.marks import on_sqlite

NO_ORG = {"org": False, "workforce_key_field": "none"}
LATER = 9999


def let_days_pass(world, days):
    """With no org, a later closure is what shows that the time has really passed."""
    world.let_pass(seconds=2)
    world.skip(days=days)
    world.push(closed(LATER, world.now))
    live_on(world)


def kept(world):
    return sorted(
        (each["case_id"], each["state"]) for each in world.callouts() if each["case_id"] != case_id(LATER)
    )


def test_only_what_is_finished_is_pruned_and_it_is_never_sent_again(world):
    world.start(**NO_ORG, retention_days=2)
    then = world.now
    world.push(*(closed(number, then) for number in range(401)))
    world.let_pass(seconds=2)
    world.workforce.script(Reply(400))
    world.push(closed(400, then - timedelta(hours=1)), closed(401, then, by=None))
    let_days_pass(world, 3)
    assert kept(world) == [
        (case_id(400), "delivered"),  # its Case still has a failed closure
        (case_id(400), "failed"),
        (case_id(401), "held"),
    ]
    assert {event["case_id"] for event in world.api("events")["items"]} == {case_id(LATER)}
    assert world.api("stats")["callouts"]["delivered"] == 2
    assert "caserelay_deliveries_total 402.0" in world.get("/metrics").text
    assert world.push(closed(0, then), closed(399, then), closed(401, then)) == {"ignored": 2, "queued": 1}


@on_sqlite
def test_a_key_that_is_unwritten_keeps_its_case(world):
    world.start(org=False, retention_days=2)
    world.push(closed(1, world.now), closed(2, world.now, by=None))
    world.act("callouts/2/cancel")
    let_days_pass(world, 3)
    assert kept(world) == [(case_id(1), "delivered")]


@on_sqlite
def test_a_case_is_kept_whole_until_its_last_delivery_is_old(world):
    world.start(**NO_ORG, retention_days=4)
    then = world.now
    world.push(closed(1, then), closed(2, then))
    let_days_pass(world, 3)
    world.push(closed(1, then - timedelta(hours=1)))
    let_days_pass(world, 2)
    assert kept(world) == [(case_id(1), "delivered")] * 2


@on_sqlite
def test_a_chain_that_has_ended_is_pruned(world):
    world.org.close(world.org.create_cases(1))
    world.skip(days=1)
    world.start(retention_days=2)
    world.command("backfill", "--since", "yesterday", "--yes")
    live_on(world)
    assert [chain["state"] for chain in world.api("chains")["items"]] == ["done"]
    live_on(world, days=3)
    assert world.api("chains")["items"] == []


@on_sqlite
def test_pruning_goes_on_after_the_org_is_disconnected(world):
    world.start()
    live_on(world)
    world.start(**NO_ORG, retention_days=2)
    world.push(closed(1, world.now))
    let_days_pass(world, 3)
    assert (kept(world), len(world.workforce.accepted)) == ([], 2)


@on_sqlite
def test_the_shortest_retention_leaves_no_new_closure_out(world):
    world.start(**NO_ORG, retention_days=1e-5)
    world.push(closed(1, world.now - timedelta(hours=1)), closed(2, world.now + timedelta(minutes=4)))
    world.let_pass(seconds=10)
    assert world.push(closed(3, world.now)) == {"queued": 1}
