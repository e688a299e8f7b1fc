"""The words of the problem `held`: why callouts are held, and whose mass closes are among them."""

from sqlalchemy import func, select

from app.callouts.records import State
from app.core.reasons import Held
from app.core.steps import NextStep, with_commands
from app.core.wording import WORDING, Told, cause, for_callout, sentence
from app.core.words import counted
from app.db import Tx
from app.db.schema import UNDELIVERED, callouts
from app.monitoring import status
from app.operations.known_case import stored_people
from app.trigger import mass_closes

# Agents that are named. The list of held callouts shows the others.
NAMED = 3

_BY_AGENT = (
    select(callouts.c.agent_id, func.count(), func.min(callouts.c.closed_at), func.max(callouts.c.closed_at))
    .where(UNDELIVERED, callouts.c.state == State.HELD, callouts.c.reason == Held.TOO_MANY)
    .where(callouts.c.agent_id.is_not(None))
    .group_by(callouts.c.agent_id)
    .order_by(func.count().desc(), callouts.c.agent_id)
)


def tell(tx: Tx, count: int) -> Told:
    summary, steps = [f"{counted(count, 'callout')} held for an operator."], []
    agents = tx.execute(_BY_AGENT).all()
    people = stored_people(tx, {row.agent_id for row in agents[:NAMED]})
    for agent_id, held, first, last in agents[:NAMED]:
        name = people[agent_id].name if agent_id in people else None
        most = mass_closes.busiest_hour(tx, agent_id, (first, last))
        who = f"{name} ({agent_id})" if name else agent_id
        summary.append(f"{who} has {counted(most, 'closure')} within an hour, and {held:,} held.")
        steps += [
            _for_agent("resend", "Release", agent_id, name),
            _for_agent("cancel", "Cancel", agent_id, name),
        ]
    if len(agents) > NAMED:
        summary.append(f"So it is with {counted(len(agents) - NAMED, 'more agent')}.")
    return Told(" ".join(summary), " ".join(_remedy(*hold) for hold in status.holds(tx)), steps)


def _remedy(reason: str, detail: str | None) -> str:
    _, remedy, steps = WORDING[reason]
    advice = sentence(remedy) or with_commands("", for_callout("ID", *steps[:1])) or "It goes on by itself."
    return f"Held because {cause(reason, detail)}. {advice}"


def _for_agent(verb: str, label: str, agent_id: str, name: str | None) -> NextStep:
    return NextStep(
        label=f"{label} those of {name or agent_id}",
        command=f"caserelay {verb} --state held --agent {agent_id}",
        confirm=f"/bulk/{verb}?state=held&agent_id={agent_id}",
    )
