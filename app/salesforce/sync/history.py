"""Finds in CaseHistory the closures that were reopened unseen, which the Cases no longer show.

It finds nothing in an org that does not track Status.
"""

from collections.abc import Iterator

from app.core.cases import Action, CaseChange, CaseRecord, Closure, Source
from app.core.times import iso, parse_time
from app.db import Database, Tx, checkpoints
from app.jobs import Context, Queueable
from app.salesforce.client.cases import Cases, StatusChange
from app.salesforce.sync.reconcile import OVERLAP, ByTime
from app.settings import Settings
from app.trigger import handler, lookups
from app.trigger.boundary import boundary
from app.trigger.ledger import Ledger
from app.trigger.lookups import Lookup
from app.trigger.rules import LONGEST_SAVE, Ignored, Why


class BeginHistory(Queueable):
    job_name = "caserelay.history.begin"

    def execute(self, ctx: Context) -> None:
        with ctx.use(Database).read() as tx:
            floor, reconciled = boundary(tx, pushed=False), checkpoints.get(tx, checkpoints.Name.RECONCILED)
        # A routine begins again only when it has ended, so the last run did read up to its `until`.
        since = parse_time(ctx.shared["until"]) - OVERLAP if "until" in ctx.shared else floor
        # Closures that reconcile has yet to read would each be looked up for nothing.
        ctx.shared |= {
            "since": iso(max(since, floor)),
            "until": reconciled.value if reconciled else iso(floor),
        }


class ReadHistory(ByTime):
    job_name = "caserelay.history.read"
    timestamp = "CreatedDate"

    def read(self, ctx: Context, rest: str, *values: object) -> Iterator[StatusChange]:
        return ctx.use(Cases).history(
            f"CreatedDate < {{}} AND {rest}", parse_time(ctx.shared["until"]), *values
        )

    def key(self, record: StatusChange) -> tuple[str, str]:
        return iso(record.at), record.id

    def execute(self, ctx: Context, chunk: list[StatusChange]) -> None:
        moves = [change for change in chunk if change.closes or change.reopens]
        for start in range(0, len(moves), handler.BATCH):
            with ctx.use(Database).write() as tx:
                _compare(tx, ctx.settings, moves[start : start + handler.BATCH])


def _compare(tx: Tx, settings: Settings, moves: list[StatusChange]) -> None:
    # Reopens go into the event log first: they are what tells two closures of one Case apart.
    reopens = [
        CaseChange(Source.RECONCILE, Action.UPDATE, m.case_id, CaseRecord(status=m.status), committed_at=m.at)
        for m in moves
        if m.reopens
    ]
    handler.record(tx, settings, [(reopen, Ignored(Why.OPEN)) for reopen in reopens])

    policy, ledger = handler.load_policy(tx, settings, statuses=False), Ledger(tx, {m.case_id for m in moves})

    def is_settled(move: StatusChange) -> bool:
        why = ledger.ignored(closure := as_closure(move))
        # An ignored user who edited the Case at once was taken for its closer.
        mistaken = why is Why.IGNORED_AGENT and move.user_id not in policy.ignored_agents
        return bool(ledger.find(closure) or (why and not mistaken))

    lookups.ask_for(
        tx,
        (
            Lookup(move.case_id, Source.RECONCILE, move.user_id, move.at, closes=True)
            for move in moves
            if move.closes and move.status.casefold() not in policy.ignored_statuses and not is_settled(move)
        ),
    )


def as_closure(move: StatusChange) -> Closure:
    """History's time need not be ClosedDate to the second, so it counts as an estimate."""
    return Closure(move.case_id, move.at, move.user_id, earliest=move.at - LONGEST_SAVE)
