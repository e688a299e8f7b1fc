"""What an action would do to a selection of callouts, what it risks, and what it leaves alone.

Every route asks `why_not` about each callout, and shows the sentences that are made here.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, StrEnum
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import exists, func, select

from app.callouts.records import QUEUED, State, Writeback
from app.callouts.views import Filter
from app.chains.chains import ChainState
from app.core.errors import RelayError
from app.core.times import span
from app.core.wording import in_words
from app.core.words import counted, listed
from app.db import Tx, among, audit
from app.db.audit import AuditEntry
from app.db.schema import callouts, chains, lookups, report_days
from app.db.shown import Shown
from app.operations.standings import Counted, Standing, sort
from app.queue.lanes import Lane

# A bulk action does not force a callout again within this time.
LATELY = timedelta(hours=1)
PAUSED = "Sending is paused, so nothing goes out until it resumes."


class Verb(StrEnum):
    """Each value is the action's name in the audit log."""

    RESEND = "resend"
    FORCE = "force_resend"
    CANCEL = "cancel"
    VOID = "void"
    UNDO_VOID = "undo_void"
    RETRY_WRITEBACK = "retry_writeback"

    @property
    def sends(self) -> bool:
        return self in (Verb.RESEND, Verb.FORCE)


@dataclass(frozen=True)
class Wording:
    to_do: str
    done: str
    effect: str


WORDING = {
    Verb.RESEND: Wording("Resend", "Queued", "They are queued at once."),
    Verb.FORCE: Wording(
        "Force a resend of", "Queued a forced resend of", "They are queued behind live closures."
    ),
    Verb.CANCEL: Wording(
        "Cancel",
        "Cancelled",
        "They will not be sent unless you resend them. One that waits for a forced resend stays delivered.",
    ),
    Verb.VOID: Wording(
        "Void",
        "Voided",
        "They leave our totals. Nothing is sent, so give the export of voided callouts to the API's owners.",
    ),
    Verb.UNDO_VOID: Wording("Undo the void of", "Undid the void of", "They count again. Nothing is sent."),
    Verb.RETRY_WRITEBACK: Wording(
        "Retry the write-back of",
        "Queued the write-back of",
        "The secret keys that Salesforce refused are written again. Nothing goes to the workforce API.",
    ),
}


class Step(BaseModel):
    """The same request with these fields takes the callouts that the note is about."""

    label: str
    state: State
    force: bool = False


class Note(BaseModel):
    kind: Literal["risk", "left_alone", "on_its_way"]
    text: str
    step: Step | None = None


class Obstacle(Enum):
    """Why a callout is left alone: what it is, and what follows from that."""

    SENDING = "is being sent now", "wait for the reply"
    NO_AGENT = "has no agent", "name the user who closed the Case"
    HELD = "is held", "a bulk resend takes the held only by that state"
    CANCELLED = "is cancelled", "a bulk resend takes the cancelled only by that state"
    COUNTED = "is delivered already", "a forced resend makes the API count it again"
    LATELY_FORCED = "was forced within the last hour", "to force one again, open it"
    ENDED = "is delivered or cancelled", "there is nothing to cancel"
    VOIDED = "is voided already", "undo the void to have it counted"
    NOT_VOIDED = "is not voided", "there is nothing to undo"
    NOT_DELIVERED = "is not delivered", "only a delivered callout can be voided, so cancel it"

    def __str__(self) -> str:
        return "; ".join(self.value)


class Plan(BaseModel):
    question: str = Field(description='Such as "Resend 3 callouts?"')
    groups: dict[str, int] = Field(description="The callouts that match, by what the API may have counted")
    notes: list[Note]


@dataclass(frozen=True)
class Planned:
    plan: Plan
    matched: int
    shown: Shown  # its ids are the callouts that the action would change


