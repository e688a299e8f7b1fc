"""The daily proof, with its periodic jobs run by hand."""

import csv
import io
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import func, select

from app.callouts.records import State
from app.db import checkpoints
from app.db.schema import callouts, unrecorded_closures
from app.maintenance.retention import PruneCases
from app.queue.periodic import Rest
from app.reports import days, unrecorded
from app.reports.periodic import KeepTotals
from app.reports.span_report import days_of, span_report
from app.salesforce.client import walk
from app.simulator import Reply
from tests.support.events import AGENT_A, AGENT_B, closed
from tests.support.marks import on_sqlite
from tests.support.waiting import until
from tests.web.console.conftest import Console

SYDNEY = ZoneInfo("Australia/Sydney")


def finish(job):
    cursor = job.run(None)
    while cursor and not isinstance(cursor, Rest):
        cursor = job.run(cursor)


def count(relay, **changed):
    finish(KeepTotals(relay.service.db, relay.service.settings.model_copy(update=changed), 0))


def prune(relay):
    finish(PruneCases(relay.service.db, timedelta(0), 0, relay.service.settings))


def stored(relay, first, length=1, zone=ZoneInfo("UTC")):  # noqa: B008
    with relay.service.db.read() as tx:
        return span_report(tx, days_of(tx, first, first + timedelta(length), zone), zone, None, {}, {})


def some(counts):
    return {name: value for name, value in counts.items() if value}


def problems(relay):
    return {problem["name"]: problem for problem in relay.api("stats")["problems"]}


def rows_in(relay, table):
    with relay.service.db.read() as tx:
        return tx.scalar(select(func.count()).select_from(table))


def test_totals_follow_every_change_and_outlive_pruning(start_relay, sim, clock, caserelay):
    relay = start_relay(start_at="2026-01-01", workforce_key_field="none", delivery_deadline=1e8)
    at = clock() - timedelta(days=3)
    day, span = at.date(), ("report", "--since", at.date(), "--until", at.date() + timedelta(1))
    relay.push(closed(1, at), closed(2, at))
    relay.wait_for("delivered", 2)
    sim.workforce.script(Reply(400))
    relay.push(closed(3, at, AGENT_B))
    relay.wait_for("failed")
    count(relay)
    assert some(stored(relay, day).counts) == {"delivered": 2, "failed": 1}

    relay.act("callouts/1/resend", force=True, agent_id=AGENT_B)
    relay.wait_for("delivered", 2)
    # The command does not wait for the periodic job.
    ran = caserelay(relay.values, *span, "--json")
    assert (ran.code, some(ran.json()["counts"])) == (1, {"delivered": 2, "failed": 1, "forced": 1})

    clock.advance(seconds=5)
    prune(relay)
    assert rows_in(relay, callouts) == 1
    relay.act("callouts/3/resend")
    relay.wait_for("failed", 0)
    until(lambda: relay.callouts()[0]["state"] == State.DELIVERED)
    for _ in range(2):
        clock.advance(seconds=5)
        prune(relay)
        count(relay)
        found = stored(relay, day)
        assert (rows_in(relay, callouts), some(found.counts)) == (0, {"delivered": 3, "forced": 1})
    assert {row.agent_id: row.delivered for row in found.agents} == {AGENT_A: 1, AGENT_B: 2}
    # A longer span reads the month's totals.
    assert stored(relay, day, 40).agents == found.agents
    ran = caserelay(relay.values, "report", "--day", day, "--json")
    assert (ran.code, ran.json()["total"], ran.json()["proof"]) == (0, 3, "not_compared")
    assert f"3 closures from {day} through {day}" in caserelay(relay.values, *span, "--by", "agent").out


def test_a_missing_closure_is_found_and_mended(connect, sim, clock, monkeypatch):
    monkeypatch.setattr(walk, "CHUNK", 2)
    org, at = sim.org, clock() - timedelta(days=2)
    sim.outbox.enabled = False
    lost = org.create_cases(3, at=at - timedelta(days=1))
    org.close(lost, at=at)
    org.close(org.create_cases(1, at=at - timedelta(days=1)), by=org.customer, at=at)
    idle = connect(work=False, start_at="2026-01-01")
    with idle.service.db.write() as tx:
        # Reconcile has passed the day without seeing them.
        tx.set_gate(first_started_at=at)
        for name in (checkpoints.Name.RECONCILED, checkpoints.Name.HISTORY_READ):
            checkpoints.put(tx, name, clock().isoformat())
    with idle.service.org_cases() as cases:
        (prove,) = (job for job in idle.service._periodic_jobs(cases) if job.name == "proof")
        finish(prove)
    count(idle)
    found = stored(idle, at.date())
    assert (some(found.counts), found.days[0].proof) == ({"missing": 3, "ignored": 1}, "compared")
    assert f"report --day {at.date()}" in problems(idle)["missing"]["advice"]

    relay = connect(start_at="2026-01-01", delivery_deadline=1e8)
    relay.wait_for("delivered", 3)
    assert "missing" not in problems(relay)
    assert sorted(request.case_id for request in sim.workforce.requests) == sorted(lost)
    relay.stop()
    with idle.service.db.write() as tx:
        tx.set_gate(pruned_before=at + timedelta(seconds=5))
    count(idle, delivery_deadline=1e8)
    assert rows_in(idle, unrecorded_closures) == 0
    assert some(stored(idle, at.date()).counts) == {"delivered": 3, "ignored": 1}


