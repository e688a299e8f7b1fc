"""Each day is compared with the org, and its totals outlive its callouts."""

from datetime import timedelta

import pytest

from app.simulator import Reply
from tests.reports.conftest import (
    DAY,
    close_unheard,
    console_of,
    counts,
    exported,
    live_on,
    report,
    some,
    span,
)
from tests.support.marks import on_sqlite

PAGE = f"/reports?first={DAY}&last={DAY}"


def hide(world, count):
    """Close Cases that the org does not show us, and let reconcile pass them over."""
    world.org.hidden_cases.update(cases := close_unheard(world, count))
    live_on(world)
    return cases


def sent(world):
    return sorted(request.case_id for request in world.workforce.requests)


def test_a_closure_that_reconcile_passed_over_is_sent_before_its_day_is_pruned(world):
    world.start(retention_days=2)
    hidden, seen = hide(world, 3), world.close_cases()
    world.let_pass(minutes=1, step=10)
    world.org.hidden_cases.clear()
    live_on(world, days=5)
    assert (sent(world), world.callouts(case_id=seen[0])) == (sorted(hidden + seen), [])
    assert (exported(world)[0]["proof"], counts(world)) == ("compared", {"delivered": 1, "late": 3})
    assert world.problems() == []


@on_sqlite
@pytest.mark.parametrize("asked_by", ["command", "button"])
def test_a_day_that_is_compared_again_has_one_answer(world, asked_by):
    world.start()
    hidden = hide(world, 4)
    # Only history shows this one.
    world.org.reopen(hidden[0])
    world.org.edit(hidden[0], **dict.fromkeys(world.org.schema.stamps))
    live_on(world, hours=14)
    world.org.hidden_cases.clear()
    assert [(row["proof"], row["total"]) for row in exported(world)] == [("compared", 0)]

    if asked_by == "command":
        ran = world.command("report", "--day", DAY, "--by", "day")
        assert ("recorded 4 closures" in ran.err, "4 closures from" in ran.out) == (True, True)
        assert some(exported(world)[0]) == {"waiting": 4}
    else:
        assert "Checking 1 day" in console_of(world).press(PAGE, "Check Salesforce again").text
    world.let_pass(seconds=4)
    assert (sent(world), exported(world)[0]["proof"]) == (sorted(hidden), "compared")
    assert counts(world) == {"delivered": 4}


@on_sqlite
def test_the_page_has_what_is_left_out_before_the_day_is_compared(world):
    world.start()
    world.close_cases(10, world.org.customer)
    world.close_cases(2)
    world.let_pass(minutes=1, step=10)
    assert (exported(world)[0]["proof"], counts(world)) == ("unfinished", {"delivered": 2, "ignored": 10})
    page = console_of(world).read(PAGE)
    for words in ("Left out: not an agent, 10.", "Late means first delivered more than 24 h", "Last week"):
        assert words in page
    assert "ignored" not in (page + world.command("report", "--day", DAY).out).lower()


def test_after_a_restore_the_closures_that_receipts_show_are_delivered(world):
    ann, bob = world.org.agents[:2]
    world.start()
    world.close_cases(1, ann)
    copy = world.snapshot()
    world.close_cases(2, bob)
    world.let_pass(minutes=1, step=10)
    world.restore(copy)
    world.skip(minutes=10)
    world.start()
    world.let_pass(minutes=1, step=10)
    assert (counts(world), len(sent(world))) == ({"delivered": 3}, 3)
    assert {row["agent_id"]: row["delivered"] for row in exported(world, by="agent")} == {ann: 1, bob: 2}


def test_totals_outlive_their_callouts(world):
    world.start(retention_days=4)
    world.close_cases(2)
    world.close_cases(by=world.org.customer)
    world.let_pass(seconds=4)
    live_on(world, days=2)
    world.close_cases(by=world.org.agents[1])
    live_on(world)

    def totals():
        found = report(world, *span(DAY, 3))
        return [some(row) for row in found["days"]], {row["agent_name"]: some(row) for row in found["agents"]}

    expected = (
        [{"delivered": 2, "ignored": 1}, {}, {"delivered": 1}],
        {"Agent 01": {"delivered": 2}, "Agent 02": {"delivered": 1}, None: {"ignored": 1}},
    )
    assert (len(world.callouts()), totals()) == (3, expected)
    live_on(world, days=5)
    assert (len(world.callouts()), totals()) == (0, expected)
    found = report(world, "--day", DAY)
    assert (found["pruned"], found["proof"], found["total"]) == (True, "compared", 3)
    assert (found["ignored_by_reason"], len(sent(world))) == ({"not_an_agent": 1}, 3)


@on_sqlite
def test_a_frozen_day_is_changed_by_no_resend(world):
    world.start(retention_days=2)
    world.workforce.script(Reply(400))
    world.close_cases(2)
    world.let_pass(seconds=4)
    live_on(world)
    live_on(world, days=3)
    (failed,) = world.callouts()
    world.act(f"callouts/{failed['id']}/resend")
    live_on(world)
    assert (len(world.workforce.accepted), counts(world)) == (2, {"delivered": 1, "failed": 1})


@on_sqlite
def test_a_backfilled_day_is_not_frozen_before_its_callouts_are_old(world):
    close_unheard(world, 2)
    close_unheard(world, by=world.org.customer)
    world.skip(days=20)
    world.start(retention_days=2)
    live_on(world, days=3)
    world.workforce.script(Reply(400))
    world.command("backfill", *span(), "--yes")
    live_on(world)
    assert counts(world) == {"delivered": 1, "failed": 1, "ignored": 1}
    world.act(f"callouts/{world.callouts(state='failed')[0]['id']}/resend")
    live_on(world)
    live_on(world, days=3)
    assert (world.callouts(), counts(world)) == ([], {"delivered": 2, "ignored": 1})


@on_sqlite
def test_a_closure_that_is_found_behind_pruned_ones_is_missing(world):
    world.start(retention_days=2)
    hide(world, 1)
    world.act("pause")
    # A closure that is on its way keeps this day from being frozen.
    world.close_cases()
    live_on(world, days=1)
    (later,) = world.close_cases()
    world.act(f"callouts/{world.callout(later)['id']}/cancel")
    live_on(world, days=3)
    assert world.callouts(case_id=later) == []

    world.org.hidden_cases.clear()
    assert world.command("report", "--day", DAY).code == 1
    world.let_pass(seconds=4)
    assert f"report --day {DAY}" in world.command("status").out
    assert "missing" in world.problems()
    console_of(world).press("/reports", "Dismiss the problem of 1 missing closure")
    assert ("missing" in world.problems(), counts(world)) == (False, {"waiting": 1, "missing": 1})
    assert "Dismissed 0" in world.command("dismiss-missing").out

    world.command("backfill", *span(), "--force", "--yes")
    world.let_pass(seconds=4)
    assert counts(world) == {"waiting": 2}


@on_sqlite
def test_another_timezone_moves_only_the_days_that_are_not_frozen(world):
    world.start(retention_days=3)
    world.skip(hours=6)
    for _ in range(2):
        world.close_cases()
        live_on(world)
        live_on(world, days=2, hours=-4)
    assert len(world.callouts()) == 1

    # Each was closed at 15:00 UTC, which is on the next day in Brisbane.
    world.start(retention_days=3, timezone="Australia/Brisbane")
    expected = [("UTC", 1), *(("Australia/Brisbane", total) for total in (0, 0, 1))]
    for days in (0, 5):
        live_on(world, days=days)
        assert [(row["tz"], row["total"]) for row in exported(world, DAY, DAY + timedelta(3))] == expected
    assert world.callouts() == []
