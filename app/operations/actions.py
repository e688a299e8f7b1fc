"""Applies what operators do. `plans` decides which callouts an action takes, and `changes` writes to them.

Each change commits together with its audit line. An action that is given `shown` applies only to what the
operator saw; `app.db.shown` explains.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import select, update

from app.callouts import arrivals, changes, records, waiting_keys
from app.callouts.changes import TARGETS
from app.callouts.received import Evidence, Received
from app.callouts.records import State
from app.callouts.views import Filter, summary
from app.core.errors import NotFound, RelayError
from app.core.times import iso
from app.core.words import counted
from app.db import Database, Row, Tx, among, audit, schema
from app.db.audit import AuditEntry
from app.db.schema import callouts
from app.db.shown import DESCRIPTION, Shown
from app.operations import plans
from app.operations.notes import Note
from app.operations.plans import Plan, Planned
from app.operations.standings import sort
from app.operations.verbs import WORDING, Verb, why_not
from app.settings import Settings
from app.trigger.apply_rules import reconsider, with_repeats

BATCH = 400

# Neither delivered, nor cancelled, nor waiting for a forced resend.
UNSENT = (callouts.c.state.not_in([State.DELIVERED, State.CANCELLED]), callouts.c.forced == 0)
_UNFIXED_KEYS = ~schema.waiting_keys.c.dismissed & (waiting_keys.FAILED | waiting_keys.NOT_FOUND)


@dataclass(frozen=True)
class Action:
    verb: Verb
    actor: str
    settings: Settings  # A cancel or a void has the rules applied to its Case again.
    reason: str = ""
    # For a comparison's fixes: the dates of the export that shows what the API has.
    dates: tuple[datetime, datetime] | None = None

    def require_reason(self) -> None:
        if self.verb.needs_reason and not self.reason.strip():
            raise RelayError("this changes the totals, so it needs a reason for the audit log")


class Changed(BaseModel):
    matched: int = Field(description="Callouts that match the filter; with `shown`, those that were counted")
    changed: int
    can_change: int | None = Field(None, description="In a dry run: how many the action would change")
    shown: str | None = Field(None, description=f"In a dry run. {DESCRIPTION}")
    plan: Plan | None = Field(None, description="In a dry run")
    already_done: int | None = Field(None, description="With `shown`: changed by an earlier, equal request")
    notes: list[Note] | None = Field(
        None, description="What was risked or left alone, and what is on its way"
    )


def plan_for_one(tx: Tx, callout_id: int, verb: Verb, agent_id: str | None = None) -> Planned:
    """`agent_id` comes from `chosen_agent`."""
    is_other_agent = agent_id not in (None, _target(tx, callout_id).agent_id)
    return plans.plan_one(tx, verb, callout_id, for_other_agent=is_other_agent)


def apply_to_one(
    tx: Tx, callout_id: int, action: Action, *, agent_id: str | None = None, shown: Shown | None = None
) -> list[Note]:
    """Returns the notes of its plan."""
    action.require_reason()
    callout = _target(tx, callout_id)
    new_agent = agent_id if agent_id != callout.agent_id else None
    if shown:
        # An earlier resend that named someone else is not this one.
        name = "change_agent" if new_agent else action.verb
        shown.check(tx, name, audit.of_callout(tx, callout_id), summary(callout.state, callout.agent_id))
    notes = plan_for_one(tx, callout_id, action.verb, agent_id).plan.notes
    if new_agent:
        changes.change_agent(tx, callout, new_agent)
        change = f"from {callout.agent_id or 'none'} to {new_agent}"
        audit.record(tx, action.actor, "change_agent", change, callout_id)
    _change(tx, [callout], action, is_alone=True)
    stays = action.verb is Verb.CANCEL and callout.received == Received.YES
    detail = "only the forced resend; it stays delivered" if stays else f"it was {callout.state}"
    audit.record(tx, action.actor, action.verb, detail, callout_id, reason=action.reason)
    return notes


def carry_out(db: Database, matching: Filter, action: Action, planned: Planned, dry_run: bool) -> Changed:
    """For someone who plans and applies in one request. The result has the plan's notes too."""
    matched, shown, plan = planned.matched, planned.shown, planned.plan
    if dry_run:
        return Changed(matched=matched, changed=0, can_change=len(shown.ids), shown=str(shown), plan=plan)
    result = apply(db, matching, action, shown)
    return Changed(matched=matched, changed=result.changed, notes=plan.notes + (result.notes or []) or None)


def apply(db: Database, matching: Filter, action: Action, shown: Shown) -> Changed:
    """`shown` comes from `plans.plan`."""
    action.require_reason()
    if shown.summary != action.verb:
        raise RelayError("shown: it is not from a dry run of this action")
    matching = plans.selection_for(action.verb, matching)
    allowed = set(shown.ids if matching.callout_ids is None else matching.callout_ids)

    def still_taken(tx: Tx, ids: list[int]) -> list[int]:
        batch = matching.model_copy(update={"callout_ids": [each for each in ids if each in allowed]})
        found = sort(tx, batch.conditions())
        taken = [standing for standing in found if not why_not(action.verb, standing, matching)]
        return [each for standing in taken for each in found[standing]]

    return _in_batches(db, action, f"(selected by {matching.describe()})", shown, still_taken)


def outcome(verb: Verb, result: Changed) -> str:
    """What an action that was given `shown` has done, in sentences."""
    texts = [note.text for note in result.notes or ()]
    if result.changed:
        texts.insert(0, f"{WORDING[verb].done.format(counted(result.changed, 'callout'))}.")
        if verb is Verb.VOID:
            texts.append("Now send the workforce API's owners the list of corrections.")
    elif not result.already_done:
        texts.insert(0, "Nothing was done.")
    return " ".join(texts)


