"""HOLD_ABOVE: holds the unsent closures of an agent who has too many within an hour.

The hour slides, and goes by closure time, so batches may come late and in any order. Closures that an
operator has released or cancelled still count, so the rest of a mass close is held too. Backfills neither
count nor are held. The weak point: what came before the limit was passed may have gone already.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import func, select

from app.callouts import records
from app.callouts.received import API_LACKS_IT, Received
from app.callouts.records import QUEUED, State
from app.core.cases import Source
from app.core.reasons import Held
from app.db import Tx, among
from app.db.schema import UNDELIVERED, callouts
from app.trigger.decisions import Hold
from app.trigger.diff import ClosurePlan
from app.trigger.timeline import CalloutRow

HOUR = timedelta(hours=1)

# Both ends are in it.
Span = tuple[datetime, datetime]
# For each agent, the spans in which they have too many closures, in order.
MassCloses = dict[str, list[Span]]

# Through `coalesce`, so that no planner reads all of an agent's callouts in place of the hour's.
_AGENT = func.coalesce(callouts.c.agent_id, "")
_IS_LIVE = callouts.c.source != Source.BACKFILL


def hold_planned(tx: Tx, plans: Collection[ClosurePlan]) -> MassCloses:
    """Change the plans that are part of a mass close, and return those mass closes. It only reads."""
    limit = tx.shared.hold_above
    if limit is None:
        return {}
    found = {agent_id: _crowded(times, limit) for agent_id, times in _closure_times(tx, plans).items()}
    for plan in plans:
        after = plan.after
        if not (after and _can_be_held(after)):
            continue
        if any(start <= after.closed_at <= end for start, end in found.get(str(after.agent_id), ())):
            plan.decision, plan.after = Hold(Held.TOO_MANY), after.moved(State.HELD, Held.TOO_MANY)
    return {agent_id: spans for agent_id, spans in found.items() if spans}


def hold_stored(tx: Tx, found: MassCloses) -> None:
    """Hold the callouts that earlier batches queued."""
    for agent_id, spans in found.items():
        for span in spans:
            unsent = select(callouts.c.id).where(
                UNDELIVERED,
                callouts.c.state.in_(QUEUED),
                callouts.c.source.in_([source for source in Source if source is not Source.BACKFILL]),
                callouts.c.closed_at.between(*span),
                among(_AGENT, [agent_id]),
                ~callouts.c.by_operator,
                API_LACKS_IT,
            )
            records.withdraw(tx, tx.execute(unsent).scalars().all(), State.HELD, Held.TOO_MANY)


def most_in_an_hour(times: Iterable[datetime]) -> int:
    ordered = sorted(times)
    return max((last + 1 - bisect_right(ordered, at - HOUR) for last, at in enumerate(ordered)), default=0)


def busiest_hour(tx: Tx, agent_id: str, span: Span) -> int:
    """The most closures that the agent has within an hour, in or next to the span."""
    counts = _stored(tx, [agent_id], (span[0] - HOUR, span[1] + HOUR))
    return most_in_an_hour(at for _, at in counts.elements())


def _closure_times(tx: Tx, plans: Collection[ClosurePlan]) -> dict[str, list[datetime]]:
    """By agent, the closures within an hour of a new, changed or unsent one, as the plans will leave them."""
    news = [
        plan.after
        for plan in plans
        if plan.after and _counts(plan.after) and (plan.after != plan.before or _can_be_held(plan.after))
    ]
    agents = {str(callout.agent_id) for callout in news}
    counts: Counter[tuple[Any, datetime]] = Counter()
    for span in _joined((callout.closed_at - HOUR, callout.closed_at + HOUR) for callout in news):
        counts += _stored(tx, agents, span)
    counts -= _counted(plan.before for plan in plans)
    counts += _counted(plan.after for plan in plans)
    times = defaultdict(list)
    for agent_id, at in counts.elements():
        if agent_id in agents:
            times[agent_id].append(at)
    return times


def _stored(tx: Tx, agents: Collection[str], span: Span) -> Counter[tuple[Any, datetime]]:
    alike = callouts.c.agent_id, callouts.c.closed_at
    query = select(*alike, func.count()).where(
        callouts.c.closed_at.between(*span),
        among(_AGENT, agents),
        _IS_LIVE,
        (callouts.c.state != State.CANCELLED) | callouts.c.by_operator,
    )
    return Counter({(agent_id, at): count for agent_id, at, count in tx.execute(query.group_by(*alike))})


def _counted(rows: Iterable[CalloutRow | None]) -> Counter[tuple[Any, datetime]]:
    return Counter((row.agent_id, row.closed_at) for row in rows if row and _counts(row))


def _counts(callout: CalloutRow) -> bool:
    is_left_out = callout.state == State.CANCELLED and not callout.by_operator
    return callout.agent_id is not None and callout.source != Source.BACKFILL and not is_left_out


def _can_be_held(callout: CalloutRow) -> bool:
    return (
        callout.state in QUEUED
        and _counts(callout)
        and callout.received == Received.NO
        and not callout.by_operator
    )


def _crowded(times: list[datetime], limit: int) -> list[Span]:
    ordered = sorted(times)
    runs = zip(ordered, ordered[limit:], strict=False)
    return _joined((first, last) for first, last in runs if last - first < HOUR)


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
