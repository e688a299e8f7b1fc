"""What retention deletes and what it keeps, as the API shows it."""

from datetime import timedelta

from app.simulator import Reply
from tests.reports.conftest import let_hours_pass_until, trusted_jumps  # noqa: F401
from tests.support.events import case_id, closed
from tests.support.marks import on_sqlite
from tests.support.plugin import Misbehave, Note
from tests.support.waiting import until

KEYLESS = Reply(200, {"success": True})
LATER = 9999


def let_days_pass(relay, sim, clock, days):
    """With no org, a later closure is what shows that the time has really passed."""
    relay.let_pass(days=days)
    sim.workforce.script(KEYLESS)
    relay.push(closed(LATER, clock()))
    until(lambda: relay.callouts(case_id=case_id(LATER), state="delivered"))


def kept(relay):
    return sorted(
        (each["case_id"], each["state"]) for each in relay.callouts() if each["case_id"] != case_id(LATER)
    )


def test_only_what_is_finished_is_pruned_and_it_is_never_sent_again(start_relay, sim, clock):
    relay = start_relay(plugins="tests.support.plugin", retention_days=2)
    then = clock()
    sim.workforce.script(*[KEYLESS] * 401, Reply(400))
    relay.push(*(closed(number, then) for number in range(401)))
    relay.wait_for("delivered", 401)
    relay.push(closed(400, then - timedelta(hours=1)))
    relay.wait_for("failed")
    relay.push(closed(401, then), closed(402, then, by=None))
    relay.wait_for("delivered", 402)
    with relay.service.transaction() as tx:
        Note(word="done").execute(tx)
        Misbehave(how="exit").execute(tx)
    until(lambda: [chain["state"] for chain in relay.api("chains")["items"]] == ["failed", "done"])

    let_days_pass(relay, sim, clock, 4)
    let_hours_pass_until(relay, lambda: len(kept(relay)) <= 4 and len(relay.api("chains")["items"]) == 1)
    assert kept(relay) == [
        (case_id(400), "delivered"),  # its Case still has a failed closure
        (case_id(400), "failed"),
        (case_id(401), "delivered"),  # its key is unwritten
        (case_id(402), "held"),
    ]
    assert relay.api("chains")["items"][0]["state"] == "failed"
    assert {event["case_id"] for event in relay.api("events")["items"]} == {case_id(LATER)}
    assert relay.api("stats")["callouts"]["delivered"] == 3
    assert "caserelay_deliveries_total 403.0" in relay.get("/metrics").text
    assert relay.push(closed(0, then), closed(399, then), closed(402, then)) == {"ignored": 2, "queued": 1}


@on_sqlite
def test_a_case_is_kept_whole_until_its_last_delivery_is_old(start_relay, sim, clock):
    relay, then = start_relay(retention_days=4), clock()
    sim.workforce.script(*[KEYLESS] * 3)
    relay.push(closed(1, then), closed(2, then))
    relay.wait_for("delivered", 2)
    relay.let_pass(days=3)
    relay.push(closed(1, then - timedelta(hours=1)))
    relay.wait_for("delivered", 3)
    let_days_pass(relay, sim, clock, 2.5)
    let_hours_pass_until(relay, lambda: not relay.callouts(case_id=case_id(2)))
    assert kept(relay) == [(case_id(1), "delivered")] * 2


@on_sqlite
def test_pruning_goes_on_after_the_org_is_disconnected(start_relay, sim, clock):
    connected = start_relay(org=True)
    until(lambda: connected.api("stats")["reconciled_at"])
    connected.stop()
    relay = start_relay(retention_days=2)
    sim.workforce.script(KEYLESS)
    relay.push(closed(1, clock()))
    relay.wait_for("delivered")
    clock.advance(days=4)
    relay.push(closed(LATER, clock()))
    until(lambda: relay.callouts(case_id=case_id(LATER), state="delivered"))
    relay.stop()
    restarted = start_relay(retention_days=2)
    assert until(lambda: not kept(restarted))


@on_sqlite
def test_the_shortest_retention_leaves_no_new_closure_out(start_relay, sim, clock):
    relay = start_relay(retention_days=1e-5, workforce_key_field="none")
    relay.push(closed(1, clock() - timedelta(hours=1)), closed(2, clock() + timedelta(minutes=4)))
    relay.wait_for("delivered", 2)
    for _ in range(2):
        relay.let_pass(seconds=10)
        relay.wait_for_sweep()
    assert relay.push(closed(3, clock())) == {"queued": 1}