@on_sqlite
def test_pruning_waits_for_the_comparison(connect, sim, clock):
    relay, at = connect(start_at="2026-01-01", workforce_key_field="none"), clock() - timedelta(days=2)
    until(lambda: relay.periodic("history").completed_at and relay.periodic("proof").completed_at)
    sim.org.close(sim.org.create_cases(1, at=at - timedelta(days=1)), at=at)
    relay.wait_for("delivered")
    until(lambda: relay.callouts()[0]["writeback"] != "pending")
    count(relay)
    clock.advance(seconds=5)
    prune(relay)
    assert rows_in(relay, callouts) == 1
    relay.let_pass(minutes=11)
    until(lambda: stored(relay, at.date()).days[0].proof == "compared")
    prune(relay)
    count(relay)
    assert (rows_in(relay, callouts), stored(relay, at.date()).total) == (0, 1)


@on_sqlite
def test_a_dismissed_closure_stays_missing(start_relay, clock, caserelay):
    relay = start_relay(work=False)
    line = unrecorded.Line(case_id="500", case_number=None, closed_at=clock(), agent_id=None, fate="missing")
    with relay.service.db.write() as tx:
        unrecorded.save(tx, [line])
    assert "missing" in problems(relay)
    with Console(relay.url) as console:
        console.log_in()
        console.press("/reports", "Dismiss the problem of 1 missing closure")
        assert "1 missing, 0 failed" in console.read("/reports")
    assert "missing" not in problems(relay)
    assert caserelay(relay.values, "report", "--since", "yesterday").code == 1


@on_sqlite
def test_a_day_that_was_pruned_uncounted_is_not_known(start_relay, caserelay):
    relay = start_relay(work=False)
    with relay.service.db.write() as tx:
        tx.set_gate(pruned_before=datetime(2026, 3, 4, 12, tzinfo=UTC))
    for options in (("--day", "2026-03-04"), ("--since", "2026-03-03", "--until", "2026-03-05")):
        ran = caserelay(relay.values, "report", *options)
        assert (ran.code, "not known" in ran.out, "delivered" in ran.out) == (1, True, False)
    ran = caserelay(relay.values, "report", "--since", "2026-03-04", "--until", "2026-03-06", "--csv")
    rows = csv.DictReader(ran.out.splitlines())
    assert [(row["proof"], row["delivered"]) for row in rows] == [("not_known", ""), ("not_compared", "0")]


@on_sqlite
def test_another_timezone_moves_only_the_days_that_are_whole(start_relay):
    relay, first = start_relay(work=False, start_at="2026-01-01"), date(2026, 3, 4)
    relay.push(*(closed(n, datetime(2026, 3, 4 + n, 20, tzinfo=UTC)) for n in range(3)))
    count(relay)
    with relay.service.db.write() as tx:
        days.change(tx, days.one(tx, first), is_pruned=True)
    count(relay, timezone=SYDNEY)
    found = [(row.tz, row.total) for row in stored(relay, first, 4, SYDNEY).days]
    assert found == [("UTC", 1), (SYDNEY.key, 0), (SYDNEY.key, 1), (SYDNEY.key, 1)]


@on_sqlite
@pytest.mark.parametrize(("day", "hours"), [(date(2026, 4, 5), 25), (date(2026, 10, 4), 23)])
def test_everything_agrees_on_an_agents_day_when_the_clocks_change(start_relay, caserelay, day, hours):
    relay = start_relay(work=False, timezone=SYDNEY.key, start_at="2026-01-01")
    start = datetime(day.year, day.month, day.day, tzinfo=SYDNEY).astimezone(UTC)
    seconds = [-1, 0, 2 * 3600 + 1800, 3 * 3600 + 1800, hours * 3600 - 1, hours * 3600]
    relay.push(
        *(closed(n, start + timedelta(seconds=s)) for n, s in enumerate(seconds)), closed(9, start, AGENT_B)
    )
    count(relay)
    expected, chosen = [f"{n:08}" for n in (1, 2, 3, 4)], ("--day", day, "--agent", AGENT_A, "--json")

    def numbers(rows):
        return sorted(row["case_number"] for row in rows)

    assert numbers(caserelay(relay.values, "callouts", "list", *chosen).json()["items"]) == expected
    assert numbers(caserelay(relay.values, "report", *chosen).json()["closures"]) == expected
    span = "report", "--since", day, "--until", day + timedelta(1), "--agent", AGENT_A, "--json"
    assert caserelay(relay.values, *span).json()["total"] == 4
    with Console(relay.url) as console:
        console.log_in()
        query = {"first": str(day), "last": str(day), "agent_id": AGENT_A}
        (link,) = console.page("/reports", **query).xpath("//*[@id='totals']//a/@href")
        assert link == f"/callouts?day={day}&agent_id={AGENT_A}"
        assert sorted(console.cases(day=str(day), agent_id=AGENT_A)) == expected
        exported = console.get(link.replace("?", ".csv?")).content.decode("utf-8-sig")
        assert numbers(csv.DictReader(io.StringIO(exported))) == expected
        (row,) = csv.DictReader(io.StringIO(console.get("/reports.csv", params=query).text))
        assert (row["day"], row["total"]) == (str(day), "4")
        assert console.get("/reports.xlsx", params=query).content.startswith(b"PK")


@on_sqlite
def test_a_bad_span_is_refused(start_relay, caserelay):
    relay = start_relay(work=False)
    for words, cause in {
        "report": "either --day",
        "report --since 2026-03-04 --until 2026-03-04": "the span is empty",
        "report --since 8000-01-01": "in the future",
        "report --since 1900-01-01": "at most",
        "report --day today --agent nobody": "no known user",
        "backfill --since 2026-03-04 --until 2026-03-01": "ends before it begins",
    }.items():
        ran = caserelay(relay.values, *words.split())
        assert (ran.code, cause in ran.err) == (2, True)
    with Console(relay.url) as console:
        console.log_in()
        page = console.get("/reports?first=2026-03-04&last=2026-03-03")
        assert (page.status_code, "last day is before the first" in page.text) == (422, True)
