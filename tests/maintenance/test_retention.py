from datetime import timedelta

from sqlalchemy import func, select

from app.db import schema
from app.simulator import Reply
from tests.support.clock_jumps import trust_jumps
from tests.support.events import case_id, closed
from tests.support.plugin import Misbehave, Note
from tests.support.waiting import until

KEYLESS = Reply(200, {"success": True})


def rows(relay, table):
    with relay.service.db.read() as tx:
        return tx.scalar(select(func.count()).select_from(table))


def test_only_what_is_finished_is_pruned_and_it_is_never_sent_again(start_relay, sim, clock, monkeypatch):
    trust_jumps(monkeypatch)
    relay = start_relay(plugins="tests.support.plugin")
    then = clock()
    sim.workforce.script(*[KEYLESS] * 701, Reply(400))
    relay.push(*(closed(number, then) for number in range(700)), closed(700, then))
    relay.wait_for("delivered", 701)
    relay.push(closed(700, then - timedelta(hours=1)))
    relay.wait_for("failed")
    relay.push(closed(701, then), closed(702, then, by=None))
    relay.wait_for("delivered", 702)
    with relay.service.transaction() as tx:
        Note(word="done").execute(tx)
        Misbehave(how="exit").execute(tx)
    until(lambda: [chain["state"] for chain in relay.api("chains")["items"]] == ["failed", "done"])

    relay.let_pass(days=91)
    until(lambda: not rows(relay, schema.events) and len(relay.api("chains")["items"]) == 1)
    until(lambda: rows(relay, schema.facts) == 4)
    kept = sorted((callout["case_id"], callout["state"]) for callout in relay.callouts())
    assert kept == [
        (case_id(700), "delivered"),  # its Case still has a failed closure
        (case_id(700), "failed"),
        (case_id(701), "delivered"),  # its key is unwritten
        (case_id(702), "held"),
    ]
    assert (relay.count("delivered"), rows(relay, schema.attempts)) == (2, 3)
    assert relay.api("chains")["items"][0]["state"] == "failed"
    assert "caserelay_deliveries_total 702.0" in relay.get("/metrics").text
    assert relay.push(closed(0, then), closed(699, then), closed(702, then)) == {"ignored": 2, "queued": 1}


def test_a_cases_latest_closure_is_kept_while_an_earlier_one_is(relay, sim, clock, monkeypatch):
    trust_jumps(monkeypatch)
    then = clock()
    sim.workforce.script(*[KEYLESS] * 3)
    relay.push(closed(1, then), closed(2, then))
    relay.wait_for("delivered", 2)
    relay.let_pass(hours=20)
    relay.push(closed(1, then - timedelta(hours=1)))
    relay.wait_for("delivered", 3)
    relay.let_pass(days=89, hours=10)
    until(lambda: not relay.callouts(case_id=case_id(2)))
    assert len(relay.callouts(case_id=case_id(1))) == 2
