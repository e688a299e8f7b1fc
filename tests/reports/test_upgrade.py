"""Totals come whole through the migration. The database is given what 0.2 stored, in its tables."""

from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest
import sqlalchemy as sa

from app.db import Database, migrate, sqlite
from app.db.types import Instant
from tests.reports.conftest import report, some, span
from tests.support.events import AGENT_A as A
from tests.support.events import AGENT_B as B
from tests.support.events import case_id, closed

pytestmark = pytest.mark.empty_database

FIRST = date(2026, 3, 1)


def at(day, hour=12):
    return datetime(2026, 3, day, hour, tzinfo=UTC)


def upgrade(world):
    assert world.command("migrate").code == 0
    world.start(org=False, workers=0)


@pytest.fixture
def store(database_url):
    """`store(table, **values)` inserts a row, or changes the gate's."""

    def store_row(name, /, **values):
        times = {name for name, value in values.items() if isinstance(value, datetime)}
        table = sa.table(name, *(sa.column(each, Instant if each in times else None) for each in values))
        with db.backend.migrating() as connection:
            connection.execute((table.update() if name == "gate" else table.insert()).values(values))

    with closing(Database(database_url)) as db:
        if db.file:
            sqlite.create_file(db.file)
        with db.backend.migrating() as connection:
            migrate.upgrade(connection, "0009")
        yield store_row


def test_the_totals_of_0_2_come_whole(store, world):
    def day(number, **values):
        hours = {"zone": "UTC", "since": at(number, 0), "until": at(number + 1, 0)}
        store("proven_days", day=f"2026-03-{number:02}", **hours, **{"is_known": True} | values)

    def callout(number, day, agent, state="delivered", took=0):
        closure = {"case_id": case_id(number), "closed_at": at(day), "agent_id": agent, "created_at": at(day)}
        delivered_at = at(day) + timedelta(days=took) if state == "delivered" else None
        store(
            "callouts", **closure, state=state, delivered_at=delivered_at, source="json", idempotency_key="k"
        )

    def unrecorded(number, day, agent, fate, reason=None, dismissed=False):
        closure = {"case_id": case_id(number), "closed_at": at(day), "agent_id": agent}
        store("unrecorded_closures", **closure, fate=fate, reason=reason, dismissed=dismissed)

    store("checkpoints", name="org", value=sa.text(f"'\"{world.org.id}\"'"), set_at=at(1))
    store("gate", first_started_at=at(1, 0), pruned_before=at(2, 13))
    day(1, is_known=False, is_pruned=True)
    day(2, is_pruned=True, compared_at=at(3))
    for agent, name, value in [
        (A, "delivered", 40),
        (A, "late", 2),
        ("", "ignored", 5),
        ("", "ignored:merged", 5),
    ]:
        store("pruned_totals", day="2026-03-02", agent_id=agent, name=name, value=value)
    store("day_totals", day="2026-03-02", agent_id=A, name="late", value=3)
    callout(1, 2, A, took=3)
    callout(2, 2, A)
    callout(3, 2, B, "failed")
    unrecorded(3, 2, B, "missing")
    unrecorded(4, 2, B, "missing", dismissed=True)
    unrecorded(5, 2, B, "ignored", "not_an_agent")
    day(3, is_pruned=False, compared_at=at(4))
    callout(6, 3, A)
    unrecorded(7, 3, B, "ignored", "merged")
    unrecorded(8, 3, B, "missing")
    unrecorded(9, 3, B, "ignored", "already_sent")

    upgrade(world)
    found = report(world, *span(FIRST, 3))
    assert [(row["proof"], some(row)) for row in found["days"]] == [
        ("not_known", {}),
        ("compared", {"delivered": 41, "late": 3, "failed": 1, "ignored": 6, "missing": 1}),
        ("compared", {"delivered": 2, "ignored": 1, "missing": 1}),
    ]
    assert {row["agent_id"]: some(row) for row in found["agents"]} == {
        A: {"delivered": 42, "late": 3},
        B: {"delivered": 1, "failed": 1, "ignored": 1, "missing": 2},
        None: {"ignored": 6},
    }
    assert found["ignored_by_reason"] == {"merged": 6, "not_an_agent": 1}
    assert "1 closure missing" in world.command("status").out
    # What was left out is not sent when its Case is next heard of.
    world.push(closed(7, world.now, IsClosed=False, Status="New", ClosedDate=None))
    assert world.callouts(case_id=case_id(7)) == []


def test_what_0_1_pruned_is_not_known(store, world):
    store("gate", first_started_at=at(1), pruned_before=at(4))
    upgrade(world)
    for options in (("--day", "2026-03-04"), ("--since", "2026-03-03", "--until", "2026-03-05")):
        ran = world.command("report", *options)
        assert (ran.code, "not known" in ran.out, "delivered" in ran.out) == (1, True, False)
    found = report(world, *span(date(2026, 3, 4), 2))["days"]
    assert [(row["proof"], row["delivered"]) for row in found] == [("not_known", None), ("not_compared", 0)]
