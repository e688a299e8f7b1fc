"""A lost or restored database sends nothing again that has a receipt, and puts no older key on a Case."""

import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from datetime import timedelta

import pytest

from app.core.times import iso
from app.simulator import Reply
from tests.support.marks import on_sqlite
from tests.support.postgres import find_programs

RECEIPT = "Caserelay_Sent_For__c"


def keys_in_org(world):
    return {case["Id"]: case["Secret_Key__c"] for case in world.org.records("Case")}


def counts(world):
    return Counter(request.case_id for request in world.workforce.accepted)


def close_again(world, cases):
    world.let_pass(seconds=5)
    world.org.reopen(cases)
    world.let_pass(seconds=5)
    world.org.close(cases)
    world.send_message(cases)


def settle(world):
    world.let_pass(seconds=70, step=5)


@pytest.mark.parametrize("with_command", [True, False])
def test_a_restore_repeats_nothing_and_loses_nothing(world, with_command):
    world.start()
    # Of each pair, the first Case is closed again after the backup.
    world.org.locked_ids.update(unwritten := world.close_cases(2))
    world.let_pass(seconds=1)
    world.workforce.script(Reply(500), Reply(500))
    retrying = world.close_cases(2)
    world.let_pass(seconds=1)
    world.workforce.latency = 3
    running = world.close_cases(2)
    world.let_pass(seconds=1)
    copy = world.snapshot()

    world.org.locked_ids.clear()
    settle(world)
    close_again(world, [unwritten[0], retrying[0], running[0]])
    unknown_to_copy = world.close_cases()
    settle(world)
    keys, sent = keys_in_org(world), counts(world)
    world.restore(copy)
    world.org.close(missed := world.org.create_cases(1))
    world.skip(days=1)

    if with_command:
        assert world.command("restore").code == world.command("resume").code == 0
    world.org.outage = "503"
    world.start()
    world.send_message(unknown_to_copy)
    world.let_pass(seconds=130, step=5)
    assert "lookup_stuck" in world.problems() and counts(world) == sent
    later = world.close_cases()
    world.let_pass(seconds=5)
    assert counts(world) == sent + Counter(later)

    world.org.outage = None
    settle(world)
    assert counts(world) == sent + Counter(later + missed)
    assert keys_in_org(world) == keys | {case: world.requests(case)[0].secret_key for case in later + missed}
    # Only a later closure's receipt is left to show for these, so an operator decides.
    assert {callout["case_id"] for callout in world.callouts(state="held")} == {retrying[0], running[0]}


def test_the_receipts_of_a_paced_backlog_are_read_in_one_call(world):
    world.start(workforce_rate_limit=20)
    world.act("pause")
    world.close_cases(40)
    world.skip(minutes=5)
    world.let_pass(seconds=2)
    world.act("resume")
    world.let_pass(seconds=3)
    reads = [call for call in world.org.calls if f"{RECEIPT} != null" in str(call.soql)]
    assert (world.count("delivered"), len(reads)) == (40, 1)


@on_sqlite
def test_a_reply_that_outlives_its_database_does_not_deliver_the_callout_that_has_its_id_now(world):
    def connected(url):
        return closing(sqlite3.connect(url.removeprefix("sqlite:///")))

    world.start(org=False)
    copy = world.snapshot()
    world.workforce.latency = 1
    world.close_cases()
    world.let_pass(seconds=0.5)
    with connected(copy) as older, connected(world.database_url) as live:
        older.backup(live)
    world.act("pause")
    [case] = world.close_cases()
    world.let_pass(seconds=2)
    world.act("resume")
    world.let_pass(seconds=2)
    assert counts(world)[case] == 1


def test_jobs_that_ran_in_the_backup_are_free_within_a_lease(world):
    world.start(org=False)
    world.workforce.outage = "hang"
    world.close_cases(3)
    world.let_pass(seconds=1)
    world.restore(world.snapshot())
    world.workforce.outage = None
    world.skip(days=1)
    world.start(org=False)
    world.let_pass(seconds=18)
    assert world.count("delivered") == 3


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_database_that_is_moved_with_pg_dump_goes_on_by_itself(world, postgres):
    world.start()
    world.close_cases()
    world.stop()
    dump = subprocess.check_output([find_programs() / "pg_dump", world.database_url])
    world.database_url = postgres.new_database()
    load = [find_programs() / "psql", "-v", "ON_ERROR_STOP=1", world.database_url]
    subprocess.run(load, input=dump, check=True, stdout=subprocess.DEVNULL)
    world.skip(minutes=10)
    world.start()
    world.close_cases()
    world.let_pass(seconds=5)
    assert list(counts(world).values()) == [1, 1]


