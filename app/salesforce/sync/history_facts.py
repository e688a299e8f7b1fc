"""Turns a Case's status history into facts, and says whether some rows of it have anything new."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from app.core.cases import AgentSource, CaseRecord, Source
from app.salesforce.client.history import StatusChange
from app.trigger.closures import NEAR
from app.trigger.facts import Fact, FactKind
from app.trigger.known_closure import KnownClosure
from app.trigger.policy import Policy
from app.trigger.timeline import Timeline

_ROWS = (FactKind.CLOSING_ROW, FactKind.UNSURE_MOVE)


def add_history(
    timeline: Timeline, changes: Sequence[StatusChange], record: CaseRecord | None, policy: Policy
) -> None:
    """Take the Case's whole status history."""
    dates = [fact.at for fact in timeline.facts if fact.kind in (FactKind.CLOSED, FactKind.MOVED)]
    changes = sorted(changes, key=lambda change: change.at)
    creation = record and _creation(changes, record)
    # History may have missed the closing, or have been turned on later. A date before its first row shows
    # that. For a Case from before we watched, nothing could show it.
    if (
        creation
        and creation.at >= policy.pushed_from
        and not any(creation.at + NEAR < date < changes[0].at - NEAR for date in dates)
    ):
        timeline.add(_row(FactKind.CLOSING_ROW, creation)._replace(basis=AgentSource.CREATED_BY))
    for fact in _facts(changes):
        timeline.add(fact)
    for date in dates:
        timeline.add(Fact(FactKind.HISTORY_READ, date))


def _creation(changes: Sequence[StatusChange], record: CaseRecord) -> StatusChange | None:
    """A row for the creation of a Case that was created as closed. History has none of its own."""
    # Rows of one second come in no set order, so counting is the only way to tell how the Case began.
    net_closes = sum(change.closes - change.reopens for change in changes)
    first = next((each for each in changes if each.was_closed and each.at == changes[0].at), None)
    if first is None or record.created_date is None or bool(record.is_closed) - net_closes != 1:
        return None
    at, user_id = record.created_date, record.created_by
    return replace(first, at=at, user_id=user_id, status=first.old_status, was_closed=False, is_closed=True)


def _facts(changes: Sequence[StatusChange]) -> Iterator[Fact]:
    # History also records a change that a trigger undid in the same save. Each such pair cancels out.
    standing: list[StatusChange] = []
    for change in changes:
        if undone := next((other for other in standing[-4:] if change.undoes(other)), None):
            standing.remove(undone)
            yield _row(FactKind.UNSURE_MOVE, change if change.closes else undone)
        else:
            standing.append(change)
    for change in standing:
        if change.closes:
            yield _row(FactKind.CLOSING_ROW, change)
        elif change.is_closed is False:
            if change.was_closed is not False:
                yield Fact(FactKind.OPEN, change.at)
        elif not change.was_closed:
            yield _row(FactKind.UNSURE_MOVE, change)
        elif change.is_closed:
            yield Fact(FactKind.CLOSED_TO_CLOSED, change.at)


def _row(kind: FactKind, change: StatusChange) -> Fact:
    return Fact(
        kind,
        change.at,
        Source.RECONCILE,
        user_id=change.user_id,
        basis=AgentSource.HISTORY,
        closes=kind is FactKind.CLOSING_ROW,
        status=change.status.casefold() if change.closes else None,
        seen_at=change.at if change.closes else None,
    )


def are_known(moves: Sequence[StatusChange], known: Sequence[KnownClosure], facts: Collection[Fact]) -> bool:
    """Whether each closing row of one Case is stored, or has a closure with its time, user and status.

    The time must be exact, or two rows a second apart could both pass as one closure.
    """
    stored = {(fact.at, fact.user_id) for fact in facts if fact.kind in _ROWS}
    told = {(each.at, each.closer.user_id, each.status) for each in known if each.closer}
    return all(
        (move.at, move.user_id) in stored or (move.at, move.user_id, move.status.casefold()) in told
        for move in moves
    )


def may_hide_creation(change: StatusChange, known: Sequence[KnownClosure], facts: Collection[Fact]) -> bool:
    """Whether the row shows that the Case was closed, and we know of no closure that would explain it."""
    was_read = any(fact.kind in _ROWS for fact in facts)
    return bool(change.was_closed) and not was_read and not any(each.at < change.at for each in known)
