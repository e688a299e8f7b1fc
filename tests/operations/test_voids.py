"""A void takes a delivery out of the totals, and sends nothing."""

import csv

from app.simulator import Reply
from tests.reports.conftest import DAY, console_of, live_on, report, some
from tests.support.marks import on_sqlite
from tests.web.console.conftest import text_of


def exported(world, *options):
    return list(csv.DictReader(world.command("callouts", "export", *options).out.splitlines()))


def counts(world):
    return some(report(world, "--since", DAY, "--until", "2031-03-04")["counts"])


def test_a_void_changes_the_totals_and_can_be_undone(world):
    world.start(org=False)
    world.workforce.script(Reply(422))
    world.close_cases(3)
    live_on(world)
    assert "needs a reason" in world.command("void", "--day", DAY, "--yes").err
    ran = world.command("void", "--day", DAY, "--reason", "mass close", "--yes")
    assert (ran.out, "because it is not delivered" in ran.err) == ("3 matched, 2 changed.\n", True)
    assert counts(world) == {"voided": 2, "failed": 1}
    assert [row["voided"] for row in exported(world, "--voided")] == ["True", "True"]
    assert world.api("audit")["items"][0]["detail"].endswith("reason: mass close")

    one = world.callouts(voided=True)[0]["id"]
    assert world.act(f"callouts/{one}/resend", force=True).status_code == 409
    assert world.act(f"callouts/{one}/void", reason="again").status_code == 409
    undone = world.command("void", one, "--undo")
    assert undone.out.endswith("is delivered.\n") and "ask them to put it back" in undone.out + undone.err
    assert counts(world) == {"voided": 1, "delivered": 1, "failed": 1}
    assert world.act("callouts/void", voided=True, undo=True).json()["changed"] == 1
    assert world.act(f"callouts/{one}/void").status_code == 422
    assert (counts(world), len(world.workforce.requests)) == ({"delivered": 2, "failed": 1}, 3)


@on_sqlite
def test_the_console_voids_one_or_many_and_lists_them(world):
    world.start(org=False)
    world.close_cases(3)
    world.let_pass(seconds=2)
    console = console_of(world)
    assert console.press("/callouts/1", "Void this callout").status_code == 422
    assert "Voided by operator" in text_of(console.press("/callouts/1", "Void this callout", reason="test"))
    assert (len(console.cases(voided="yes")), len(console.cases(voided="no"))) == (1, 2)
    (link,) = console.page("/callouts", day="today").xpath("//a[.='Void all…']/@href")
    assert "Voided 2 callouts" in text_of(console.press(link, "Void 2 callouts", reason="test"))
    console.press("/callouts/2", "Undo the void")
    assert len(console.get("/callouts.csv", params={"voided": "yes"}).text.splitlines()) == 3
    console.press("/bulk/undo-void?voided=yes", "Undo the void of 2 callouts")
    assert console.cases(voided="yes") == []


def test_the_plan_says_that_a_frozen_day_does_not_change(world):
    world.start(retention_days=2)
    world.workforce.script(Reply(400))
    world.close_cases(2)
    world.let_pass(seconds=4)
    live_on(world)
    live_on(world, days=3)
    world.let_pass(minutes=5, until=lambda: len(world.callouts()) == 1)
    world.act("callouts/resend", state="failed")
    world.let_pass(seconds=2)
    ran = world.command("void", "--day", DAY, "--reason", "test", "--yes")
    assert (ran.out, "will not change for 1 closure" in ran.err) == ("1 matched, 1 changed.\n", True)
    assert counts(world) == {"delivered": 1, "failed": 1}


def test_an_export_ends_with_what_the_apis_owners_need(world):
    agent = world.org.add_user(Email="ana@example.com")
    world.start(retry_delays="1")
    world.workforce.script(Reply(504, accepts=True))
    [doubled] = world.close_cases(by=agent)
    world.let_pass(seconds=6)
    [forced] = world.close_cases(by=agent)
    world.let_pass(seconds=2)
    world.command("resend", forced, "--force")
    world.let_pass(seconds=2)
    rows = exported(world)
    assert list(rows[0])[-6:] == [
        "agent_name",
        "possibly_doubled",
        "forced",
        "voided",
        "agent_email",
        "idempotency_key",
    ]
    assert [list(row.values())[-5:] for row in rows] == [
        ["False", "True", "False", "ana@example.com", world.requests(forced)[-1].idempotency_key],
        ["True", "False", "False", "ana@example.com", world.requests(doubled)[-1].idempotency_key],
    ]
