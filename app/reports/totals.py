"""Counts a day, and stores the result by day and by month, so that a year is quick to read."""

from collections import Counter
from datetime import date, timedelta
from hashlib import sha256

from sqlalchemy import Table, func, select

from app.callouts.records import State
from app.core.cases import Source
from app.db import Database, Tx
from app.db.database import bulk_insert
from app.db.schema import FORCED, UNDELIVERED, callouts, day_totals, pruned_totals, unrecorded_closures
from app.reports import days, fates, unrecorded
from app.reports.days import Day
from app.reports.fates import Totals
from app.salesforce.client.org import in_batches

# In place of an agent's id, for the sum over all agents.
EVERYONE = "*"
BATCH = 400


def month_of(day: date) -> str:
    """In place of a day, for the sum over its month."""
    return f"{day:%Y-%m}"


def count(tx: Tx, day: Day, deadline: timedelta) -> Totals:
    # Each statement sees the latest commit, so count again if pruning moved closures meanwhile.
    while True:
        pruned = read(tx, pruned_totals, day.day)
        kept = fates.count_callouts(tx, deadline, day.holds(callouts.c.closed_at))
        others = unrecorded.count(tx, unrecorded.of_day(day))
        if pruned == read(tx, pruned_totals, day.day):
            return pruned + kept + others


def fingerprint(tx: Tx, day: Day, deadline: timedelta) -> str:
    """Changes when the day's totals do, and is far cheaper: delivered callouts change only when forced."""
    in_day, others = day.holds(callouts.c.closed_at), unrecorded_closures.c
    # Naming every state and source lets the index of undelivered callouts find the day.
    states = callouts.c.state.in_([state for state in State if state != State.DELIVERED])
    pruned = select(func.sum(pruned_totals.c.value)).where(pruned_totals.c.day == str(day.day))
    by_fate = select(others.fate, func.count()).where(unrecorded.of_day(day))
    undelivered = UNDELIVERED, states, callouts.c.source.in_(Source), in_day
    parts = (
        tx.scalar(select(func.count()).where(in_day)),
        tx.scalar(pruned),
        sorted(fates.count_callouts(tx, deadline, *undelivered).items()),
        sorted(fates.count_callouts(tx, deadline, FORCED, in_day).items()),
        sorted(map(tuple, tx.execute(by_fate.group_by(others.fate)))),
        (day.since, day.until, deadline),
    )
    return sha256(repr(parts).encode()).hexdigest()[:16]


def refresh(db: Database, day: Day, deadline: timedelta) -> bool:
    """Bring the day's stored totals up to date. Returns whether it had to be counted."""
    with db.read() as tx:
        # Taken first, so that a change during the count is noticed by the next run.
        found, counted_at = fingerprint(tx, day, deadline), tx.now
        if found == day.fingerprint:
            return False
        totals = count(tx, day, deadline)
        for (_, name), value in list(totals.items()):
            totals[EVERYONE, name] += value
        before = read(tx, day_totals, day.day)
    changed = [key for key in {*totals, *before} if totals[key] != before[key]]
    for batch in in_batches(changed, BATCH):
        with db.write() as tx:
            before = read(tx, day_totals, day.day)
            differences = Counter({key: totals[key] - before[key] for key in batch})
            add(tx, day_totals, str(day.day), differences)
            add(tx, day_totals, month_of(day.day), differences)
            days.change(tx, day, fingerprint=None)
    with db.write() as tx:
        days.change(tx, day, fingerprint=found, counted_at=counted_at)
    return True


def read(tx: Tx, table: Table, day: date) -> Totals:
    rows = tx.execute(select(table.c.agent_id, table.c.name, table.c.value).where(table.c.day == str(day)))
    return Counter({(agent_id, name): value for agent_id, name, value in rows})


def add(tx: Tx, table: Table, day: str, totals: Totals) -> None:
    insert = bulk_insert(table, ("day", "agent_id", "name", "value"), tx.dialect)
    summed = {"value": table.c.value + insert.excluded.value}
    rows = [
        {"day": day, "agent_id": agent_id, "name": name, "value": n} for (agent_id, name), n in totals.items()
    ]
    tx.execute(insert.on_conflict_do_update(index_elements=table.primary_key, set_=summed), rows=rows)
