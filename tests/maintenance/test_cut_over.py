"""docs/cut-over.md, step by step, with misses and doubles counted from the API's side."""

from collections import Counter
from datetime import timedelta

from app.core.times import iso


def test_a_cut_over_and_its_rollback_send_each_closure_once(world):
    closed, by_apex = [], []

    def close(apex_is_on):
        """Apex loses one closure in five."""
        cases = world.org.create_cases(5)
        world.org.close(cases)
        closed.extend(cases)
        if apex_is_on:
            by_apex.extend(cases[1:])
            world.org.edit(cases[1:], Secret_Key__c="from Apex")
        if world.is_running:
            world.send_message(cases[:4])
        world.let_pass(seconds=20, step=7)
        return cases[0]

    def run(*arguments):
        world.command(*arguments)
        world.let_pass(seconds=90, step=7)

    def next_instant():
        world.let_pass(seconds=2)
        return iso(world.now)

    began = iso(world.now - timedelta(days=1))
    close(apex_is_on=True)
    world.skip(days=1)
    world.command("pause")
    world.start()
    close(apex_is_on=True)

    switch = next_instant()
    close(apex_is_on=False)
    world.start(start_at=switch)
    assert (
        world.command("callouts", "list", "--state", "pending", "--until", switch, "--json").json()["items"]
        == []
    )
    run("resume")
    run("backfill", "--since", began, "--until", switch, "--yes")
    assert Counter(by_apex) + Counter(each.case_id for each in world.workforce.accepted) == Counter(closed)

    run("pause")
    close(apex_is_on=False)
    # This Case still holds the key from its first closure, which Apex sent.
    again = by_apex[:1]
    world.org.reopen(again)
    world.let_pass(seconds=20, step=7)
    world.org.close(again)
    world.send_message(again)
    closed.extend(again)
    back = next_instant()
    lost_by_apex = close(apex_is_on=True)
    world.start(start_at="2100-01-01")
    run("resume")
    run("backfill", "--since", switch, "--until", back, "--yes")
    left = world.command(
        "callouts", "list", "--state", "cancelled", "--since", switch, "--until", back, "--json"
    )
    for callout in left.json()["items"]:
        if "already has a key" in callout["reason"]:
            run("resend", callout["id"])
    closed.remove(lost_by_apex)
    assert Counter(by_apex) + Counter(each.case_id for each in world.workforce.accepted) == Counter(closed)
    assert (world.problems(), world.api("stats")["keys_pending"]) == ([], 0)