def cancel_unsent(db: Database, conditions: Sequence[Any], action: Action, detail: str) -> int:
    """Also those with a request out: a success still delivers them, and a failure is not retried."""
    with db.read() as tx:
        shown = Shown(audit.position(tx), ids=_ids(tx, *conditions, *UNSENT))
    return _in_batches(
        db, action, detail, shown, lambda tx, ids: _ids(tx, among(callouts.c.id, ids), *UNSENT)
    ).changed


def keys_to_dismiss(tx: Tx) -> Shown:
    position = audit.position(tx)
    unfixed = select(schema.waiting_keys.c.callout_id).where(_UNFIXED_KEYS)
    return Shown(position, ids=sorted(tx.execute(unfixed).scalars()))


def dismiss_keys(tx: Tx, actor: str, *, shown: Shown | None = None, reason: str = "") -> int:
    """End the problem of keys that were refused or not found. They are tried until their Cases are pruned."""
    dismiss = update(schema.waiting_keys).where(_UNFIXED_KEYS).values(dismissed=True)
    if shown:
        shown.check(tx, "dismiss_keys", audit.since(tx, shown.position, ["dismiss_keys"]))
        dismiss = dismiss.where(among(schema.waiting_keys.c.callout_id, shown.ids))
    count: int = tx.execute(dismiss).rowcount
    audit.record(tx, actor, "dismiss_keys", counted(count, "callout"), reason=reason)
    return count


def set_paused(tx: Tx, paused: bool, actor: str, *, shown: Shown | None = None, reason: str = "") -> None:
    """A pause stops callouts and hooks from being claimed. Intake and all other jobs go on."""
    action = "pause" if paused else "resume"
    if shown:
        shown.check(tx, action, audit.since(tx, shown.position, ["pause", "resume", "restore"]))
    if tx.gate.paused and not paused:
        tx.set_gate(resumed_at=tx.now)
    tx.set_gate(paused=paused)
    tx.made_work = True
    audit.record(tx, actor, action, reason=reason)


def _target(tx: Tx, callout_id: int) -> Row:
    found = tx.execute(TARGETS.where(callouts.c.id == callout_id)).first()
    if found is None:
        raise NotFound(f"there is no callout {callout_id}")
    return found


def _change(tx: Tx, rows: Sequence[Row], action: Action, is_alone: bool) -> None:
    ids = [row.id for row in rows]
    match action.verb:
        case Verb.RESEND | Verb.FORCE:
            changes.resend(tx, rows, forced_wait=not is_alone)
        case Verb.CANCEL:
            changes.cancel(tx, rows, action.actor)
        case Verb.MARK_DELIVERED:
            arrivals.record(tx, ids, Evidence.OPERATOR, action.dates)
        case Verb.RESEND_LOST:
            assert action.dates
            lost = arrivals.record_lost(tx, ids, before=action.dates[1])
            changes.resend(tx, tx.execute(TARGETS.where(among(callouts.c.id, lost))).all(), forced_wait=True)
        case Verb.VOID:
            changes.void(tx, rows)
        case Verb.UNDO_VOID:
            records.set_all(tx, ids, voided_at=None)
        case Verb.RETRY_WRITEBACK:
            waiting_keys.retry_now(tx, ids)
    if action.verb in (Verb.CANCEL, Verb.VOID):
        reconsider(action.settings, tx, with_repeats(tx, ids))


def _ids(tx: Tx, *conditions: Any) -> list[int]:
    return sorted(tx.execute(select(callouts.c.id).where(*conditions)).scalars())


def _in_batches(
    db: Database, action: Action, detail: str, shown: Shown, still_taken: Callable[[Tx, list[int]], list[int]]
) -> Changed:
    """Take the gate for one batch at a time. Skip the callouts that have changed since they were shown."""
    position, changed = shown.position, 0
    acted_on: dict[int, AuditEntry] = {}
    repeated: list[AuditEntry] = []
    for start in range(0, len(shown.ids), BATCH):
        batch = shown.ids[start : start + BATCH]
        with db.write() as tx:
            acted_on |= audit.last_actions(tx, position)
            if ids := sorted(still_taken(tx, [each for each in batch if each not in acted_on])):
                rows = tx.execute(TARGETS.where(among(callouts.c.id, ids))).all()
                _change(tx, rows, action, is_alone=len(shown.ids) == 1)
                about = f"{counted(len(ids), 'callout')} {detail}"
                audit.record(tx, action.actor, action.verb, about, batch=ids, reason=action.reason)
            position = audit.position(tx)
        changed += len(ids)
        repeated += [
            acted_on[each] for each in batch if each in acted_on and acted_on[each].action == action.verb
        ]
    notes = _not_repeated(repeated, changed, others=len(shown.ids) - changed - len(repeated))
    return Changed(matched=len(shown.ids), changed=changed, already_done=len(repeated), notes=notes or None)


def _not_repeated(repeated: list[AuditEntry], changed: int, others: int) -> list[Note]:
    texts = []
    if repeated:
        first, which = repeated[0], counted(len(repeated), "more callout" if changed else "callout")
        texts.append(
            f"For {which}, this was already done by {first.actor} at {iso(first.at)}, and was not repeated."
        )
    if others:
        verb = "was" if others == 1 else "were"
        texts.append(
            f"{counted(others, 'callout')} had changed since the plan was shown, and {verb} not included."
        )
    return [Note(kind="left_alone", text=text) for text in texts]
