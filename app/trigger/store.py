"""Reads Cases' timelines, and writes back what a diff changed."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from sqlalchemy import delete, func, select

from app.callouts import arrivals, records, results
from app.callouts.received import RECEIVED, Evidence, made, over_attempts
from app.callouts.records import State
from app.core.cases import Source
from app.core.reasons import Stopped
from app.db import Tx, among
from app.db.schema import callouts, facts, users
from app.settings import Settings
from app.trigger.diff import ClosurePlan, diff
from app.trigger.facts import Fact
from app.trigger.known_closure import KnownClosure
from app.trigger.policy import Policy
from app.trigger.timeline import CalloutRow, Timeline

_FACTS = select(facts.c.case_id, facts.c.number, *(facts.c[name] for name in Fact._fields)).where(
    among(facts.c.case_id, "case_ids")
)
_CALLOUTS = select(
    *(callouts.c[name] for name in CalloutRow._fields if name in callouts.c),
    *callouts.c["case_id", "idempotency_key"],
    RECEIVED.label("received"),
    (over_attempts(func.count(), made.c.outcome.is_(None)) > 0).label("sending"),
    (over_attempts(func.count(), made.c.evidence != Evidence.REPLY.value) > 0).label("has_other_evidence"),
    callouts.c.writeback.is_not(None).label("is_written_back"),
    callouts.c.voided_at.is_not(None).label("voided"),
).where(among(callouts.c.case_id, "case_ids"))
_USERS = select(users.c.id, users.c.type).where(among(users.c.id, "user_ids"))


def load(tx: Tx, case_ids: Collection[str]) -> dict[str, Timeline]:
    timelines = {case_id: Timeline(case_id) for case_id in case_ids}
    numbered: dict[tuple[str, int], Fact] = {}
    for case_id, number, *values in tx.execute(_FACTS, case_ids=timelines).all() if timelines else ():
        timeline = timelines[case_id]
        numbered[case_id, number] = fact = Fact(*values)
        timeline.facts[fact] = number
        timeline.last_number = max(timeline.last_number, number)
    # Every callout has a fact, so a new Case needs no second query.
    known = {case_id for case_id, _ in numbered}
    for row in tx.execute(_CALLOUTS, case_ids=known).mappings().all() if known else ():
        timeline = timelines[row["case_id"]]
        stored = {name: row[name] for name in CalloutRow._fields}
        stored["fact"] = numbered.get((timeline.case_id, row["fact"]))
        timeline.callouts.append(CalloutRow(**stored))
        timeline.idempotency_keys.add(row["idempotency_key"])
        timeline.case_number = timeline.case_number or row["case_number"]
    return timelines


def user_types(tx: Tx, timelines: Iterable[Timeline], policy: Policy) -> dict[str, str | None]:
    """The types of the users that these Cases' facts name, as far as the org has been asked."""
    if policy.agent_user_types is None:
        return {}
    named = {
        user for each in timelines for fact in each.facts for user in (fact.user_id, fact.credited) if user
    }
    return {row.id: row.type for row in tx.execute(_USERS, user_ids=named)} if named else {}


def plans(tx: Tx, timelines: Mapping[str, Timeline], policy: Policy) -> dict[str, list[ClosurePlan]]:
    """What is to become of each Case's closures, by the users that are stored."""
    types = user_types(tx, timelines.values(), policy)
    return {case_id: diff(timeline, policy, types) for case_id, timeline in timelines.items()}


def idempotency_key(settings: Settings, timeline: Timeline, closure: KnownClosure) -> str:
    """For a closure that has no callout yet."""
    closed_at, taken = closure.at.replace(microsecond=0), timeline.idempotency_keys
    return records.idempotency_key(
        settings.salesforce_org_id, timeline.case_id, closed_at, closure.is_dated, taken
    )


def save(
    tx: Tx,
    settings: Settings,
    policy: Policy,
    timelines: Mapping[str, Timeline],
    plans: Mapping[str, list[ClosurePlan]],
) -> None:
    _save_facts(tx, timelines.values())
    created, revised = [], []
    for case_id, timeline in timelines.items():
        for plan in plans[case_id]:
            if plan.after and plan.before is None:
                key = idempotency_key(settings, timeline, plan.closure)
                timeline.idempotency_keys.add(key)
                row = _values(timeline, plan.after) | {"case_id": case_id, "idempotency_key": key}
                needs_receipt = plan.after.closed_at < policy.gap_end and not timeline.was_read
                created.append(row | {"checked_gap": None if needs_receipt else tx.gate.gap_ended_at})
            elif plan.after and plan.before and plan.after != plan.before:
                revised.append((timeline, plan.before, plan.after))
            surplus = [each.id for each in plan.surplus if each.id]
            records.withdraw(tx, surplus, State.CANCELLED, Stopped.SAME_CLOSURE)
    _revise(tx, revised)
    by_receipt = records.create(tx, created, announce=bool(settings.plugins))
    by_receipt += [
        after.id
        for _, before, after in revised
        if after.id and before.state != after.state == State.DELIVERED
    ]
    arrivals.record(tx, by_receipt, Evidence.RECEIPT)


def _save_facts(tx: Tx, timelines: Iterable[Timeline]) -> None:
    rows = []
    for timeline in timelines:
        if timeline.withdrawn:
            own = facts.c.case_id == timeline.case_id, among(facts.c.number, timeline.withdrawn.values())
            tx.execute(delete(facts).where(*own))
        for fact in timeline.new_facts:
            timeline.last_number += 1
            timeline.facts[fact] = timeline.last_number
            rows.append({"case_id": timeline.case_id, "number": timeline.last_number, **fact._asdict()})
    tx.insert(facts, rows)


def _values(timeline: Timeline, callout: CalloutRow) -> dict[str, Any]:
    return {
        "state": callout.state,
        "reason": callout.reason,
        "reason_detail": callout.reason_detail,
        "closed_at": callout.closed_at,
        "case_number": callout.case_number,
        "agent_id": callout.agent_id,
        "agent_source": callout.agent_source,
        "source": Source(callout.source),
        "fact": timeline.facts[callout.fact] if callout.fact else None,
    }


def _revise(tx: Tx, revised: list[tuple[Timeline, CalloutRow, CalloutRow]]) -> None:
    tx.update(callouts, [{"id": after.id, **_values(timeline, after)} for timeline, _, after in revised])
    changed = [(after.id, before, after) for _, before, after in revised if after.id]
    moved = {ref: after for ref, before, after in changed if before.state != after.state}
    released = {ref: after.source for ref, after in moved.items() if after.state == State.PENDING}
    records.enqueue(tx, released)
    # Only an operator gives a callout a new budget.
    results.fail_if_spent(tx, released)
    records.dequeue(tx, [ref for ref, after in moved.items() if after.state != State.PENDING])
