"""What a report counts, and which day it counts it on."""

import csv
import io
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from app.simulator import Reply
from tests.reports.conftest import exported, some, span
from tests.support.events import AGENT_A, AGENT_B, closed
from tests.support.marks import on_sqlite
from tests.support.waiting import until
from tests.web.console.conftest import Console

SYDNEY = ZoneInfo("Australia/Sydney")


def test_totals_follow_every_change_at_once(start_relay, sim, go_back, report, caserelay):
    at = go_back(3)
    relay, day = start_relay(workforce_key_field="none"), at.date()

    def counts():
        """As every view has them, after the service has stored its own count."""
        found = some(report(relay, "--day", day)["counts"])
        assert some(report(relay, *span(day))["counts"]) == some(exported(relay, day)[0]) == found
        relay.let_pass(minutes=5, seconds=1)
        relay.wait_for_sweep()
        assert some(exported(relay, day)[0]) == found
        return found

    relay.push(closed(1, at), closed(2, at))
    relay.wait_for("delivered", 2)
    sim.workforce.script(Reply(400), Reply(400))
    relay.push(closed(3, at, AGENT_B), closed(4, at, AGENT_B), closed(5, at, by=None))
    relay.wait_for("failed", 2)
    assert counts() == {"delivered": 2, "failed": 2, "held": 1}
    assert caserelay(relay.values, "report", *span(day)).code == 1

    relay.act("callouts/1/resend", force=True, agent_id=AGENT_B)
    until(lambda: len(sim.workforce.accepted) == 3 and relay.count("delivered") == 2)
    assert counts() == {"delivered": 2, "failed": 2, "held": 1, "forced": 1}

    relay.let_pass(days=1)
    relay.act("callouts/3/resend")
    relay.act("callouts/4/cancel")
    relay.act("callouts/5/cancel")
    relay.wait_for("delivered", 3)
    assert counts() == {"delivered": 2, "late": 1, "cancelled": 2, "forced": 1}
    assert {row["agent_id"]: some(row) for row in exported(relay, day, by="agent")} == {
        AGENT_A: {"delivered": 1},
        AGENT_B: {"delivered": 1, "late": 1, "cancelled": 1, "forced": 1},
        "": {"cancelled": 1},
    }
    ran = caserelay(relay.values, "report", *span(day), "--by", "agent")
    assert (ran.code, f"5 closures from {day} through {day}" in ran.out) == (0, True)


@on_sqlite
def test_days_can_be_given_in_another_time_zone(start_relay, report):
    relay, first = start_relay(work=False, start_at="2026-01-01"), date(2026, 3, 4)
    relay.push(*(closed(hour, datetime(2026, 3, 4, hour, tzinfo=UTC)) for hour in (1, 14, 20)))
    assert [row["total"] for row in report(relay, *span(first, 2))["days"]] == [3, 0]
    found = report(relay, *span(first, 2), "--tz", SYDNEY.key)["days"]
    assert [(row["tz"], row["total"]) for row in found] == [(SYDNEY.key, 1), (SYDNEY.key, 2)]


@on_sqlite
@pytest.mark.parametrize(("day", "hours"), [(date(2026, 4, 5), 25), (date(2026, 10, 4), 23)])
def test_everything_agrees_on_an_agents_day_when_the_clocks_change(
    start_relay, caserelay, report, day, hours
):
    relay = start_relay(work=False, timezone=SYDNEY.key, start_at="2026-01-01")
    start = datetime(day.year, day.month, day.day, tzinfo=SYDNEY).astimezone(UTC)
    seconds = [-1, 0, 2 * 3600 + 1800, 3 * 3600 + 1800, hours * 3600 - 1, hours * 3600]
    relay.push(
        *(closed(n, start + timedelta(seconds=s)) for n, s in enumerate(seconds)), closed(9, start, AGENT_B)
    )
    expected, chosen = [f"{n:08}" for n in (1, 2, 3, 4)], ("--day", day, "--agent", AGENT_A)

    def numbers(rows):
        return sorted(row["case_number"] for row in rows)

    assert numbers(caserelay(relay.values, "callouts", "list", *chosen, "--json").json()["items"]) == expected
    assert numbers(report(relay, *chosen)["closures"]) == expected
    assert report(relay, *span(day), "--agent", AGENT_A)["total"] == 4
    assert [(row["day"], row["total"]) for row in exported(relay, day, agent_id=AGENT_A)] == [(str(day), 4)]
    with Console(relay.url) as console:
        console.log_in()
        query = {"first": str(day), "last": str(day), "agent_id": AGENT_A}
        (link,) = console.page("/reports", **query).xpath("//*[@id='totals']//a/@href")
        assert link == f"/callouts?day={day}&agent_id={AGENT_A}"
        assert sorted(console.cases(day=str(day), agent_id=AGENT_A)) == expected
        listed = console.get(link.replace("?", ".csv?")).content.decode("utf-8-sig")
        assert numbers(csv.DictReader(io.StringIO(listed))) == expected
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
