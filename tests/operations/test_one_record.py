"""Every list, report and plan gives the same answer to whether the workforce API has a closure."""

import csv
import io
from collections import Counter
from unittest.mock import patch

import pytest

from app.simulator import Reply

STORED_BUT_504 = Reply(504, accepts=True)


def totals(world):
    """The closures that count, by agent."""
    report = world.command("report", "--since", "yesterday", "--by", "agent", "--json").json()
    counts = {row["agent_id"]: row["delivered"] + row["late"] for row in report["agents"]}
    return {agent: count for agent, count in counts.items() if count}


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def corrections(world, *options):
    names = ("agent_id", "should_count", "sent", "maybe_sent", "cause")
    return [
        tuple(row[name] for name in names)
        for row in world.command("corrections", "--json", *options).json()["corrections"]
    ]


def delivered(world, count=1, by=None):
    cases = world.close_cases(count, by)
    world.let_pass(seconds=70, step=5)
    return cases


def timed_out(world, count=1):
    world.workforce.script(*[STORED_BUT_504] * count)
    cases = world.close_cases(count)
    world.let_pass(seconds=1)
    return cases


def close_again(world, case, by=None):
    world.let_pass(seconds=5)
    world.org.reopen(case)
    world.let_pass(seconds=5)
    world.org.close(case, by)
    world.send_message([case])
    world.let_pass(seconds=70, step=5)


def restore_by_the_runbook(world, copy):
    world.restore(copy)
    world.skip(minutes=10)
    told = world.command("restore").out
    world.start(**world.settings)
    world.let_pass(seconds=70, step=5)
    world.command("resume")
    world.let_pass(seconds=70, step=5)
    return told


def test_closures_that_arrived_despite_a_timeout_are_marked_and_count(world):
    world.start()
    agent = world.org.agents[0]
    delivered(world, 15)
    cases = timed_out(world, 5)
    assert "reason" in world.command("mark-delivered", "--state", "retrying", "--yes").err
    assert world.command("mark-delivered", "--state", "retrying", "--reason", "confirmed", "--yes").code == 0
    world.let_pass(minutes=3, step=5)

    assert (totals(world), len(world.workforce.requests), world.count("delivered")) == ({agent: 20}, 20, 20)
    callout = world.callout(cases[0])
    assert [(each["outcome"], each["evidence"]) for each in callout["attempts"]] == [
        ("unknown", "reply"),
        ("success", "operator"),
    ]
    assert world.org.case(cases[0])["Caserelay_Sent_For__c"] == world.org.case(cases[0])["ClosedDate"]
    assert (corrections(world), world.problems()) == ([], [])
    assert {row["possibly_doubled"] for row in rows(world.command("callouts", "export").out)} == {"False"}
    assert world.act(f"callouts/{callout['id']}/mark-delivered", reason="again").status_code == 409


def test_deliveries_since_a_backup_are_delivered_callouts_like_any_other(world):
    world.start()
    agent = world.org.agents[0]
    delivered(world, 3)
    world.act("pause")
    [waiting] = world.close_cases()
    copy = world.snapshot()
    world.act("resume")
    since = delivered(world, 6)
    saves = sum(call.method == "PATCH" for call in world.org.calls)
    told = restore_by_the_runbook(world, copy)

    assert "cancel and void since the backup is lost" in told and "reconcile" in told
    assert (world.count("delivered"), totals(world), len(world.workforce.requests)) == (10, {agent: 10}, 10)
    for case in (waiting, since[0]):
        callout = world.callout(case)
        [attempt] = callout["attempts"]
        assert (attempt["evidence"], attempt["started_at"]) == ("receipt", callout["closed_at"])
        assert (attempt["agent_id"], callout["writeback"]) == (agent, None)
    assert (sum(call.method == "PATCH" for call in world.org.calls), world.problems()) == (saves, [])
    assert world.command("void", since[0], "--reason", "a mistake").code == 0
    assert (totals(world), corrections(world)) == ({agent: 9}, [(agent, 0, 1, 0, "voided")])


def test_a_closure_that_is_hidden_by_a_later_receipt_can_be_marked_as_delivered(world):
    world.start()
    copy = world.snapshot()
    [case] = delivered(world)
    close_again(world, case, by=world.org.agents[1])
    restore_by_the_runbook(world, copy)

    advice = "caserelay mark-delivered --held-for later_receipt --reason REASON"
    assert advice in world.command("status").out
    assert "mark-delivered" in world.command("preview", case).out
    assert world.command(*advice.split()[1:], "--yes").code == 0
    world.let_pass(minutes=6, step=5)
    assert (totals(world), len(world.workforce.requests)) == (dict.fromkeys(world.org.agents[:2], 1), 2)
    assert world.org.case(case)["Secret_Key__c"] == world.workforce.accepted[-1].secret_key


