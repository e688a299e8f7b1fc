"""What an action would do to a selection of callouts. An action on one callout has a plan like any other."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from pydantic import BaseModel, Field

from app.callouts.received import Received
from app.callouts.records import QUEUED, State, Writeback
from app.callouts.views import Filter
from app.core.errors import Conflict, RelayError
from app.core.times import span
from app.core.words import counted
from app.db import Tx, audit
from app.db.audit import AuditEntry
from app.db.shown import Shown
from app.operations import notes
from app.operations.notes import FollowUp, Note
from app.operations.standings import Sorted, ids_of, sort, standing_of
from app.operations.verbs import WORDING, Obstacle, Verb, why_not

# A callout that was forced within this time is not forced again, unless it is selected by itself.
LATELY = timedelta(hours=1)


class Plan(BaseModel):
    question: str = Field(description='Such as "Resend 3 callouts?"')
    groups: dict[str, int] = Field(description="The callouts that match, by whether the API has them")
    notes: list[Note]
    whose: str = Field("", description="The agents of the callouts that would change, in a sentence")

    @property
    def is_risky(self) -> bool:
        return any(note.kind == "risk" for note in self.notes)


@dataclass(frozen=True)
class Planned:
    plan: Plan
    matched: int
    shown: Shown  # its ids are the callouts that the action would change


def selection_for(verb: Verb, matching: Filter) -> Filter:
    """Raises if the selection is too wide for the action."""
    if verb is Verb.RETRY_WRITEBACK:
        return matching.model_copy(update={"writeback": Writeback.FAILED})
    if verb is Verb.FORCE and not is_narrow_enough_to_force(matching):
        raise RelayError(
            "a forced resend of many callouts needs a state, such as delivered, and a date range with both "
            "ends, because the workforce API counts each closure again"
        )
    if matching.is_empty:
        raise RelayError("give at least one filter")
    return matching


def is_narrow_enough_to_force(matching: Filter) -> bool:
    return matching.callout_ids is not None or bool(matching.state and matching.since and matching.until)


def plan(tx: Tx, verb: Verb, matching: Filter) -> Planned:
    matching, position = selection_for(verb, matching), audit.position(tx)
    return _plan(tx, verb, matching, position, sort(tx, matching.conditions()))


def plan_one(tx: Tx, verb: Verb, callout_id: int, *, for_other_agent: bool = False) -> Planned:
    """Raises `Conflict` if the action does not apply."""
    matching, position = Filter(callout_ids=[callout_id]), audit.position(tx)
    standing = standing_of(tx, callout_id)
    standing = standing._replace(has_agent=standing.has_agent or for_other_agent)
    if obstacle := why_not(verb, standing, matching):
        raise Conflict(obstacle.refusal(callout_id))
    planned = _plan(tx, verb, matching, position, {standing: [callout_id]})
    if for_other_agent and (warning := notes.other_agent(standing.received)):
        if verb is not Verb.FORCE:
            raise Conflict(
                f"only a forced resend can change the agent of callout {callout_id}. {warning[:-1]}"
            )
        # The usual warnings speak of the same request, sent again.
        others = [note for note in planned.plan.notes if note.kind != "risk"]
        planned.plan.notes = [Note(kind="risk", text=warning), *others]
    return planned


def _plan(tx: Tx, verb: Verb, matching: Filter, position: int, found: Sorted) -> Planned:
    forced = _lately_forced(tx, found) if verb.sends else {}
    is_alone = len(matching.callout_ids or ()) == 1 and verb is not Verb.RESEND_LOST
    taken: Sorted = {}
    left: dict[Obstacle, Sorted] = {}
    groups: Counter[str] = Counter()
    for standing, ids in found.items():
        if forced and not is_alone:
            if again := [each for each in ids if each in forced]:
                left.setdefault(Obstacle.LATELY_FORCED, {})[standing] = again
                groups["lately_forced"] += len(again)
            ids = [each for each in ids if each not in forced]
        if ids:
            obstacle = why_not(verb, standing, matching)
            (left.setdefault(obstacle, {}) if obstacle else taken)[standing] = ids
            groups[standing.group] += len(ids)
    ids = ids_of(taken)
    told = [
        *notes.risks(verb, taken),
        *_last_force(tx, forced),
        *notes.frozen(tx, verb, ids),
        *notes.repeats(tx, verb, ids),
        *(note for each in Obstacle if each in left for note in _left_alone(each, left[each])),
        *notes.sent_before_the_hold(tx, verb, taken),
        *notes.still_coming(tx, verb, matching),
        *notes.paused(tx, verb),
    ]
    nothing = f"Nothing to {'send' if verb.sends else 'do'}" if groups else "No callout matches"
    question = f"{_to_do(verb, taken).format(counted(len(ids), 'callout'))}?" if ids else nothing
    return Planned(
        Plan(question=question, groups=groups, notes=told, whose=notes.whose(tx, ids)),
        groups.total(),
        Shown(position, verb, ids),
    )


def _to_do(verb: Verb, taken: Sorted) -> str:
    is_release = verb is Verb.RESEND and all(each.state is State.HELD for each in taken)
    return "Release {}" if is_release else WORDING[verb].to_do


def _lately_forced(tx: Tx, found: Sorted) -> dict[int, AuditEntry]:
    """A forced resend that has failed may be tried again at once."""
    last = audit.last_actions_since(tx, tx.now - LATELY, [Verb.FORCE, Verb.RESEND_LOST, Verb.CANCEL])
    return {
        each: last[each]
        for standing, ids in found.items()
        if standing.received is Received.YES and standing.state in (State.DELIVERED, *QUEUED)
        for each in ids
        if each in last and last[each].action != Verb.CANCEL
    }


def _last_force(tx: Tx, forced: dict[int, AuditEntry]) -> Iterator[Note]:
    if last := max(forced.values(), key=lambda entry: entry.id, default=None):
        text = f"{last.actor} already forced a resend {span(tx.now - last.at)} ago."
        yield Note(kind="left_alone" if len(forced) > 1 else "risk", text=text)


def _left_alone(obstacle: Obstacle, found: Sorted) -> Iterator[Note]:
    if obstacle is Obstacle.NEEDS_FORCE:
        # A forced resend of many callouts names one state, so each state gets its own note.
        for state in sorted({standing.state for standing in found}):
            count = sum(len(ids) for each, ids in found.items() if each.state is state)
            text = obstacle.left_alone(count)
            if state is not State.DELIVERED:
                text += f" The last forced resend is {state}."
            yield Note(
                kind="left_alone", text=text, step=FollowUp(label="Force a resend", state=state, force=True)
            )
        return
    text, step = obstacle.left_alone(sum(map(len, found.values()))), None
    if obstacle is Obstacle.HELD:
        text, step = (
            f"{text} {notes.held_because(found)}",
            FollowUp(label="Release the held ones", state=State.HELD),
        )
    elif obstacle is Obstacle.CANCELLED:
        step = FollowUp(label="Resend the cancelled ones", state=State.CANCELLED)
    yield Note(kind="left_alone", text=text, step=step)