def why_not(verb: Verb, callout: Standing, named: State | None, *, in_bulk: bool = True) -> Obstacle | None:
    """`named` is the state that the selection asks for."""
    if verb is Verb.RETRY_WRITEBACK:
        return None
    if verb is Verb.UNDO_VOID:
        return None if callout.voided else Obstacle.NOT_VOIDED
    if callout.voided:
        return Obstacle.VOIDED
    if verb is Verb.VOID:
        return None if callout.state is State.DELIVERED else Obstacle.NOT_DELIVERED
    if callout.sending:
        return Obstacle.SENDING
    if verb is Verb.CANCEL:
        return Obstacle.ENDED if callout.state in (State.DELIVERED, State.CANCELLED) else None
    if not callout.has_agent:
        return Obstacle.NO_AGENT
    if callout.state is State.HELD:
        return None if named is State.HELD else Obstacle.HELD
    if callout.state is State.CANCELLED:
        return None if named is State.CANCELLED else Obstacle.CANCELLED
    # Of a forced resend that has not arrived, one callout's page has shown the warning.
    if (
        verb is Verb.RESEND
        and callout.counted is Counted.YES
        and (in_bulk or callout.state is State.DELIVERED)
    ):
        return Obstacle.COUNTED
    return None


def second_count(callout: Standing) -> str | None:
    """The warning before one callout is sent under a new Idempotency-Key, or for another agent."""
    if callout.counted is Counted.NO:
        return None
    known = callout.counted is Counted.YES
    how = "It is already" if known else "An attempt has no known outcome, so it may be"
    return (
        f"{how} delivered. "
        "The workforce API will count this closure again, and answer with a new secret key. "
        "It is not told to take back the earlier credit."
    )


def selection_for(verb: Verb, matching: Filter) -> Filter:
    """Raises if the selection is too wide for the action."""
    if verb is Verb.RETRY_WRITEBACK:
        return matching.model_copy(update={"writeback": Writeback.FAILED})
    if verb is Verb.FORCE and not is_narrow_enough_to_force(matching):
        raise RelayError(
            "a forced resend in bulk needs a state, such as delivered, and a span with both ends, "
            "because the API counts each closure again"
        )
    if matching.is_empty:
        raise RelayError("give at least one filter")
    return matching


def is_narrow_enough_to_force(matching: Filter) -> bool:
    return matching.callout_ids is not None or bool(matching.state and matching.since and matching.until)


def plan(tx: Tx, verb: Verb, matching: Filter) -> Planned:
    matching, position = selection_for(verb, matching), audit.position(tx)
    forced = _lately_forced(tx) if verb.sends else {}
    taken: dict[Standing, list[int]] = {}
    left: dict[Obstacle, dict[Standing, list[int]]] = {}
    groups: Counter[str] = Counter()
    for standing, ids in sort(tx, matching.conditions()).items():
        # A forced resend that has failed may be tried again at once.
        if standing.counted is Counted.YES and standing.state in (State.DELIVERED, *QUEUED):
            if again := [each for each in ids if each in forced]:
                left.setdefault(Obstacle.LATELY_FORCED, {})[standing] = again
                groups["lately_forced"] += len(again)
            ids = [each for each in ids if each not in forced]
        if ids:
            obstacle = why_not(verb, standing, matching.state)
            (left.setdefault(obstacle, {}) if obstacle else taken)[standing] = ids
            groups[standing.group] += len(ids)
    ids = sorted(each for some in taken.values() for each in some)
    notes = [
        *risks(verb, taken),
        *frozen(tx, verb, ids),
        *(note for each in Obstacle if each in left for note in _left_alone(tx, each, left[each], forced)),
        *still_coming(tx, verb, matching),
        *paused(tx, verb),
    ]
    nothing = f"Nothing to {'send' if verb.sends else 'do'}" if groups else "No callout matches"
    question = f"{WORDING[verb].to_do} {counted(len(ids), 'callout')}?" if ids else nothing
    return Planned(
        Plan(question=question, groups=groups, notes=notes), groups.total(), Shown(position, verb, ids)
    )


def paused(tx: Tx, verb: Verb) -> list[Note]:
    return [Note(kind="on_its_way", text=PAUSED)] if verb.sends and tx.gate.paused else []


def still_coming(tx: Tx, verb: Verb, matching: Filter) -> Iterator[Note]:
    """What a cancel cannot reach yet."""
    if verb is not Verb.CANCEL or matching.callout_ids is not None:
        return
    asked = select(func.count(lookups.c.case_id.distinct()))
    if matching.case_ids is not None:
        asked = asked.where(among(lookups.c.case_id, matching.case_ids))
    if count := tx.scalar(asked):
        text = f"Still coming, after a lookup in Salesforce: up to {counted(count, 'more closure')}."
        yield Note(
            kind="on_its_way", text=f"{text} To stop those too, keep sending paused, and cancel again."
        )
    walking = select(chains.c.id).where(
        chains.c.state == ChainState.RUNNING, chains.c.lane == Lane.BACKFILL_WALK
    )
    for chain_id in tx.execute(walking).scalars():
        yield Note(kind="on_its_way", text=f"The backfill in chain {chain_id} is still adding callouts.")


