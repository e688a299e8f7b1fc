"""The org's time, as its last reply gave it. Our own clock is trusted, and nothing stored is ever repaired.

Whatever is compared with the org's timestamps, or cannot be undone, goes by the org's time.
"""

from datetime import datetime, timedelta

from sqlalchemy import select

from app.core.times import EPOCH, iso, parse_time
from app.db import checkpoints
from app.db.checkpoints import Name
from app.db.database import Tx
from app.db.schema import callouts
from app.logs import log

# Clocks that differ by less than this agree.
TOLERANCE = timedelta(minutes=5)

_NEWEST_DELIVERED = (
    select(callouts.c.closed_at)
    .where(callouts.c.delivered_at.is_not(None))
    .order_by(callouts.c.closed_at.desc())
    .limit(1)
)


def skew(tx: Tx) -> timedelta:
    """How far our clock was ahead of the org's at its last reply. Zero if they agree, or with no org."""
    return timedelta(seconds=tx.gate.clock_skew if tx.shared.org_connected else 0)


def org_now(tx: Tx) -> datetime:
    """The time to compare with the org's own timestamps."""
    return tx.now - skew(tx)


def age_now(tx: Tx) -> datetime:
    """The time from which age is measured. A clock that is set ahead moves it by `TOLERANCE` at most."""
    if tx.shared.org_connected:
        reading = checkpoints.get(tx, Name.ORG_TIME)
        if reading is None:
            return EPOCH
        return parse_time(reading.value["time"]) + min(max(tx.now - reading.set_at, timedelta(0)), TOLERANCE)
    newest: datetime | None = tx.scalar(_NEWEST_DELIVERED)
    return min(tx.now, newest or tx.now)


def awaits_org_time(tx: Tx) -> bool:
    """Whether `age_now` is out of date, as after downtime, so that pruning should soon look again."""
    return tx.shared.org_connected and abs(org_now(tx) - age_now(tx)) > TOLERANCE


def note_org_time(tx: Tx, org_time: datetime) -> None:
    """`org_time` is from a reply that has just come."""
    ahead = tx.now - org_time if abs(tx.now - org_time) > TOLERANCE else timedelta(0)
    if ahead and not skew(tx):
        log.error("clock.wrong", seconds_ahead=round(ahead.total_seconds()))
    if tx.gate.first_started_at and checkpoints.get(tx, Name.ORG_TIME) is None:
        # The first start is the boundary with history, so it must be in the org's time.
        tx.set_gate(first_started_at=min(tx.gate.first_started_at, tx.now) - ahead)
    checkpoints.put(tx, Name.ORG_TIME, {"time": iso(org_time)})
    tx.set_gate(clock_skew=ahead.total_seconds())


def forget_skew(tx: Tx) -> None:
    """Our clock may have been set since the org's last reply."""
    tx.set_gate(clock_skew=0)
