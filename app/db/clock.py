"""Notices when our clock jumps or disagrees with the org's, and says whether it may be trusted.

Workers record the time as they go. A clock that is behind that record was set back, so the stored times are
moved with it. Its weak point: a jump ahead looks like downtime, so what has come due does run. Only what
cannot be undone, pruning and giving up, waits until the org confirms the time or the clock has run steadily.
"""

from datetime import datetime, timedelta

from pydantic import BaseModel

from app.db import checkpoints, stored_times
from app.db.checkpoints import Name
from app.db.database import Tx
from app.logs import log

# Clocks that differ by less than this agree, and a shorter gap in the record is no jump.
TOLERANCE = timedelta(minutes=5)
# A smaller step back is waited out.
STEP_BACK = timedelta(minutes=1)
# After a gap, the clock is doubted for as long as the gap was, up to this.
LONGEST_DOUBT = timedelta(days=1)
# An older reading of the org's clock is ignored, since the org may have been disconnected.
READING_KEPT = timedelta(days=1)

_RECORDED_EVERY = timedelta(seconds=1)
_NONE = timedelta(0)


class SetBack(BaseModel):
    """Kept in case it was the step back that was wrong."""

    by: timedelta
    was: datetime
    boundaries: dict[str, datetime]


class Record(BaseModel):
    at: datetime
    doubted_for: timedelta = _NONE
    set_back: SetBack | None = None


def has_jumped(before: datetime, now: datetime) -> bool:
    return not -STEP_BACK <= now - before <= TOLERANCE


def skew(tx: Tx) -> timedelta:
    """How far our clock is ahead of the org's. Zero if they agree, or if there is no org."""
    return _skew_at(tx, tx.now) or _NONE


def org_now(tx: Tx) -> datetime:
    """The time to compare with the org's own timestamps."""
    return tx.now - skew(tx)


def is_trusted(tx: Tx) -> bool:
    """Whether something may be pruned or given up because of its age."""
    record = _load(tx)
    return not (has_jumped(record.at, tx.now) or record.doubted_for or skew(tx))


def watch(tx: Tx) -> None:
    """Record the time, and repair the stored times if the clock has jumped."""
    record = _load(tx)
    latest, passed = max(record.at, stored_times.latest_on_gate(tx)), tx.now - record.at
    if latest - tx.now > STEP_BACK:
        _went_back(tx, record, latest)
    elif passed > TOLERANCE:
        _went_ahead(tx, record)
    elif passed >= _RECORDED_EVERY:
        record.doubted_for = max(_NONE, record.doubted_for - passed)
    elif record.at != tx.now:
        return
    if record.set_back and record.set_back.was <= tx.now:
        record.set_back = None
    _save(tx, record)


def note_org_time(tx: Tx, org_time: datetime) -> None:
    """`org_time` is from a reply that has just come."""
    watch(tx)
    ahead = _unless_small(tx.now - org_time)
    if ahead and not skew(tx):
        log.error("clock.wrong", seconds_ahead=round(ahead.total_seconds()))
    stored_times.hold_to_org(tx, org_time, ahead, TOLERANCE)
    checkpoints.put(tx, Name.CLOCK, ahead.total_seconds())
    record = _load(tx)
    if record.doubted_for and not ahead:
        _save(tx, Record(at=tx.now))


def _went_back(tx: Tx, record: Record, latest: datetime) -> None:
    by = latest - tx.now
    log.warning("clock.went_back", seconds=round(by.total_seconds()))
    # Otherwise it may only have undone a jump ahead that the org's last reply knows nothing of.
    is_reading_current = _skew_at(tx, record.at) or not record.doubted_for
    if has_jumped(record.at, tx.now) and is_reading_current:
        _adjust_skew(tx, record.at, tx.now - record.at)
    stored_times.move_back(tx, by)
    # With an org, the boundaries are in its time, and our clock has no say.
    boundaries = {} if stored_times.knows_org(tx) else stored_times.pull_boundaries_back(tx, by)
    earlier = record.set_back or SetBack(by=_NONE, was=latest, boundaries={})
    record.set_back = SetBack(by=earlier.by + by, was=earlier.was, boundaries=boundaries | earlier.boundaries)


def _went_ahead(tx: Tx, record: Record) -> None:
    gap, ahead = tx.now - record.at, _skew_at(tx, record.at)
    behind = record.set_back.by if record.set_back else _NONE
    if ahead is not None:
        behind = -ahead
    is_correction = _NONE < behind <= gap + TOLERANCE
    correction = min(behind, gap) if is_correction else _NONE
    if is_correction:
        log.warning("clock.caught_up", seconds=round(correction.total_seconds()))
        _adjust_skew(tx, record.at, correction)
        stored_times.move_ahead(tx, correction, record.at + TOLERANCE)
        if record.set_back and not stored_times.knows_org(tx):
            tx.set_gate(**record.set_back.boundaries)
        record.set_back = None
    # Their workers may well be alive, and a request that is out must not be sent again.
    stored_times.extend_leases(tx, gap - correction)
    record.doubted_for = min(LONGEST_DOUBT, record.doubted_for + gap - correction)


def _adjust_skew(tx: Tx, before: datetime, jump: timedelta) -> None:
    """The org's clock did not jump with ours. This stands until the next reply."""
    ahead = _skew_at(tx, before)
    if ahead is not None:
        checkpoints.put(tx, Name.CLOCK, _unless_small(ahead + jump).total_seconds())


def _skew_at(tx: Tx, moment: datetime) -> timedelta | None:
    reading = checkpoints.get(tx, Name.CLOCK)
    if reading is None or moment - reading.set_at > READING_KEPT:
        return None
    return timedelta(seconds=reading.value)


def _unless_small(difference: timedelta) -> timedelta:
    return difference if abs(difference) > TOLERANCE else _NONE


def _load(tx: Tx) -> Record:
    stored = checkpoints.get(tx, Name.TIME)
    return Record.model_validate(stored.value) if stored else Record(at=tx.now)


def _save(tx: Tx, record: Record) -> None:
    record.at = tx.now
    checkpoints.put(tx, Name.TIME, record.model_dump(mode="json"))