def frozen(tx: Tx, verb: Verb, ids: Sequence[int]) -> Iterator[Note]:
    if verb not in (Verb.VOID, Verb.UNDO_VOID):
        return
    days, closed_at = report_days.c, callouts.c.closed_at
    in_frozen_day = exists().where(days.is_frozen, days.since <= closed_at, closed_at < days.until)
    if count := tx.scalar(select(func.count()).where(among(callouts.c.id, ids), in_frozen_day)):
        text = f"The totals do not change for {counted(count, 'closure')} on a day that retention has frozen."
        yield Note(kind="risk", text=text)


def _lately_forced(tx: Tx) -> dict[int, AuditEntry]:
    last = audit.last_actions_since(tx, tx.now - LATELY, [Verb.FORCE, Verb.CANCEL])
    return {callout_id: entry for callout_id, entry in last.items() if entry.action == Verb.FORCE}


def risks(verb: Verb, taken: dict[Standing, list[int]]) -> Iterator[Note]:
    known = sum(len(ids) for each, ids in taken.items() if each.counted is Counted.YES)
    possibly = sum(len(ids) for each, ids in taken.items() if each.counted is Counted.POSSIBLY)
    probably = sum(len(ids) for each, ids in taken.items() if each.sent_before)
    if verb.sends and known:
        text = (
            f"The workforce API has counted {counted(known, 'closure')} already. It will count each closure "
            "again, and answer with a new secret key. Do this only if it has lost them."
        )
        yield Note(kind="risk", text=text)
    again = "Unless it honours the Idempotency-Key, it will count each closure again."
    then = again if verb.sends else "A cancel takes nothing back."
    if possibly:
        text = f"The workforce API may have counted {counted(possibly, 'closure')} already."
        yield Note(kind="risk", text=f"{text} {then}")
    if probably:
        text = f"The workforce API has probably counted {counted(probably, 'closure')} already"
        yield Note(kind="risk", text=f"{text}, as the Case's receipt or key shows. {then}")
    if verb.sends and (why := _holds(list(taken))):
        yield Note(kind="risk", text=f"This releases held callouts. {why}")


def _left_alone(
    tx: Tx, obstacle: Obstacle, found: dict[Standing, list[int]], forced: dict[int, AuditEntry]
) -> Iterator[Note]:
    """One note for each state, where the next step depends on it."""
    parts = [found]
    if obstacle is Obstacle.COUNTED:
        states = sorted({standing.state for standing in found})
        parts = [{each: ids for each, ids in found.items() if each.state is state} for state in states]
    for part in parts:
        ids, state = [each for some in part.values() for each in some], next(iter(part)).state
        because = f"because {'it' if len(ids) == 1 else 'each'} {obstacle}."
        text, step = f"Left alone: {len(ids):,}, {because}", None
        if obstacle is Obstacle.LATELY_FORCED:
            last = max((forced[each] for each in ids), key=lambda entry: entry.id)
            text = f"Forced by {last.actor} {span(tx.now - last.at)} ago. {text}"
        elif obstacle is Obstacle.HELD:
            text, step = f"{text} {_holds(list(part))}", Step(label="Release the held", state=state)
        elif obstacle is Obstacle.CANCELLED:
            step = Step(label="Resend the cancelled", state=state)
        elif obstacle is Obstacle.COUNTED:
            if state is not State.DELIVERED:
                text = f"Left alone: {len(ids):,} whose forced resend is {state}, {because}"
            step = Step(label="Force a resend", state=state, force=True)
        yield Note(kind="left_alone", text=text, step=step)


def _holds(standings: Sequence[Standing]) -> str:
    reasons = sorted(
        {(in_words(each.held_for, each.held_detail) or "").rstrip(".") for each in standings} - {""}
    )
    return f"Held because: {listed(reasons, 3)}." if reasons else ""