def test_a_backfill_in_the_backup_is_not_sent_again_while_start_at_lies_ahead(world):
    world.org.close(cases := world.org.create_cases(20))
    world.skip(days=3)
    settings = {"start_at": iso(world.now + timedelta(days=7))}
    world.start(**settings)
    world.act("pause")
    world.command("backfill", "--since", iso(world.now - timedelta(days=4)), "--yes")
    world.let_pass(seconds=5)
    copy = world.snapshot()
    world.act("resume")
    settle(world)

    world.restore(copy)
    world.start(**settings)
    world.act("resume")
    settle(world)
    assert counts(world) == Counter(cases)


def test_forced_resends_in_the_backup_are_held_until_an_operator_releases_them(world):
    world.start()
    [case] = world.close_cases()
    settle(world)
    world.act("pause")
    world.act("callouts/1/resend", force=True).raise_for_status()
    copy = world.snapshot()
    world.act("resume")
    settle(world)

    world.restore(copy)
    world.start()
    world.act("resume")
    settle(world)
    assert (counts(world)[case], world.problems()) == (2, ["held"])
    assert world.command("resend", "--state", "held", "--yes").code == 0
    settle(world)
    assert (counts(world)[case], keys_in_org(world)[case]) == (3, world.requests(case)[-1].secret_key)


def test_closures_have_receipts_when_the_api_gives_no_key(world):
    world.workforce.success = Reply(200, {"success": True})
    world.start(workforce_key_field="none")
    copy = world.snapshot()
    cases = world.close_cases(3)
    settle(world)
    assert all(world.org.case(case)[RECEIPT] for case in cases)

    world.restore(copy)
    world.start(workforce_key_field="none")
    world.send_message(cases)
    settle(world)
    assert (counts(world), world.problems()) == (Counter(cases), [])


def test_a_resend_of_what_a_receipt_delivered_writes_its_key(world):
    world.start()
    world.act("pause")
    [case] = world.close_cases(by=world.org.agents[0])
    copy = world.snapshot()
    world.act("resume")
    settle(world)
    world.restore(copy)
    world.start()
    world.act("resume")
    settle(world)
    assert world.callout(case)["state"] == "delivered"

    world.act("callouts/1/resend", agent_id=world.org.agents[1], force=True).raise_for_status()
    settle(world)
    resent = world.requests(case)[-1]
    assert (resent.agent_id, keys_in_org(world)[case]) == (world.org.agents[1], resent.secret_key)


@pytest.mark.parametrize("lack", ["no org", "no receipt field", "a hidden Case"])
@on_sqlite
def test_without_a_receipt_to_read_nothing_waits(world, lack):
    world.org.receipts = lack != "no receipt field"
    world.start(org=lack != "no org")
    world.act("pause")
    cases = world.close_cases()
    world.let_pass(seconds=1)
    world.org.hidden_cases.update(cases if lack == "a hidden Case" else ())
    world.skip(hours=1)
    world.act("resume")
    world.let_pass(seconds=2)
    assert counts(world) == Counter(cases)


def test_a_lost_database_sends_nothing_again(world):
    empty, start_at = world.snapshot(), iso(world.now - timedelta(days=1))
    world.start(start_at=start_at)
    cases = world.close_cases(5)
    settle(world)
    close_again(world, cases[:1])
    settle(world)
    keys, sent = keys_in_org(world), counts(world)
    world.restore(empty)
    world.org.close(clone := world.org.clone(cases[1]))
    world.org.close(by_apex := world.org.create_cases(1))
    world.org.edit(by_apex, Secret_Key__c="from the old system")
    world.skip(minutes=1)

    world.start(start_at=start_at)
    settle(world)
    states = {
        callout["case_id"]: callout["state"] for callout in sorted(world.callouts(), key=lambda c: c["state"])
    }
    assert states == dict.fromkeys([clone, *cases], "delivered") | {by_apex[0]: "held", cases[0]: "held"}
    assert counts(world) == sent + Counter([clone])

    earlier = f"callouts/{world.callouts(state='held', case_id=cases[0])[0]['id']}"
    world.act(f"{earlier}/resend").raise_for_status()
    settle(world)
    assert (world.api(earlier)["writeback"], keys_in_org(world)[cases[0]]) == ("skipped", keys[cases[0]])


@on_sqlite
def test_a_backup_opens_paused_and_restore_lists_its_tokens(world, folder):
    world.start(org=False)
    world.command("tokens", "create", "leaver")
    assert world.command("backup", "copy.db").code == 0
    world.restore(f"sqlite:///{folder / 'copy.db'}")
    assert world.command("status", "--json").json()["paused"]
    restored = world.command("restore")
    assert "leaver" in restored.out and "No Salesforce org is connected" in restored.out
