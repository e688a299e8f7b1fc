"""Counts of attempts by the minute, written with the attempts themselves."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache

from sqlalchemy import Executable, delete, func, select

from app.core.times import EPOCH
from app.db import Tx
from app.db.database import bulk_insert
from app.db.schema import counters
from app.workforce.replies import Reply

# The counters' names. Each `Outcome` also has a counter. UNDELIVERED counts delivered callouts that were
# then force-resent or pruned, so DELIVERED minus UNDELIVERED is the number of delivered callouts now.
# Counting those rows instead would take seconds among millions.
DELIVERED, UNDELIVERED, DURATION_MS = "delivered", "undelivered", "duration_ms"
# Keys that left the write-back queue, and lookups that were done. Health gives their rates.
KEYS_DONE, LOOKUPS_DONE = "keys_done", "lookups_done"
# Followed by a user type: the closures that were left out because a user of that type made them.
NOT_AN_AGENT = "not_an_agent:"
BUCKETS_MS = (50, 100, 250, 500, 1000, 2500, 5000, 10000, 30000)
BUCKET_NAMES = (*(f"within_{ms}" for ms in BUCKETS_MS), "longer")


def of_replies(replies: Iterable[Reply]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for reply in replies:
        counts[reply.outcome] += 1
        counts[DURATION_MS] += reply.duration_ms
        counts[BUCKET_NAMES[bisect_left(BUCKETS_MS, reply.duration_ms)]] += 1
    return counts


def add(tx: Tx, counts: Mapping[str, int], at: datetime | None = None) -> None:
    minute = (at or tx.now).replace(second=0, microsecond=0)
    rows = [{"minute": minute, "name": name, "value": value} for name, value in counts.items() if value]
    if rows:
        tx.send(_upsert(tx.dialect), rows=rows)


def totals(tx: Tx) -> Counter[str]:
    rows = tx.execute(select(counters.c.name, func.sum(counters.c.value)).group_by(counters.c.name))
    return Counter({name: int(total) for name, total in rows})


def totals_since(tx: Tx, minute: datetime) -> Counter[str]:
    return sum(by_minute(tx, minute).values(), Counter())


def by_minute(tx: Tx, since: datetime) -> dict[datetime, Counter[str]]:
    minutes: dict[datetime, Counter[str]] = {}
    for minute, name, value in tx.execute(select(counters).where(counters.c.minute >= since)).all():
        minutes.setdefault(minute, Counter())[name] = value
    return minutes


def fold(tx: Tx, before: datetime, minutes: int) -> int:
    """Merge the oldest minutes into one row per counter. The table stays small, and keeps its totals."""
    # A minute that lies ahead was counted by a wrong clock.
    old = counters.c.minute > EPOCH, (counters.c.minute < before) | (counters.c.minute > tx.now)
    oldest = select(counters.c.minute).where(*old).distinct().order_by(counters.c.minute).limit(minutes)
    gone = delete(counters).where(counters.c.minute.in_(oldest)).returning(counters.c.name, counters.c.value)
    counts: Counter[str] = Counter()
    rows = tx.execute(gone).all()
    for name, value in rows:
        counts[name] += value
    add(tx, counts, at=EPOCH)
    return len(rows)


@cache
def _upsert(dialect: str) -> Executable:
    insert = bulk_insert(counters, ("minute", "name", "value"), dialect)
    return insert.on_conflict_do_update(
        index_elements=["minute", "name"], set_={"value": counters.c.value + insert.excluded.value}
    )
