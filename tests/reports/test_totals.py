"""What a report counts, and which day it counts it on."""

import csv
import io
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from app.reports import totals
from app.simulator import Reply
from tests.reports.conftest import DAY, console_of, counts, exported, live_on, report, some, span
from tests.support.events import AGENT_A, AGENT_B, closed
from tests.support.marks import on_sqlite

SYDNEY = ZoneInfo("Australia/Sydney")


def test_totals_follow_every_change_at_once(world):
    def after_it_is_sent():
        """The same before and after the service has stored its own count."""
        world.let_pass(seconds=2)
        found = counts(world)
        live_on(world)
        assert some(exported(world)[0]) == found
        return found

    world.start(org=False)
    world.push(closed(1, world.now), closed(2, world.now))
    assert after_it_is_sent() == {"delivered": 2}
    world.workforce.script(Reply(400), Reply(400))
    world.push(closed(3, world.now, AGENT_B), closed(4, world.now, AGENT_B), closed(5, world.now, by=None))
    assert after_it_is_sent() == {"delivered": 2, "failed": 2, "held": 1}
    assert world.command("report", *span()).code == 1

    world.act("callouts/1/resend", force=True, agent_id=AGENT_B)
    assert after_it_is_sent() == {"delivered": 2, "failed": 2, "held": 1, "forced": 1}

    live_on(world, days=1)
    for action in ("3/resend", "4/cancel", "5/cancel"):
        world.act(f"callouts/{action}")
    assert after_it_is_sent() == {"delivered": 2, "late": 1, "cancelled": 2, "forced": 1}
    assert {row["agent_id"]: some(row) for row in exported(world, by="agent")} == {
        AGENT_A: {"delivered": 1},
        AGENT_B: {"delivered": 1, "late": 1, "cancelled": 1, "forced": 1},
        "": {"cancelled": 1},
    }
    ran = world.command("report", *span(), "--by", "agent")
    assert (ran.code, f"5 closures from {DAY} through {DAY}" in ran.out) == (0, True)
    assert "Delivered 3 of 5 closures, 1 of them late" in console_of(world).read("/reports")


def test_a_forced_resend_makes_no_closure_late_and_undoes_no_delivery(world):
    world.start(org=False)
    world.push(closed(1, world.now), closed(2, world.now))
    live_on(world)
    live_on(world, days=3)
    world.act("callouts/1/resend", force=True)
    world.let_pass(seconds=2)
    world.workforce.script(Reply(400))
    world.act("callouts/2/resend", force=True, agent_id=AGENT_B)
    world.let_pass(seconds=2)
    assert [request.status for request in world.workforce.requests] == [200, 200, 200, 400]
    (row,) = exported(world, by="agent")
    assert (row["agent_id"], some(row)) == (AGENT_A, {"delivered": 2, "forced": 2})


def test_a_repeat_is_a_closure_of_a_case_that_its_agent_had_closed_before(world):
    world.start(org=False)
    at, hour = world.now, timedelta(hours=1)

    def repeats():
        live_on(world)
        return [row["repeats"] for row in exported(world, DAY - timedelta(1), DAY)]

    world.push(closed(1, at), closed(1, at - hour, AGENT_B), closed(2, at), closed(2, at - hour))
    assert repeats() == [0, 1]
    world.push(closed(1, at - 12 * hour))
    assert repeats() == [0, 2]


def test_a_closure_that_was_left_out_makes_the_next_a_repeat(world):
    world.start(org=False, ignored_agents=f"{AGENT_A},{AGENT_B}")
    before = world.now - timedelta(hours=1)
    world.push(closed(1, before), closed(2, before, AGENT_B))
    world.start(org=False)
    world.push(closed(1, world.now), closed(2, world.now))
    live_on(world)
    assert counts(world) == {"delivered": 2, "ignored": 2, "repeats": 1}


def test_a_voided_closure_is_neither_delivered_nor_a_repeat(world):
    world.start(org=False)
    world.push(closed(1, world.now - timedelta(hours=1)), closed(1, world.now))
    live_on(world)
    assert counts(world) == {"delivered": 2, "repeats": 1}
    assert world.command("void", 2, "--reason", "a test").code == 0
    assert (counts(world), report(world, *span())["total"]) == ({"delivered": 1, "voided": 1}, 2)
    live_on(world)
    world.command("void", 2, "--undo", "--reason", "a mistake")
    assert counts(world) == {"delivered": 2, "repeats": 1}


