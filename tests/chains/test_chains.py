"""Chains on a real worker."""

import pytest

from app.jobs import Chain
from tests.support import plugin
from tests.support.chains import chains, start
from tests.support.events import ORG, closed
from tests.support.marks import on_sqlite
from tests.support.plugin import (
    AddBatch,
    AddWalk,
    AskTheOrg,
    Block,
    BlockTheLoop,
    Misbehave,
    Note,
    Soon,
)
from tests.support.relay import INGEST_TOKEN
from tests.support.waiting import until

PLUGIN = plugin.__name__


@pytest.fixture
def relay(start_relay):
    return start_relay(plugins=PLUGIN)


def test_a_rollback_starts_nothing(start_relay):
    relay = start_relay(work=False)
    with pytest.raises(ZeroDivisionError), relay.service.transaction() as tx:
        Note(word="now").execute(tx)
        Note(word="deferred").execute_deferred(tx)
        raise ZeroDivisionError
    assert relay.api("chains")["items"] == []
    with pytest.raises(RuntimeError, match="has ended"):
        Note(word="late").execute(tx)


@pytest.mark.parametrize("kind", [AddBatch, AddWalk])
def test_a_failed_link_stops_its_chain_and_goes_on_from_its_chunk(relay, folder, kind):
    (folder / "fail-20").touch()
    start(relay.service, kind(count=45).set_shared("sum", 0).then(Note(word="end")))
    (chain,) = chains(relay, "failed")
    assert [(link["state"], link["records"]) for link in chain["links"]] == [("failed", 20), ("pending", 0)]
    assert (chain["error"], chain["shared"]) == ("ValueError: no luck with 20", {"sum": sum(range(20))})

    (folder / "fail-20").unlink()
    assert relay.act(f"chains/{chain['id']}/retry").status_code == 202
    assert chains(relay, "done")[0]["shared"]["notes"] == [f"end={sum(range(45))}"]
    assert [line.split(":")[1] for line in (folder / "trace").read_text().split()] == (
        ["0", "10", "20", "20", "20", "30", "40"]
    )
    assert relay.act(f"chains/{chain['id']}/retry").status_code == 409


@on_sqlite
def test_a_kill_repeats_one_chunk_and_counts_none_twice(processes, service, folder):
    (folder / "stall-30").touch()
    start(service, *(kind(count=60).set_shared("sum", 0) for kind in (AddBatch, AddWalk)))
    worker = processes.start("worker", plugins=PLUGIN, lease_seconds=8)
    until(lambda: (folder / "trace").exists() and (folder / "trace").read_text().count(":30") == 2)
    worker.kill()
    (folder / "stall-30").unlink()

    done = chains(processes.serve(plugins=PLUGIN), "done", 2)
    assert [chain["shared"]["sum"] for chain in done] == [sum(range(60))] * 2
    assert len((folder / "trace").read_text().split()) == 2 * (6 + 1)


def test_an_ouroboros_waits_until_it_is_safe(relay, folder, clock):
    (folder / "unsafe").touch()
    start(relay.service, AddWalk(count=30).set_shared("sum", 0))
    until(lambda: chains(relay, "running")[0]["current"]["state"] == "scheduled")
    assert chains(relay, "running")[0]["current"]["records"] == 10
    (folder / "unsafe").unlink()
    clock.advance(seconds=AddWalk.put_off)
    assert chains(relay, "done")[0]["shared"] == {"sum": sum(range(30))}


def test_a_schedulable_waits_without_a_slot(relay, clock):
    start(relay.service, Soon(seconds=86400))
    until(lambda: chains(relay, "running")[0]["current"]["state"] == "scheduled")
    until(lambda: relay.api("stats")["running"] == 0)
    clock.advance(days=1)
    assert chains(relay, "done")[0]["shared"] == {"notes": ["soon"]}


def test_blocked_plugins_hold_half_the_slots_and_stall_no_callout(start_relay, folder):
    relay = start_relay(max_running_jobs=6, plugins=PLUGIN)
    start(relay.service, BlockTheLoop(), *(Block() for _ in range(7)))
    until(lambda: relay.api("stats")["running"] == 3)
    relay.push(*map(closed, range(20)))
    relay.wait_for("delivered", 20)
    assert [chain["current"]["state"] for chain in chains(relay, "running", 8)] == ["running"] * 3 + [
        "queued"
    ] * 5
    (folder / "release").touch()
    chains(relay, "done", 8)


def test_nothing_follows_a_cancelled_step(relay, folder):
    start(relay.service, Chain(Block(), Note(word="never")))
    until((folder / "trace").exists)
    relay.act(f"chains/{chains(relay, 'running')[0]['id']}/cancel")
    (folder / "release").touch()
    until(lambda: relay.api("stats")["running"] == 0)
    (chain,) = chains(relay, "cancelled")
    assert ([link["state"] for link in chain["links"]], chain["shared"]) == (["cancelled"] * 2, {})


def test_a_job_that_misbehaves_fails_alone_and_says_why(relay):
    causes = {"exit": "SystemExit", "set": "'seen'", "leak": "***"}
    start(relay.service, *(Misbehave(how=how) for how in causes))
    for chain, cause in zip(chains(relay, "failed", len(causes)), causes.values(), strict=True):
        assert cause in chain["error"]
        assert INGEST_TOKEN not in chain["error"]


def test_a_job_reaches_the_org_and_may_start_chains(start_relay, sim):
    relay = start_relay(org=True, plugins=PLUGIN)
    sim.org.create_cases(3)
    start(relay.service, AskTheOrg())
    assert [chain["shared"] for chain in chains(relay, "done", 2)] == [
        {"cases": 3},
        {"notes": [f"{ORG}=None"]},
    ]


def test_a_worker_leaves_jobs_that_it_does_not_know(processes, service):
    start(service, Note(word="unknown"))
    client = processes.serve()
    client.push(closed(1))
    client.wait_for("delivered")
    assert client.api("stats")["unclaimable_jobs"] == {f"{PLUGIN}.Note": 1}
