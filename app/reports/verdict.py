"""The sentences at the top of a report: whether any closure was missed, and how the daily check stands."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select

from app.core.times import span
from app.core.words import counted
from app.db import Tx, among
from app.db.schema import report_days
from app.queue import periodic
from app.reports.fates import OWED
from app.reports.report import Proof, Report


class ReportVerdict(NamedTuple):
    tone: str
    missed: str
    check: str
    is_checking: bool


def verdict(tx: Tx, found: Report) -> ReportVerdict:
    unchecked = len(found.days_that_are(Proof.NOT_COMPARED))
    is_checking = bool(unchecked and tx.shared.org_connected)
    owed = [f"{found.counts[fate]:,} {fate}" for fate in OWED if found.counts[fate]]
    if owed:
        tone, missed = (
            "bad",
            f"Some closures have not been delivered, and need an operator: {', '.join(owed)}.",
        )
    elif unchecked or found.days_that_are(Proof.NOT_KNOWN):
        tone, missed = "warn", "No closure is known to have been missed, but not every day has been checked."
    elif found.days_that_are(Proof.COMPARED):
        today = " Today will be checked once it has ended." * bool(found.days_that_are(Proof.UNFINISHED))
        tone, missed = "good", f"No closure was missed.{today}"
    else:
        tone, missed = (
            "good",
            "No closure is known to have been missed. Each day is checked once it has ended.",
        )
    return ReportVerdict(
        tone, missed, _pending(tx, unchecked) if unchecked else _finished(tx, found), is_checking
    )


def _pending(tx: Tx, unchecked: int) -> str:
    days = counted(unchecked, "day")
    if not tx.shared.org_connected:
        return f"{days} cannot be checked against Salesforce, because no org is connected."
    # The check waits for reconcile and for the history, so their errors hold it up too.
    errors = (job.error for job in periodic.statuses(tx) if job.name in ("proof", "reconcile", "history"))
    if error := next(filter(None, errors), None):
        return (
            f"{days} cannot be checked yet, because calls to Salesforce are failing. caserelay keeps trying. "
            f"The last error: {error.rstrip('.')}."
        )
    return f"The check against Salesforce is under way, with {days} to go."


def _finished(tx: Tx, found: Report) -> str:
    own = among(report_days.c.day, [str(row.day) for row in found.days])
    last: datetime | None
    last, new = tx.execute(
        select(func.max(report_days.c.checked_at), func.sum(report_days.c.found)).where(own)
    ).one()
    if last is None:
        return ""
    result = (
        f"{counted(new, 'closure')} that caserelay had not heard of, which it then queued"
        if new
        else "nothing new"
    )
    return f"The check against Salesforce finished {span(abs(tx.now - last))} ago. It found {result}."
