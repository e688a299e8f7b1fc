"""An operator sees what an action risks, by whichever route it comes."""

import os
import shlex
from datetime import timedelta

import pytest

from app.core.times import iso
from app.simulator import Reply
from tests.support.marks import on_sqlite

SPAN = {"since": "2020-01-01", "until": "2100-01-01"}
EVER = ("--since", SPAN["since"], "--until", SPAN["until"])


def close_with(world, *replies):
    world.workforce.script(*replies)
    [case] = world.close_cases(by=world.org.agents[0])
    world.let_pass(seconds=2)
    return case


def act_on(world, case, action, **body):
    return world.act(f"callouts/{world.callout(case)['id']}/{action}", **body)


def texts(notes):
    return " ".join(note["text"] for note in notes)


def test_a_bulk_resend_takes_only_what_was_never_counted_and_says_why(world):
    [keyed] = world.org.create_cases(1, at=world.now - timedelta(hours=2), Secret_Key__c="from Apex")
    world.org.close(keyed, at=world.now - timedelta(hours=1))
    world.start(start_at=iso(world.now - timedelta(days=1)))
    world.send_message([keyed])
    rejected, forced, cancelled = (close_with(world, Reply(status)) for status in (422, 200, 422))
    act_on(world, cancelled, "cancel")
    world.workforce.script(Reply(422))
    act_on(world, forced, "resend", force=True)
    world.let_pass(seconds=2)
    assert [callout["state"] for callout in world.callouts()] == ["cancelled", "failed", "failed", "held"]

    plan = world.act("callouts/resend", **SPAN, dry_run=True).json()["plan"]
    assert plan["question"] == "Resend 1 callout?"
    assert plan["groups"] == {"never_counted": 1, "held": 1, "cancelled": 1, "counted": 1}
    assert "1 callout is not included, because it is held" in texts(plan["notes"])
    assert "The last forced resend is failed" in texts(plan["notes"])

    ran = world.command("resend", *EVER, "--yes")
    assert ran.out == "4 matched, 1 changed.\n"
    assert all(note["text"] in ran.err for note in plan["notes"])
    world.let_pass(seconds=2)
    assert [request.case_id for request in world.workforce.accepted] == [forced, rejected]

    steps = [line.partition(": caserelay ")[2] for line in ran.err.splitlines() if ": caserelay " in line]
    assert [world.command(*shlex.split(step), "--yes").out[-11:] for step in steps] == ["1 changed.\n"] * 3
    world.let_pass(seconds=2)
    assert {callout["state"] for callout in world.callouts()} == {"delivered"}


def test_a_bulk_force_skips_those_forced_in_the_last_hour(world):
    world.start(org=False)
    world.close_cases(2)
    world.let_pass(seconds=2)
    force = {"state": "delivered", "force": True, **SPAN}
    first = world.act("callouts/resend", **force).json()
    assert (first["changed"], "already has 2 closures" in texts(first["notes"])) == (2, True)
    world.let_pass(seconds=3)
    again = world.act("callouts/resend", **force).json()
    assert (again["changed"], "operator already forced a resend 3 s ago" in texts(again["notes"])) == (
        0,
        True,
    )
    world.skip(hours=1)
    assert world.act("callouts/resend", **force, dry_run=True).json()["can_change"] == 2


def test_another_agent_after_an_unknown_attempt_needs_force(world):
    world.start(retry_delays="9999")
    case, other = close_with(world, Reply(504, accepts=True)), world.org.agents[1]
    refused = act_on(world, case, "resend", agent_id=other)
    assert (refused.status_code, "list of corrections" in refused.text) == (409, True)
    ran = world.command("resend", case, "--agent", other)
    assert (ran.code, refused.json()["detail"] in ran.err) == (1, True)
    assert "may already have received 1 closure" in world.command("cancel", *EVER, "--dry-run").err
    assert world.command("resend", case, "--agent", other, "--force").code == 0
    world.let_pass(seconds=2)
    assert [request.agent_id for request in world.requests(case)] == [world.org.agents[0], other]


def test_a_resend_of_what_a_later_receipt_suggests_is_a_risk_and_needs_no_force(world):
    world.start()
    world.act("pause")
    [case], other = world.close_cases(by=world.org.agents[0]), world.org.agents[1]
    copy = world.snapshot()
    world.act("resume")
    world.let_pass(minutes=1, step=10)
    world.org.reopen(case)
    world.let_pass(seconds=10, step=10)
    world.org.close(case)
    world.send_message([case])
    world.let_pass(minutes=1, step=10)
    world.restore(copy)
    world.skip(minutes=10)
    world.start()
    world.act("resume")
    world.let_pass(minutes=1, step=10)
    assert world.api("callouts/1")["reason_code"] == "later_receipt"

    risk = "probably has 1 closure already"
    assert risk in texts(world.act("callouts/resend", state="held", dry_run=True).json()["plan"]["notes"])
    assert risk in texts(world.act("callouts/1/resend", agent_id=other).json()["notes"])
    world.let_pass(seconds=5)
    assert world.requests(case)[-1].agent_id == other