def test_the_cancelled_part_of_a_bulk_close_is_held_again_after_a_restore(world, logged):
    world.start(hold_above=100)
    copy = world.snapshot()
    delivered(world, 100)
    held = delivered(world, 80)
    cancel = world.command("cancel", "--held-for", "too_many", "--yes")
    assert "100 delivered closures" in cancel.err and "caserelay void --state delivered" in cancel.err
    world.let_pass(seconds=5)
    [line] = [each for each in logged if each["event"] == "audit.recorded" and each["action"] == "cancel"]
    assert line["case_ids"] == sorted(held)

    restore_by_the_runbook(world, copy)
    assert (world.count("delivered"), world.count("held"), len(world.workforce.requests)) == (100, 80, 100)


def test_corrections_list_the_first_agent_and_the_first_request(world):
    world.start()
    first, second = world.org.agents[:2]
    moved, voided, forced, _ = delivered(world, 4)
    world.command("resend", moved, "--force", "--agent", second, "--reason", "wrong agent")
    for case in (voided, forced):
        world.command("resend", case, "--force")
    world.let_pass(seconds=5)
    world.command("void", voided, "--reason", "a mistake")

    listed = {row["case_id"]: row for row in rows(world.command("corrections", "--csv").out)}
    start = ["case_id", "case_number", "agent_id", "should_count", "sent", "maybe_sent", "cause"]
    assert list(listed[moved])[:7] == start
    assert {case: [row[name] for name in start[2:]] for case, row in listed.items()} == {
        moved: [first, "0", "1", "0", "other_agent"],
        voided: [first, "0", "2", "0", "voided"],
        forced: [first, "1", "2", "0", "forced"],
    }
    assert (listed[moved]["reason"], listed[moved]["agent_name"]) == ("wrong agent", "Agent 01")
    assert listed[forced]["idempotency_keys"].split() == [
        each.idempotency_key for each in world.requests(forced)
    ]
    assert corrections(world, "--agent", second) == corrections(world, "--day", "yesterday") == []


def test_a_correction_keeps_the_agents_other_closure_of_the_case(world):
    world.start()
    [case] = delivered(world)
    close_again(world, case)
    world.command("void", case, "--reason", "a mistake")
    assert corrections(world) == [(world.org.agents[0], 1, 2, 0, "voided")]


def test_a_retry_after_a_timeout_is_no_correction(world):
    world.start()
    timed_out(world)
    world.let_pass(seconds=20)
    assert (world.count("delivered"), len(world.workforce.accepted), corrections(world)) == (1, 2, [])


def test_a_closure_stays_with_its_agent_when_a_resend_for_another_is_rejected(world):
    world.start()
    first, second = world.org.agents[:2]
    [case] = delivered(world)
    world.workforce.script(Reply(422))
    world.command("resend", case, "--force", "--agent", second)
    world.let_pass(seconds=5)

    assert (world.callout(case)["state"], world.requests(case)[-1].agent_id) == ("failed", second)
    assert [row["agent_id"] for row in rows(world.command("callouts", "export").out)] == [first]
    assert (len(world.callouts(agent_id=first)), world.callouts(agent_id=second)) == (1, [])
    assert (totals(world), corrections(world)) == ({first: 1}, [])

    world.command("resend", case)
    world.let_pass(seconds=5)
    assert (totals(world), world.callout(case)["agent_id"]) == ({second: 1}, second)


def test_a_callout_that_is_cancelled_after_a_timeout_may_be_with_the_api(world):
    world.start()
    [case] = timed_out(world)
    assert "may already have received 1 closure" in world.command("cancel", case).err
    assert "The workforce API may have it" in world.command("preview", case).out
    assert (totals(world), corrections(world)) == ({}, [(world.org.agents[0], 0, 0, 1, "cancelled")])


@pytest.mark.parametrize("unsent", ["voided", "cancelled before", "cancelled after"])
def test_a_closure_that_does_not_count_makes_no_repeat(world, unsent):
    world.start(repeat_window=86400)
    if unsent == "voided":
        [case] = delivered(world)
        world.command("void", case, "--reason", "a mistake")
    else:
        world.act("pause")
        [case] = delivered(world)
    first = world.callout(case)["id"]
    if unsent == "cancelled before":
        world.command("cancel", first)
    close_again(world, case)
    if unsent == "cancelled after":
        assert len(world.callouts()) == 1
        assert "it will now be sent" in world.command("cancel", first).err
    world.act("resume")
    world.let_pass(seconds=5)
    assert (totals(world), len(world.callouts())) == ({world.org.agents[0]: 1}, 2)


