"""The words of the problem `held`: why callouts are held, and whose mass closes are among them."""

from sqlalchemy import func, select

from app.callouts.records import State
from app.core.reasons import Held
from app.core.steps import NextStep
from app.core.wording import CANCEL, MARK_DELIVERED, RELEASE, WORDING, Told, cause, sentence
from app.core.words import counted
from app.db import Tx
from app.db.schema import UNDELIVERED, callouts
from app.monitoring import labels, status
from app.operations.known_case import stored_people
from app.trigger import mass_closes

# The most agents, and the most reasons, that get steps of their own.
NAMED = 3

# For each command: the same step for one callout, and its label for many.
_WAYS = {
    "mark-delivered": (MARK_DELIVERED, "Mark {} as delivered"),
    "resend": (RELEASE, "Release {}"),
    "cancel": (CANCEL, "Cancel {}"),
}

_BY_AGENT = (
    select(callouts.c.agent_id, func.count(), func.min(callouts.c.closed_at), func.max(callouts.c.closed_at))
    .where(UNDELIVERED, callouts.c.state == State.HELD, callouts.c.reason == Held.TOO_MANY)
    .where(callouts.c.agent_id.is_not(None))
    .group_by(callouts.c.agent_id)
    .order_by(func.count().desc(), callouts.c.agent_id)
)


def tell(tx: Tx, count: int) -> Told:
    summary, steps = (
        [f"{counted(count, 'callout')} {'is' if count == 1 else 'are'} held until you decide."],
        [],
    )
    agents = tx.execute(_BY_AGENT).all()
    people = stored_people(tx, {row.agent_id for row in agents[:NAMED]})
    for agent_id, held, first, last in agents[:NAMED]:
        name = people[agent_id].name if agent_id in people else None
        most = mass_closes.busiest_hour(tx, agent_id, (first, last))
        who = f"{name} ({agent_id})" if name else agent_id
        summary.append(f"{who} closed {counted(most, 'Case')} within an hour, and has {held:,} held.")
        if most > held:
            summary.append("The others may have been sent already.")
        steps += [
            _for_all(verb, Held.TOO_MANY, f"the {held:,} of {name or agent_id}", agent_id)
            for verb in ("resend", "cancel")
        ]
    if len(agents) > NAMED:
        summary.append(f"The bulk closes of {counted(len(agents) - NAMED, 'more agent')} are held too.")
    holds = status.holds(tx)
    reasons = list(dict.fromkeys(reason for reason, _ in holds))
    for reason in reasons[:NAMED]:
        which = "them" if len(reasons) == 1 else f"those {labels.HOLDS[reason]}"
        steps += [_for_all(verb, reason, which) for verb in _verbs(reason)]
    return Told(
        " ".join(summary), " ".join(_remedy(*hold, is_first=hold == holds[0]) for hold in holds), steps
    )


def _verbs(reason: str) -> list[str]:
    """A bulk close has steps for each agent, and an agent is named for one callout at a time."""
    ways = WORDING[reason].steps
    return [] if reason == Held.TOO_MANY else [verb for verb, (way, _) in _WAYS.items() if way in ways]


def _remedy(reason: str, detail: str | None, *, is_first: bool) -> str:
    which = "A callout" if is_first else "Another"
    return f"{which} is held because {cause(reason, detail)}. {sentence(WORDING[reason].remedy)}"


def _for_all(verb: str, reason: str, which: str, agent_id: str | None = None) -> NextStep:
    """It names the reason, so that releasing one kind of hold releases no other."""
    options = f" --agent {agent_id}" if agent_id else " --reason REASON" if verb == "mark-delivered" else ""
    return NextStep(
        label=_WAYS[verb][1].format(which),
        command=f"caserelay {verb} --held-for {reason}{options}",
        confirm=f"/bulk/{verb}?held_for={reason}{f'&agent_id={agent_id}' if agent_id else ''}",
    )
