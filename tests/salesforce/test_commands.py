"""backfill and report."""

import csv
from datetime import UTC, datetime, timedelta

from app.salesforce.client import walk
from app.salesforce.sync import backfill
from app.simulator import Reply
from tests.support.events import closed
from tests.support.waiting import until

MARCH = datetime(2026, 3, 4, 12, tzinfo=UTC)
SPAN = ("backfill", "--since", "2026-03-01", "--until", "2026-03-05")


def past(sim, count, at=MARCH, **fields):
    sim.outbox.enabled = False
    sim.org.close(cases := sim.org.create_cases(count, at=at - timedelta(days=1), **fields), at=at)
    sim.outbox.enabled = True
    return cases


def test_backfill_counts_asks_and_skips_cases_that_hold_a_key(connect, sim, caserelay, monkeypatch):
    monkeypatch.setattr(walk, "CHUNK", 20)
    sim.org.stamps = False
    wanted = past(sim, 50)
    sim.org.edit(wanted[:10], by=sim.org.agents[7], at=MARCH + timedelta(days=9))
    past(sim, 5, Secret_Key__c="from Apex")
    past(sim, 5, at=MARCH + timedelta(days=1))
    relay = connect()

    assert caserelay(relay.values, *SPAN, "--dry-run").out.startswith("50 closures to send, of 55 Cases")
    assert caserelay(relay.values, *SPAN, stdin="n\n").code == 1
    assert relay.callouts() == []
    assert caserelay(relay.values, *SPAN, stdin="y\n").code == 0
    relay.wait_for("delivered", 50)
    assert {(r.case_id, r.agent_id) for r in sim.workforce.requests} == {
        (c, sim.org.agents[0]) for c in wanted
    }
    assert caserelay(relay.values, *SPAN, "--yes").out.startswith("0 closures")
    assert not [call for call in sim.org.calls if "OFFSET" in (call.soql or "")]


def test_backfill_waits_while_its_queue_is_deep_and_ranks_below_live(connect, sim, caserelay, monkeypatch):
    monkeypatch.setattr(walk, "CHUNK", 10)
    monkeypatch.setattr(backfill, "DEEP", 15)
    past(sim, 40)
    idle = connect(work=False)
    idle.act("pause")
    for _ in range(2):
        assert "No worker is running" in caserelay(idle.values, *SPAN, "--yes").err

    # Periodic jobs go first, and at the tests' usual interval would leave little of a single slot.
    relay = connect(max_running_jobs=1, writeback_interval=600)
    until(lambda: [chain["current"]["state"] for chain in relay.api("chains")["items"]] == ["scheduled"])
    assert (relay.count("pending"), relay.api("stats")["overdue"]) == (20, 0)
    relay.push(live := closed(1, by=sim.org.agents[0]))
    relay.act("resume")
    relay.wait_for("delivered", 41)
    assert sim.workforce.requests[0].case_id == live["Id"]


def test_backfill_needs_force_to_reach_pruned_time(connect, caserelay):
    relay = connect(work=False)
    with relay.service.db.write() as tx:
        tx.set_gate(pruned_before=MARCH)
    assert "--force" in caserelay(relay.values, *SPAN, "--yes").err
    assert caserelay(relay.values, *SPAN, "--yes", "--force").code == 0


def test_report_gives_each_closure_its_fate(start_relay, sim, caserelay):
    # Midnight in Berlin on the 5th. The day before is one second earlier.
    start = datetime(2026, 3, 4, 23, tzinfo=UTC)
    past(sim, 1, start - timedelta(seconds=1))
    doubled, failed, held, waiting, unheard = past(sim, 5, start)
    sim.org.hidden_cases.add(held)
    relay = start_relay(start_at="2026-03-01")
    sim.workforce.script(Reply(200), Reply(200), Reply(400))
    relay.push(closed(0, start, Id=doubled))
    relay.wait_for("delivered")
    relay.act("callouts/1/resend", force=True)
    relay.wait_for("delivered")
    relay.push(closed(0, start, Id=failed), closed(0, start, None, Id=held))
    relay.wait_for("failed")
    relay.act("pause")
    relay.push(closed(0, start, Id=waiting))

    day = (
        relay.values | {"salesforce_url": sim.org.url},
        "report",
        "--day",
        "2026-03-05",
        "--tz",
        "europe/berlin",
    )
    ran = caserelay(*day, "--json")
    counts = {fate: count for fate, count in ran.json()["counts"].items() if count}
    assert counts == {"late": 1, "waiting": 2, "held": 1, "failed": 1, "forced": 1}
    assert (ran.code, failed in caserelay(*day).out) == (1, True)
    rows = csv.DictReader(caserelay(*day, "--csv").out.splitlines())
    assert {row["case_id"]: row["fate"] for row in rows}[unheard] == "waiting"
    assert caserelay(day[0], "report", "--day", "2026-03-09").code == 0
