"""Applies caserelay's side of a comparison: resends what the export lacks, and marks what has arrived."""

from app.callouts.views import Filter
from app.core.errors import Conflict, RelayError
from app.core.words import counted
from app.db import Database, Tx, audit
from app.db.shown import Shown
from app.operations import actions, plans
from app.operations.actions import Action
from app.operations.compare.kinds import DifferenceKind
from app.operations.compare.run import Comparison
from app.operations.compare.summary import cut_short
from app.operations.notes import Note
from app.operations.plans import Plan, Planned
from app.operations.verbs import Verb
from app.settings import Settings

_SUMMARY = "fix_comparison"
_VERBS = {DifferenceKind.LACKING: Verb.RESEND_LOST, DifferenceKind.ARRIVED: Verb.MARK_DELIVERED}
_TO_DO = {DifferenceKind.LACKING: "send {} again", DifferenceKind.ARRIVED: "mark {} as delivered"}


def plan(tx: Tx, result: Comparison) -> Planned:
    if result.is_implausible:
        raise Conflict("nothing was changed, because this is probably the wrong file or the wrong dates")
    position, ids, to_do, notes, groups = audit.position(tx), list[int](), [], list[Note](), {}
    if doubt := cut_short(result):
        notes.append(Note(kind="risk", text=doubt))
    for kind, matching in _selections(result).items():
        planned = plans.plan(tx, _VERBS[kind], matching)
        ids += planned.shown.ids
        notes += planned.plan.notes
        groups[kind.value] = planned.matched
        if planned.shown.ids:
            to_do.append(_TO_DO[kind].format(counted(len(planned.shown.ids), "closure")))
    question = f"{', and '.join(to_do).capitalize()}?" if ids else "There is nothing for caserelay to fix"
    shown = Shown(position, _SUMMARY, sorted(ids))
    return Planned(Plan(question=question, groups=groups, notes=notes), sum(groups.values()), shown)


def apply(db: Database, settings: Settings, result: Comparison, shown: Shown, actor: str, reason: str) -> str:
    """Changes only the callouts that `plan` showed, and that still differ. Returns what was done."""
    if shown.summary != _SUMMARY:
        raise RelayError("shown: it is not from the plan of a comparison")
    outcomes = []
    for kind, matching in _selections(result).items():
        verb, ids = _VERBS[kind], sorted(set(shown.ids).intersection(matching.callout_ids or ()))
        if ids:
            action = Action(verb, actor, settings, reason or "found by a comparison", result.dates)
            outcomes.append(
                actions.outcome(verb, actions.apply(db, matching, action, Shown(shown.position, verb, ids)))
            )
    return " ".join(outcomes) or "Nothing was changed, because these differences have been fixed already."


def _selections(result: Comparison) -> dict[DifferenceKind, Filter]:
    ids = {kind: [each.callout_id for each in result.of_kind(kind) if each.callout_id] for kind in _VERBS}
    # Without validation, since a month may have more callouts than a request to the API may name.
    return {kind: Filter.model_construct(callout_ids=some) for kind, some in ids.items() if some}