def test_a_forced_resend_after_a_timeout_is_the_same_alone_and_in_bulk(world):
    world.start(retry_delays="600")
    alone, in_bulk = timed_out(world, 2)
    ways = [alone], ["--case", in_bulk, "--state", "retrying", "--day", "today", "--yes"]
    plans = [world.command("resend", "--force", "--dry-run", *way) for way in ways]
    assert plans[0] == plans[1] and "may already have received" in plans[0].err
    over_rest = world.act(f"callouts/{world.callout(alone)['id']}/resend", force=True, dry_run=True)
    assert (over_rest.status_code, over_rest.json()["notes"][0]["text"]) == (200, plans[0].err.strip())
    world.let_pass(seconds=5)
    assert len(world.workforce.requests) == 2

    for way in ways:
        world.command("resend", "--force", *way)
    world.let_pass(seconds=5)
    assert list(Counter(each.idempotency_key for each in world.workforce.requests).values()) == [2, 2]


def test_a_risky_action_on_one_callout_asks_first_only_at_a_terminal(world):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    world.start()
    [case] = delivered(world)
    with patch.object(io, "StringIO", Terminal):
        refused = world.command("resend", case, "--force", stdin="n\n")
        assert world.command("void", case, "--reason", "no risk").code == 0
    world.command("void", case, "--undo")
    assert (refused.code, world.callout(case)["state"]) == (1, "delivered")
    assert refused.err.index("already has 1 closure") < refused.err.index("Force a resend of 1 callout?")
    assert world.command("resend", case, "--force").code == 0


def test_a_case_names_its_latest_closure_even_if_a_backfill_added_an_older_one(world):
    [case] = world.org.create_cases(1)
    world.org.close(case, world.org.agents[1])
    world.skip(hours=1)
    world.org.reopen(case)
    world.skip(hours=1)
    world.start()
    world.org.close(case)
    world.send_message([case])
    world.let_pass(seconds=70, step=5)
    world.command("backfill", "--since", "yesterday", "--yes")
    world.let_pass(seconds=10)
    assert len(world.callouts()) == 2
    assert (
        world.command("void", case, "--reason", "a mistake", "--json").json()["agent_id"]
        == world.org.agents[0]
    )


def test_resending_what_is_retrying_only_sends_it_sooner(world):
    world.start(retry_delays="600")
    world.workforce.outage = "503"
    [case] = world.close_cases()
    world.let_pass(seconds=5)
    world.command("resend", "--state", "retrying", "--yes")
    world.let_pass(seconds=5)
    assert len(world.requests(case)) == 2
    world.start(retry_delays="600", ignored_agents=world.org.agents[0])
    world.let_pass(seconds=5)
    assert world.callout(case)["reason_code"] == "ignored_agent"


def test_one_kind_of_hold_is_released_without_the_others(world):
    world.start(hold_above=2)
    [forced] = delivered(world, by=world.org.agents[1])
    world.act("pause")
    world.command("resend", forced, "--force")
    world.close_cases(3)
    world.skip(minutes=5)
    world.act("resume")
    world.let_pass(seconds=70, step=5)

    status = world.command("status").out
    assert "caserelay resend --held-for forced_before_gap" in status and "resend --state held" not in status
    assert len(world.callouts(held_for="too_many")) == 3
    assert "--held-for" in world.command("resend", "--held-for", "too_many", "--state", "failed").err
    world.command("resend", "--held-for", "Forced-Before-Gap", "--yes")
    world.let_pass(seconds=5)
    assert (len(world.requests(forced)), world.count("held")) == (2, 3)


@pytest.mark.parametrize(("status", "then"), [(500, "held"), (504, "delivered")])
def test_a_rule_waits_for_the_reply_of_a_request_that_is_out(world, status, then):
    world.start(org=False, hold_above=1)
    world.workforce.script(Reply(status, delay_seconds=10))
    [case] = world.close_cases()
    world.let_pass(seconds=1)
    world.close_cases()
    assert (world.callout(case)["state"], world.count("held")) == ("pending", 1)
    world.let_pass(seconds=30)
    # No rule can take back a request that the API may have received.
    assert world.callout(case)["state"] == then
