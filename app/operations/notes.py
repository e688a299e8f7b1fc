"""What a plan tells the operator: what the action risks, and which related callouts it does not reach."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import exists, func, select

from app.callouts.received import Received
from app.callouts.records import QUEUED, State
from app.callouts.views import Filter
from app.chains.chains import ChainState
from app.core.reasons import Held
from app.core.wording import cause
from app.core.words import counted, listed
from app.db import Tx, among
from app.db.schema import callouts, chains, lookups, report_days
from app.operations.agents import names_of
from app.operations.standings import Sorted, ids_of
from app.operations.verbs import Verb
from app.queue.lanes import Lane
from app.trigger.apply_rules import with_repeats
from app.trigger.mass_closes import HOUR

PAUSED = "Sending is paused, so nothing is sent until you resume it."
# The most agents whose bulk closes get a note each.
_NAMED = 3


class FollowUp(BaseModel):
    """This action, with the same filter changed by these fields, takes the callouts of the note."""

    label: str
    state: State
    force: bool = False
    action: Literal["resend", "cancel", "void"] = "resend"
    # If these are given, they replace the whole filter.
    agent_id: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class Note(BaseModel):
    kind: Literal["risk", "left_alone", "on_its_way"]
    text: str
    step: FollowUp | None = None


def risks(verb: Verb, taken: Sorted) -> Iterator[Note]:
    def closures(test: Any) -> str | None:
        count = sum(len(ids) for each, ids in taken.items() if test(each))
        return counted(count, "closure") if count else None

    has = closures(lambda each: each.received is Received.YES)
    may_have = closures(lambda each: each.received is Received.MAYBE)
    probably_has = closures(lambda each: each.probably_sent and each.received is Received.NO)
    never_sent = closures(lambda each: not each.probably_sent and each.received is Received.NO)
    texts = []
    if verb is Verb.RESEND_LOST and has:
        texts.append(
            f"If the export is incomplete, and the workforce API does have the {has} that it lacks, the API "
            "will count each of them twice."
        )
    elif verb.sends and has:
        texts.append(
            f"The workforce API already has {has}. It will count each closure again, and answer with a new "
            "secret key. Do this only for closures that it has lost."
        )
    if verb.sends or verb is Verb.CANCEL:
        then = (
            "Unless it recognises a repeated Idempotency-Key, it will count each closure again."
            if verb.sends
            else "A cancelled closure does not count for its agent. If it should count, and the API's owners "
            "confirm that they have it, mark it as delivered instead."
        )
        if may_have:
            texts.append(f"The workforce API may already have received {may_have}. {then}")
        if probably_has:
            texts.append(
                f"The workforce API probably has {probably_has} already, judging by the Case's key or "
                f"receipt. {then}"
            )
    if verb.sends and (why := held_because(taken)):
        texts.append(f"This releases held callouts. {why}")
    if verb is Verb.UNDO_VOID and has:
        texts.append(
            "This sends nothing. If the API's owners have already removed a voided closure from the "
            "workforce system, ask them to put it back."
        )
    if verb is Verb.MARK_DELIVERED and never_sent:
        texts.append(
            f"By caserelay's own attempts, the workforce API does not have {never_sent}. If that is right, "
            "marking them as delivered means that it will never get them."
        )
    return (Note(kind="risk", text=text) for text in texts)


def other_agent(received: Received) -> str | None:
    """The warning before a closure is sent for another agent."""
    if received is Received.NO:
        return None
    has = "has" if received is Received.YES else "may already have"
    return (
        f"The workforce API {has} this closure. A request for another agent has a new Idempotency-Key, so "
        "the API will count it as well. The first agent's credit then goes on the list of corrections."
    )


def whose(tx: Tx, ids: Sequence[int]) -> str:
    """Nothing is said of a very large selection, which would take long to count."""
    if not ids or len(ids) > 20_000:
        return ""
    counts = Counter(tx.execute(select(callouts.c.agent_id).where(among(callouts.c.id, ids))).scalars())
    names = names_of(tx, [agent_id for agent_id in counts if agent_id]) | {None: "no known agent"}
    if len(counts) == 1:
        (agent_id,) = counts
        return f"{'It is' if len(ids) == 1 else 'They are all'} for {names.get(agent_id, agent_id)}."
    shares = [f"{names.get(agent_id, agent_id)} ({count:,})" for agent_id, count in counts.most_common()]
    return f"They are for {listed(shares, 5)}."


def held_because(found: Sorted) -> str:
    reasons = sorted({cause(each.held_for, each.held_detail) for each in found if each.held_for})
    return f"The reason for the hold: {listed(reasons, 3)}." if reasons else ""


def frozen(tx: Tx, verb: Verb, ids: Sequence[int]) -> Iterator[Note]:
    if verb not in (Verb.VOID, Verb.UNDO_VOID, Verb.MARK_DELIVERED):
        return
    days, closed_at = report_days.c, callouts.c.closed_at
    in_frozen_day = exists().where(days.is_frozen, days.since <= closed_at, closed_at < days.until)
    if count := tx.scalar(select(func.count()).where(among(callouts.c.id, ids), in_frozen_day)):
        text = (
            f"The reports will not change for {counted(count, 'closure')}, because the totals of days older "
            "than CASERELAY_RETENTION_DAYS are frozen."
        )
        yield Note(kind="risk", text=text)


def repeats(tx: Tx, verb: Verb, ids: Sequence[int]) -> Iterator[Note]:
    if verb in (Verb.CANCEL, Verb.VOID) and (cases := with_repeats(tx, ids)):
        text = (
            f"On {counted(len(cases), 'Case')}, another closure was left out as a repeat. "
            "If it was a repeat of one of these, it will now be sent."
        )
        yield Note(kind="risk", text=text)


def paused(tx: Tx, verb: Verb) -> list[Note]:
    return [Note(kind="on_its_way", text=PAUSED)] if verb.sends and tx.gate.paused else []


def still_coming(tx: Tx, verb: Verb, matching: Filter) -> Iterator[Note]:
    """What will still be sent after a cancel."""
    if verb is not Verb.CANCEL or matching.callout_ids is not None:
        return
    for state in QUEUED if matching.state else ():
        others = matching.model_copy(update={"state": state, "held_for": None})
        if state is not matching.state and (count := _count(tx, others)):
            text = (
                f"The same selection also has {counted(count, f'{state} callout')}, which will still be sent."
            )
            yield Note(
                kind="on_its_way",
                text=text,
                step=FollowUp(label=f"Cancel the {state} ones", state=state, action="cancel"),
            )
    asked = select(func.count(lookups.c.case_id.distinct()))
    if matching.case_ids is not None:
        asked = asked.where(among(lookups.c.case_id, matching.case_ids))
    if count := tx.scalar(asked):
        text = (
            f"Up to {counted(count, 'more closure')} may follow, once Salesforce has answered a lookup. "
            "To stop those too, keep sending paused, and cancel again."
        )
        yield Note(kind="on_its_way", text=text)
    walking = select(chains.c.id).where(
        chains.c.state == ChainState.RUNNING, chains.c.lane == Lane.BACKFILL_WALK
    )
    for chain_id in tx.execute(walking).scalars():
        yield Note(kind="on_its_way", text=f"The backfill in chain {chain_id} is still adding callouts.")


def sent_before_the_hold(tx: Tx, verb: Verb, taken: Sorted) -> Iterator[Note]:
    """A bulk close is held only once it passes the limit, so its first closures were delivered."""
    held = ids_of({each: ids for each, ids in taken.items() if each.held_for == Held.TOO_MANY})
    if verb is not Verb.CANCEL or not held:
        return
    by_agent = (
        select(callouts.c.agent_id, func.min(callouts.c.closed_at), func.max(callouts.c.closed_at))
        .where(among(callouts.c.id, held))
        .group_by(callouts.c.agent_id)
        .order_by(func.count().desc(), callouts.c.agent_id)
    )
    for agent_id, first, last in tx.execute(by_agent.limit(_NAMED)).all():
        span = {"agent_id": agent_id, "since": first - HOUR, "until": last + timedelta(seconds=1)}
        if count := _count(tx, Filter(state=State.DELIVERED, voided=False, released=False, **span)):
            name = names_of(tx, [agent_id]).get(agent_id, agent_id)
            text = (
                f"{name} also has {counted(count, 'delivered closure')} from the hour before the hold, "
                "not counting any that you released. If those were part of the same bulk close, void them "
                "too."
            )
            step = FollowUp(label="Void the delivered ones", state=State.DELIVERED, action="void", **span)
            yield Note(kind="left_alone", text=text, step=step)


def _count(tx: Tx, matching: Filter) -> int:
    return int(tx.scalar(select(func.count()).select_from(callouts).where(*matching.conditions())))