@on_sqlite
def test_days_can_be_given_in_another_time_zone(world):
    world.start(org=False)
    for number in range(3):
        world.push(closed(number, world.now))
        live_on(world, hours=3)
    assert [row["total"] for row in report(world, *span())["days"]] == [3]
    found = report(world, *span(DAY, 2), "--tz", SYDNEY.key)["days"]
    assert [(row["tz"], row["total"]) for row in found] == [(SYDNEY.key, 1), (SYDNEY.key, 2)]


@on_sqlite
@pytest.mark.parametrize(("day", "hours"), [(date(2026, 4, 5), 25), (date(2026, 10, 4), 23)])
def test_everything_agrees_on_an_agents_day_when_the_clocks_change(world, day, hours):
    world.start(org=False, workers=0, timezone=SYDNEY.key, start_at="2026-01-01")
    start = datetime(day.year, day.month, day.day, tzinfo=SYDNEY).astimezone(UTC)
    seconds = [-1, 0, 2 * 3600 + 1800, 3 * 3600 + 1800, hours * 3600 - 1, hours * 3600]
    world.push(
        *(closed(n, start + timedelta(seconds=s)) for n, s in enumerate(seconds)), closed(9, start, AGENT_B)
    )
    expected, chosen = [f"{n:08}" for n in (1, 2, 3, 4)], ("--day", day, "--agent", AGENT_A)

    def numbers(rows):
        return sorted(row["case_number"] for row in rows)

    assert numbers(world.command("callouts", "list", *chosen, "--json").json()["items"]) == expected
    assert numbers(report(world, *chosen)["closures"]) == expected
    assert report(world, *span(day), "--agent", AGENT_A)["total"] == 4
    (row,) = exported(world, day, agent_id=AGENT_A)
    assert (row["day"], row["total"], row["agent_id"]) == (str(day), 4, AGENT_A)

    console, query = console_of(world), {"first": str(day), "last": str(day), "agent_id": AGENT_A}
    (link,) = console.page("/reports", **query).xpath("//*[@id='totals']//a/@href")
    assert link == f"/callouts?day={day}&agent_id={AGENT_A}"
    assert sorted(console.cases(day=str(day), agent_id=AGENT_A)) == expected
    listed = console.get(link.replace("?", ".csv?")).content.decode("utf-8-sig")
    assert numbers(csv.DictReader(io.StringIO(listed))) == expected
    assert console.get("/reports.xlsx", params=query).content.startswith(b"PK")


@on_sqlite
def test_a_bad_span_is_refused(world):
    world.start(org=False, workers=0)
    for words, cause in {
        "report": "either --day",
        "report --since 2026-03-04 --until 2026-03-04": "the date range is empty",
        "report --since 8000-01-01": "in the future",
        "report --since 1900-01-01": "at most",
        "report --day today --agent nobody": "no known user",
        "backfill --since 2026-03-04 --until 2026-03-01": "ends before it begins",
    }.items():
        ran = world.command(*words.split())
        assert (ran.code, cause in ran.err) == (2, True)
    page = console_of(world).get("/reports?first=2026-03-04&last=2026-03-03")
    assert (page.status_code, "last day is before the first" in page.text) == (422, True)


def test_a_closure_that_a_new_rule_leaves_out_during_its_lookup_is_not_missing(world):
    world.start(case_filter="Priority = 'Medium'")
    world.close_cases()
    world.start(start_at="2100-01-01")
    world.let_pass(seconds=5)
    assert "missing" not in world.problems()


def test_an_old_case_that_is_closed_again_recounts_no_earlier_day(world, monkeypatch):
    world.start(case_filter="Status != 'Spam'")
    cases = []
    for _ in range(4):
        cases += world.close_cases()
        world.let_pass(seconds=40)
        live_on(world, days=1)
    counted, store = [], totals.store
    monkeypatch.setattr(
        totals, "store", lambda db, day, *rest: counted.append(day.day) or store(db, day, *rest)
    )

    world.org.reopen(cases[0])
    world.skip(seconds=20)
    world.org.close(cases[0])
    world.org.outage = "503"
    world.send_message(cases[:1])
    world.let_pass(minutes=6, step=10)
    assert world.api("stats")["cases_awaiting_lookup"] == 1
    assert set(counted) == {world.now.date()}


def test_a_change_to_one_day_recounts_only_that_day(world, monkeypatch):
    world.start(org=False, start_at=str(DAY - timedelta(days=5)))
    world.push(*(closed(days, world.now - timedelta(days=days)) for days in range(4)))
    live_on(world)
    counted, store = [], totals.store
    monkeypatch.setattr(
        totals, "store", lambda db, day, *rest: counted.append(day.day) or store(db, day, *rest)
    )
    world.push(closed(9, world.now - timedelta(days=2)))
    live_on(world)
    assert counted == [DAY - timedelta(days=2)]
