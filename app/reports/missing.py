"""The problem of missing closures, by the totals as they were last stored."""

from datetime import date

from sqlalchemy import select, update

from app.db import Tx, audit
from app.db.schema import report_days

_UNDISMISSED = report_days.c.missing - report_days.c.dismissed


def by_day(tx: Tx) -> dict[date, int]:
    """Those that have not been dismissed, the oldest day first."""
    rows = select(report_days.c.day, _UNDISMISSED).where(_UNDISMISSED > 0).order_by(report_days.c.day)
    return {date.fromisoformat(day): count for day, count in tx.execute(rows)}


def count(tx: Tx) -> int:
    return sum(by_day(tx).values())


def dismiss(tx: Tx, actor: str, reason: str = "") -> int:
    """End the problem. The closures stay missing in every report."""
    dismissed = count(tx)
    tx.execute(update(report_days).where(_UNDISMISSED > 0).values(dismissed=report_days.c.missing))
    audit.record(tx, actor, "dismiss_missing", f"{dismissed} closures", reason=reason)
    return dismissed
