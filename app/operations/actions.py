"""Applies what operators do. `plans` decides which callouts an action takes, and `changes` writes to them.

Each change commits together with its audit line. An action that is given `shown` applies only to what the
operator saw; `app.db.shown` explains.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import select, update

from app.callouts import changes, records
from app.callouts.changes import TARGETS
from app.callouts.records import State
from app.callouts.views import Filter, summary
from app.core.cases import AgentSource
from app.core.errors import Conflict, RelayError
from app.core.times import iso
from app.core.words import counted
from app.db import Database, Row, Tx, among, audit
from app.db.audit import AuditEntry
from app.db.schema import callouts
from app.db.shown import DESCRIPTION, Shown
from app.operations import plans
from app.operations.plans import WORDING, Note, Plan, Planned, Verb
from app.operations.standings import sort, standing_of

BATCH = 400

# Never delivered, and not cancelled.
UNSENT = (callouts.c.state.not_in([State.DELIVERED, State.CANCELLED]), callouts.c.forced == 0)
_UNMENDED_KEYS = (records.KEY_REFUSED, records.KEY_NOT_FOUND)


@dataclass(frozen=True)
class Action:
    verb: Verb
    actor: str
    reason: str = ""

    def require_reason(self) -> None:
        if self.verb is Verb.VOID and not self.reason.strip():
            raise RelayError("a void needs a reason, for the audit log")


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


def apply_to_one(
    tx: Tx, callout_id: int, action: Action, *, agent_id: str | None = None, shown: Shown | None = None
) -> list[Note]:
    """`agent_id` comes from `chosen_agent`. Returns what was risked, and what the callout waits for."""
    action.require_reason()
    standing = standing_of(tx, callout_id)
    callout = tx.execute(TARGETS.where(callouts.c.id == callout_id)).one()
    is_other_agent = agent_id not in (None, callout.agent_id)
    if shown:
        # An earlier resend that named someone else is not this one.
        name = "change_agent" if is_other_agent else action.verb
        shown.check(tx, name, audit.of_callout(tx, callout_id), summary(callout.state, callout.agent_id))
    with_agent = standing._replace(has_agent=standing.has_agent or is_other_agent)
    if obstacle := plans.why_not(action.verb, with_agent, standing.state, in_bulk=False):
        raise Conflict(f"callout {callout_id} {obstacle}")
    if is_other_agent and action.verb is not Verb.FORCE and (warning := plans.second_count(standing)):
        raise Conflict(f"only a forced resend changes the agent of callout {callout_id}. {warning[:-1]}")

    if is_other_agent:
        records.set_all(tx, [callout_id], agent_id=agent_id, agent_source=AgentSource.OPERATOR)
        records.mirror_again(tx, [callout_id])
        change = f"from {callout.agent_id or 'none'} to {agent_id}"
        audit.record(tx, action.actor, "change_agent", change, callout_id)
    if action.verb is Verb.FORCE:
        changes.force(tx, [callout])
    else:
        _change(tx, [callout], action)
    stays = action.verb is Verb.CANCEL and callout.forced
    detail = "only the forced resend; it stays delivered" if stays else f"it was {callout.state}"
    audit.record(tx, action.actor, action.verb, detail, callout_id, reason=action.reason)
    return [
        *plans.risks(action.verb, {standing: [callout_id]}),
        *plans.frozen(tx, action.verb, [callout_id]),
        *plans.paused(tx, action.verb),
    ]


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
        taken = [standing for standing in found if not plans.why_not(action.verb, standing, matching.state)]
        return [each for standing in taken for each in found[standing]]

    return _in_batches(db, action, f"with {matching.describe()}", shown, still_taken)


def outcome(verb: Verb, result: Changed) -> str:
    """What an action that was given `shown` has done, in sentences."""
    done = result.changed + (result.already_done or 0)
    first = f"{WORDING[verb].done} {counted(done, 'callout')}." if done else "Nothing was done."
    return " ".join([first, *(note.text for note in result.notes or ())])


def cancel_unsent(db: Database, conditions: Sequence[Any], action: Action, detail: str) -> int:
    """Also those with a request out: a success still delivers them, and a failure is not retried."""
    with db.read() as tx:
        shown = Shown(audit.position(tx), ids=_ids(tx, *conditions, *UNSENT))
    return _in_batches(
        db, action, detail, shown, lambda tx, ids: _ids(tx, among(callouts.c.id, ids), *UNSENT)
    ).changed


def keys_to_dismiss(tx: Tx) -> Shown:
    position = audit.position(tx)
    return Shown(position, ids=sorted({key for unmended in _UNMENDED_KEYS for key in _ids(tx, *unmended)}))


def dismiss_keys(tx: Tx, actor: str, *, shown: Shown | None = None, reason: str = "") -> int:
    """End the problem of keys that were refused or not found. They stay until their callouts are pruned."""
    dismiss = update(callouts).values(key_dismissed=True)
    if shown:
        shown.check(tx, "dismiss_keys", audit.since(tx, shown.position, ["dismiss_keys"]))
        dismiss = dismiss.where(among(callouts.c.id, shown.ids))
    count = sum(tx.execute(dismiss.where(*unmended)).rowcount for unmended in _UNMENDED_KEYS)
    audit.record(tx, actor, "dismiss_keys", f"{count} callouts", reason=reason)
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


def _change(tx: Tx, rows: Sequence[Row], action: Action) -> None:
    match action.verb:
        case Verb.RESEND | Verb.FORCE:
            # An undelivered one keeps its Idempotency-Key, since the API may have counted it.
            changes.resend(tx, [row for row in rows if row.state != State.DELIVERED])
            changes.force(tx, [row for row in rows if row.state == State.DELIVERED], after_live=True)
        case Verb.CANCEL:
            changes.cancel(tx, rows, action.actor)
        case Verb.VOID | Verb.UNDO_VOID:
            voided_at = tx.now if action.verb is Verb.VOID else None
            records.set_all(tx, [row.id for row in rows], voided_at=voided_at)
        case Verb.RETRY_WRITEBACK:
            changes.offer_keys(tx, rows)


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
                _change(tx, tx.execute(TARGETS.where(among(callouts.c.id, ids))).all(), action)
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
        which, first = f"For {len(repeated):,} of them this" if changed else "This", repeated[0]
        texts.append(f"{which} was already done by {first.actor} at {iso(first.at)}, and was not repeated.")
    if others:
        texts.append(f"Left alone: {others:,} that had changed since the count.")
    return [Note(kind="left_alone", text=text) for text in texts]
