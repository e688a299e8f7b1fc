"""Asks the org for recent closures, to find what Salesforce dropped or never sent.

Each run reads from where the last complete one began, less an overlap, so downtime only makes a run longer.
The handler takes repeats in its stride. It finds what Cases still show; `history` finds the rest.
"""

from abc import abstractmethod
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, ClassVar

from app.core.cases import CaseChange, Source
from app.core.times import iso, parse_time
from app.db import Database, checkpoints
from app.jobs import Context, Ouroboros, Queueable, routines
from app.salesforce.client.cases import Cases
from app.trigger import handler
from app.trigger.boundary import boundary
from app.trigger.events import Verdict

# A transaction becomes visible up to ten minutes after the time that it stamps on its records.
OVERLAP = timedelta(minutes=15)
# One that overflows has changed 100,000 records, and may have run for much longer.
OVERFLOW_OVERLAP = timedelta(hours=1)
# The routine that follows each run. It stands apart, so that trouble with it cannot stop this one.
HISTORY = "history"


class Begin(Queueable):
    job_name = "caserelay.reconcile.begin"

    def execute(self, ctx: Context) -> None:
        statuses = ctx.use(Cases).layout.statuses
        with ctx.use(Database).write() as tx:
            checkpoints.put(tx, checkpoints.Name.STATUSES, statuses)
            floor = boundary(tx, pushed=False)
            last, overflow = (
                checkpoints.get(tx, checkpoints.Name.RECONCILED),
                checkpoints.get(tx, checkpoints.Name.OVERFLOW),
            )
        since = parse_time(last.value) - OVERLAP if last else floor
        if overflow:
            since = min(since, parse_time(overflow.value) - OVERFLOW_OVERLAP)
        ctx.shared |= {"floor": iso(floor), "since": iso(max(since, floor)), "began": tx.now.isoformat()}


class ByTime(Ouroboros):
    """Walks rows by a timestamp and then by Id, since thousands of rows may share one second."""

    chunk_size = 2000
    timestamp: ClassVar[str]

    @abstractmethod
    def read(self, ctx: Context, rest: str, *values: object) -> Iterator[Any]:
        """Query with `rest` after the walk's own conditions."""

    def fetch(self, ctx: Context, after: tuple[str, str] | None, limit: int) -> list[Any]:
        # A short chunk was the last, and asking again would only spend a call.
        if after and ctx.shared.pop("exhausted", False):
            return []
        at, order = self.timestamp, f"ORDER BY {self.timestamp}, Id LIMIT {limit}"
        if after:
            moment = parse_time(after[0])
            rest = f"{at} >= {{}} AND ({at} > {{}} OR Id > {{}}) {order}"
            rows = list(self.read(ctx, rest, moment, moment, after[1]))
        else:
            rows = list(self.read(ctx, f"{at} >= {{}} {order}", parse_time(ctx.shared["since"])))
        ctx.shared["exhausted"] = len(rows) < limit
        return rows


class ReadCases(ByTime):
    job_name = "caserelay.reconcile.cases"
    timestamp = "SystemModstamp"

    def read(self, ctx: Context, rest: str, *values: object) -> Iterator[CaseChange]:
        cases = ctx.use(Cases)
        closed = cases.closed_between(parse_time(ctx.shared["floor"]))
        return cases.read(Source.RECONCILE, f"{closed} AND {rest}", *values)

    def key(self, record: CaseChange) -> tuple[str, str | None]:
        return iso(parse_time(record.new.fields["systemmodstamp"])), record.case_id

    def execute(self, ctx: Context, chunk: list[CaseChange]) -> None:
        results = handler.handle(ctx.use(Database), ctx.settings, chunk)
        if found := sum(result in (handler.QUEUED_NOW, handler.WAITING, Verdict.HELD) for result in results):
            ctx.log.warning("reconcile.found", closures=found)


class End(Queueable):
    job_name = "caserelay.reconcile.end"

    def execute(self, ctx: Context) -> None:
        began = datetime.fromisoformat(ctx.shared["began"])
        with ctx.use(Database).write() as tx:
            checkpoints.put(tx, checkpoints.Name.RECONCILED, iso(began))
            overflow = checkpoints.get(tx, checkpoints.Name.OVERFLOW)
            if overflow and overflow.set_at <= began:
                checkpoints.clear(tx, checkpoints.Name.OVERFLOW)
            routines.wake(tx, HISTORY)
        ctx.log.info("reconcile.done", since=ctx.shared["since"])
