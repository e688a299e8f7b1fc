"""A lost or restored database sends nothing again whose key was written, and puts no older key on a Case."""

import subprocess
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta

import pytest
from sqlalchemy import delete

from app.callouts.kind import waits_for_reconcile
from app.core.times import iso
from app.db.schema import checkpoints
from tests.conftest import QUICK
from tests.support.events import closed
from tests.support.postgres import find_programs
from tests.support.relay import Relay, environment
from tests.support.waiting import until

CLOSURES = 20


@pytest.fixture
def connect(sim, clock, database_url):
    """Like `start_relay`, but on any database, and with the org's outbound messages."""

    def start(database_url=database_url, org=True, **overrides):
        relay = Relay(environment(sim, database_url, org, **QUICK, lease_seconds=1e8, **overrides), clock)
        stack.callback(relay.stop)
        stack.callback(sim.workforce.release)
        sim.outbox.url = relay.outbound_url
        return relay

    with ExitStack() as stack:
        yield start


@pytest.fixture
def empty_database(request, database_url, tmp_path):
    if database_url.startswith("sqlite"):
        return f"sqlite:///{tmp_path / 'second.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def copy(database_url, empty_database, caserelay):
    """Back up a running relay, and return the settings for the restored copy."""

    def back_up(relay):
        if database_url.startswith("sqlite"):
            assert caserelay(relay.values, "backup", "second.db").code == 0
        else:
            dump = subprocess.check_output([find_programs() / "pg_dump", database_url])
            load = [find_programs() / "psql", "-v", "ON_ERROR_STOP=1", empty_database]
            subprocess.run(load, input=dump, check=True, stdout=subprocess.DEVNULL)
        return relay.values | {"database_url": empty_database}

    return back_up


def close(sim, count=1):
    sim.org.close(cases := sim.org.create_cases(count))
    return cases


def close_again(sim, clock, cases):
    clock.advance(seconds=20)
    sim.org.reopen(cases)
    clock.advance(seconds=20)
    sim.org.close(cases)


def keys_in_org(sim):
    return {case["Id"]: case["Secret_Key__c"] for case in sim.org.records("Case")}


def wait_for_keys(relay, delivered):
    def is_done():
        stats = relay.api("stats")
        return stats["callouts"]["delivered"] == delivered and not stats["keys_pending"]

    until(is_done)


def test_a_lost_database_sends_nothing_again(connect, sim, clock, empty_database):
    start_at = iso(clock() - timedelta(days=1))
    first = connect(start_at=start_at)
    cases = close(sim, CLOSURES)
    wait_for_keys(first, CLOSURES)
    first.stop()
    keys, sim.outbox.url = keys_in_org(sim), None
    clock.advance(minutes=1)
    clone = sim.org.clone(cases[0])
    sim.org.close(clone)
    (unstamped,) = close(sim)
    sim.org.edit(unstamped, Secret_Key__c="from the old system")
    clock.advance(minutes=1)

    second = connect(start_at=start_at, database_url=empty_database)
    second.wait_for("held")
    wait_for_keys(second, 1)
    states = {callout["case_id"]: callout["state"] for callout in second.callouts()}
    assert states == {clone: "delivered", unstamped: "held"}
    (request,) = sim.workforce.requests[CLOSURES:]
    assert keys_in_org(sim) == keys | {clone: request.secret_key, unstamped: "from the old system"}


def test_an_old_closure_released_from_a_hold_does_not_overwrite(connect, sim, clock, empty_database):
    start_at = iso(clock() - timedelta(days=1))
    first = connect(start_at=start_at)
    cases = close(sim)
    wait_for_keys(first, 1)
    close_again(sim, clock, cases)
    wait_for_keys(first, 2)
    first.stop()
    keys = keys_in_org(sim)
    clock.advance(minutes=1)

    second = connect(start_at=start_at, database_url=empty_database)
    second.wait_for("held")
    second.act(f"callouts/{second.callouts()[0]['id']}/resend")
    wait_for_keys(second, 1)
    assert (second.callouts()[0]["writeback"], keys_in_org(sim)) == ("skipped", keys)


@pytest.mark.parametrize("command", ["restore", "pause", None])
def test_a_restore_repeats_nothing_and_loses_nothing(connect, sim, clock, copy, caserelay, command):
    first = connect()
    until(lambda: first.api("stats")["reconciled_at"])
    # Of each pair, the first Case is closed again after the backup.
    sim.org.locked_ids.update(unwritten := sim.org.create_cases(2))
    sim.org.close(unwritten)
    first.wait_for("delivered", 2)
    sim.workforce.hold()
    claimed = close(sim, 2)
    until(lambda: sim.workforce.in_flight == 2)
    first.act("pause")
    pending = close(sim, 2)
    until(lambda: len(first.callouts()) == 6)
    values = copy(first)

    sim.org.locked_ids.clear()
    sim.workforce.release()
    first.act("resume")
    wait_for_keys(first, 6)
    close_again(sim, clock, [unwritten[0], claimed[0], pending[0]])
    close(sim)
    wait_for_keys(first, 10)
    first.stop()
    keys, sim.outbox.url = keys_in_org(sim), None
    (missed,) = close(sim)

    sim.org.outage = "503"
    if command:
        assert caserelay(values, command).code == 0
    second = connect(database_url=values["database_url"])
    assert second.api("stats")["paused"]
    assert "waits for a reconcile" in caserelay(values, "resume").out
    assert "waits until a reconcile" in caserelay(values, "status").out
    sim.org.outage = None
    until(lambda: second.let_pass(seconds=61) or second.count("delivered") == 3, every=0.2)
    wait_for_keys(second, 3)

    (request,) = sim.workforce.requests[10:]
    assert keys_in_org(sim) == keys | {missed: request.secret_key}
    assert Counter((each["state"], each["writeback"]) for each in second.callouts()) == {
        ("delivered", "skipped"): 2,
        ("delivered", "written"): 1,
        ("cancelled", None): 2,
        ("held", None): 2,
    }
    assert not caserelay(values, "status", "--json").json()["waits_for_reconcile"]


def test_with_no_org_a_restore_only_pauses_and_lists_the_tokens(connect, copy, caserelay):
    first = connect(org=False)
    caserelay(first.values, "tokens", "create", "leaver")
    values = copy(first)
    caserelay(first.values, "tokens", "revoke", "leaver")
    first.stop()

    assert "leaver" in caserelay(values, "restore").out
    second = connect(values["database_url"], org=False)
    second.push(closed(1))
    assert (second.api("stats")["paused"], second.api("audit")["items"][0]["action"]) == (True, "restore")
    assert caserelay(values, "resume").out == "Sending has resumed.\n"
    second.wait_for("delivered")


def test_a_worker_without_the_org_waits_for_one_that_has_it(connect, sim):
    sim.org.outage = "503"
    connected, plain = connect(), connect(org=False)
    until(lambda: plain.api("stats")["workers"] == 2)
    with plain.service.db.write() as tx:
        tx.set_gate(restored=True)
        assert waits_for_reconcile(tx, plain.service.settings)
    connected.stop()
    plain.push(closed(1))
    plain.wait_for("delivered")


def test_a_restart_is_no_restore_but_a_paused_copy_from_0_1_0_is(service):
    def is_restored_after_a_start():
        service.start()
        with service.db.read() as tx:
            return tx.gate.restored

    with service.db.write() as tx:
        tx.set_gate(paused=True)
    assert not is_restored_after_a_start()
    with service.db.write() as tx:
        tx.execute(delete(checkpoints))
    assert is_restored_after_a_start()