def test_a_customer_is_no_agent_even_with_an_agents_address(world):
    agent = world.org.add_user(Name="Ana Silva", Email="ana@example.com")
    customer = world.org.add_user("CspLitePortal", Name="Ana S.", Email="ana@example.com")
    world.start()
    case = close_with(world, Reply(422))
    for typed in (customer, "Ana S."):
        refused = act_on(world, case, "resend", agent_id=typed)
        assert (refused.status_code, "AGENT_USER_TYPES" in refused.text) == (422, True)
    assert act_on(world, case, "resend", agent_id="ANA@example.com").json()["agent_id"] == agent


@on_sqlite
def test_the_resend_box_resolves_its_agent_or_says_why_not(world):
    agent = world.org.add_user(Name="Ana Silva", Email="ana.maria.silva@example.com")
    customer = world.org.add_user("CspLitePortal")
    world.start(reconcile_interval=5, writeback_interval=1)
    case = close_with(world, Reply(422))
    world.let_pass(seconds=10)

    def tick(typed):
        (record,) = world.org.records(world.org.schema.callout.name)
        world.org.save_callout(record["Id"], {"Agent_Id__c": typed, "Resend__c": True}, agent)
        world.let_pass(seconds=12, step=3)
        (record,) = world.org.records(world.org.schema.callout.name)
        assert not record["Resend__c"]
        return record["Last_Error__c"]

    assert tick(agent[:14]).startswith("Not resent: no known user")
    assert "AGENT_USER_TYPES" in tick(customer)
    assert len(world.requests(case)) == 1
    assert tick("Ana.Maria.Silva@example.com") is None
    assert "is already delivered" in tick(agent)
    assert [request.agent_id for request in world.workforce.accepted] == [agent]


@on_sqlite
@pytest.mark.parametrize("answer", ["n\n", "y\n", ""])
def test_a_bulk_action_needs_a_terminal_or_yes(world, answer):
    world.start(org=False, workers=0)
    world.close_cases(2)
    ran = world.command("cancel", "--state", "pending", stdin=answer)
    assert (ran.code, "Cancel 2 callouts? Nothing was done" in ran.err) == (1, True)
    assert world.count("pending") == 2


def test_a_cancel_tells_of_closures_that_wait_for_their_lookup(world):
    world.start(workers=0, case_filter="Status != null")
    world.act("pause")
    world.close_cases(10)
    assert "Up to 10 more closures" in world.command("cancel", *EVER, "--yes").err
    assert "0 closures waiting, and up to 10 more coming" in world.health()


@on_sqlite
def test_a_cancel_tells_of_a_backfill_that_is_still_reading(world):
    world.org.close(world.org.create_cases(1))
    world.skip(days=3)
    world.start(workers=0)
    world.command("backfill", "--since", "2031-03-01", "--yes", "--reason", "INC-7")
    assert "chain 1 is still adding callouts" in world.command("cancel", *EVER, "--dry-run").err
    assert "reason: INC-7" in world.api("audit")["items"][0]["detail"]


@on_sqlite
def test_a_list_may_come_through_a_pipe(world):
    world.start(org=False, workers=0)
    cases = world.close_cases(2)
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as pipe:
        pipe.write(cases[0])
    with os.fdopen(reading):
        assert world.command("cancel", "--file", f"/dev/fd/{reading}", "-y").out == "1 matched, 1 changed.\n"


def test_a_callout_id_column_takes_exactly_those_callouts(world, tmp_path):
    world.start(org=False)
    [case] = world.close_cases()
    world.let_pass(seconds=2)
    world.org.reopen(case)
    world.let_pass(seconds=2)
    world.org.close(case)
    world.send_message([case])
    world.let_pass(seconds=2)
    (file := tmp_path / "lacking.csv").write_text(f"difference,callout_id,case_id\nlacking,1,{case}\n,99,")
    ran = world.command("resend", "--force", "--file", file, "--yes")
    assert (ran.code, ran.out, "No callout for 99" in ran.err) == (1, "1 matched, 1 changed.\n", True)
    assert [world.api(f"callouts/{each}")["forced"] for each in (1, 2)] == [1, 0]


@on_sqlite
def test_every_action_puts_its_reason_in_the_audit_log(world):
    world.start(org=False, workers=0)
    world.close_cases()
    commands = [("pause",), ("cancel", 1), ("resend", "--state", "cancelled", "--yes"), ("dismiss-keys",)]
    for command in commands:
        assert world.command(*command, "--reason", f"INC-{command[0]}").code == 0
    paths = {"resume": {}, "callouts/1/resend": {}, "callouts/cancel": SPAN}
    for path, body in paths.items():
        world.act(path, **body, reason=f"INC-{path}").raise_for_status()
    details = [entry["detail"] for entry in world.api("audit")["items"] if entry["actor"] != "caserelay"]
    expected = [f"INC-{name}" for name in (*(command[0] for command in commands), *paths)]
    assert [detail.partition("reason: ")[2] for detail in reversed(details)] == expected
    assert world.command("pause", "--reason", "x" * 501).code == 2
    assert world.act("pause", reason="x" * 501).status_code == 422
