"""Starts a chain when a plugin's schedule comes due.

The chain and the schedule's next time commit together, so a period has one run however many workers there
are. The chain's first link calls the schedule's function, and what that returns is appended. Periods that
pass while no worker is alive make one run between them.
"""

from collections.abc import Collection, Mapping
from datetime import timedelta, tzinfo

from sqlalchemy import delete, insert, select, update

from app.chains import chains
from app.db import Row, Tx, among
from app.db.schema import schedules
from app.jobs.chain import Chain, Link
from app.jobs.schedules import next_time
from app.queue import registry

_SECOND = timedelta(seconds=1)


def install(tx: Tx, crons: Mapping[str, str], zone: tzinfo) -> None:
    """A schedule keeps its next time through a restart, unless its cron or the time zone has changed."""
    stored = {row.name: row for row in tx.execute(select(schedules))}
    for name, cron in crons.items():
        row = stored.get(name)
        if row and row.cron == cron and next_time(cron, row.next_run_at - _SECOND, zone) == row.next_run_at:
            continue
        tx.execute(delete(schedules).where(schedules.c.name == name))
        tx.execute(insert(schedules).values(name=name, cron=cron, next_run_at=next_time(cron, tx.now, zone)))


def start_due(tx: Tx, names: Collection[str], zone: tzinfo) -> None:
    for row in tx.execute(select(schedules).where(among(schedules.c.name, names))).all():
        is_due, following = row.next_run_at <= tx.now, next_time(row.cron, tx.now, zone)
        if is_due:
            chains.start(tx, Chain(Link(row.name, "schedule", "{}")), schedule=row.name)
        # The clock was set back. One period is let pass, so that a small step repeats no run.
        is_too_far = row.next_run_at > following and row.next_run_at > next_time(row.cron, following, zone)
        if is_due or is_too_far:
            tx.execute(update(schedules).where(schedules.c.name == row.name), next_run_at=following)


def list_schedules(tx: Tx) -> list[Row]:
    """Those that a living worker has."""
    query = select(schedules).where(among(schedules.c.name, registry.known_names(tx)))
    return list(tx.execute(query.order_by(schedules.c.name)))
