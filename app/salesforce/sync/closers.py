"""Finds in CaseHistory who closed the Cases whose callouts are held (G3)."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import select

from app.callouts.records import State, set_all
from app.core.cases import Action, AgentSource, CaseChange, Closure, Source
from app.db import Database, among
from app.db.schema import callouts
from app.salesforce.client.cases import Cases, StatusChange
from app.salesforce.client.org import BATCH
from app.trigger import handler
from app.trigger.rules import LONGEST_SAVE, SAME_SAVE, screen_agent

NOT_IN_HISTORY = "the closer is unknown, and CaseHistory does not name one"


def find_closers(db: Database, cases: Cases, case_ids: Collection[str]) -> None:
    settings = cases.org.settings
    if settings.agent_field:
        return
    query = select(callouts.c.id, callouts.c.case_id, callouts.c.closed_at, callouts.c.earliest)
    is_held = callouts.c.state == State.HELD
    with db.read() as tx:
        held = tx.execute(query.where(among(callouts.c.case_id, case_ids), is_held)).all()

    for start in range(0, len(held), BATCH):
        batch = held[start : start + BATCH]
        histories: dict[str, list[StatusChange]] = {row.case_id: [] for row in batch}
        for change in cases.history("CaseId IN {}", list(histories)):
            histories[change.case_id].append(change)
        named = [
            Closure(row.case_id, row.closed_at, agent_id, AgentSource.HISTORY, earliest=row.earliest)
            for row in batch
            if (agent_id := closer(histories[row.case_id], row.closed_at))
        ]
        with db.write() as tx:
            policy = handler.load_policy(tx, settings, statuses=False)
            rulings = [
                (CaseChange(Source.LOOKUP, Action.UPDATE, c.case_id), screen_agent(c, policy)) for c in named
            ]
            handler.record(tx, settings, rulings)
            still = select(callouts.c.id).where(among(callouts.c.id, [row.id for row in batch]), is_held)
            set_all(tx, tx.execute(still).scalars().all(), reason=NOT_IN_HISTORY)


def closer(history: Sequence[StatusChange], closed_at: datetime) -> str | None:
    """The author of the closing change at `closed_at`. History has gaps, so a nearest row is not enough."""
    reopens = [
        change.at for change in history if change.is_closed is False and change.was_closed is not False
    ]

    def belongs(change: StatusChange) -> bool:
        if change.is_closed is False or change.was_closed:
            return False
        # A status that is unknown to us can be the closing one only if the times agree.
        late = LONGEST_SAVE if change.closes else SAME_SAVE
        first, last = sorted((change.at, closed_at))
        reopened_between = first != last and any(first <= at <= last for at in reopens)
        return -SAME_SAVE <= change.at - closed_at <= late and not reopened_between

    candidates = list(filter(belongs, history))
    nearest = min((abs(change.at - closed_at) for change in candidates), default=None)
    authors = {change.user_id for change in candidates if abs(change.at - closed_at) == nearest}
    return authors.pop() if len(authors) == 1 else None
