"""Gives each difference its Case number, names and reason, for a table or a file."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice

from pydantic import BaseModel
from sqlalchemy import select

from app.core.redaction import storable
from app.core.wording import in_words
from app.db import Database, Row, Tx, among
from app.db.schema import callouts
from app.operations.agents import names_of
from app.operations.compare.kinds import WORDS, DifferenceKind
from app.operations.compare.matching import Mismatch
from app.operations.search import numbers_of
from app.settings import Settings
from app.trigger import store
from app.trigger.decisions import LeftOut, Wait
from app.trigger.diff import ClosurePlan
from app.trigger.policy import Policy

BATCH = 5000


class Difference(BaseModel):
    """New columns go at the end, where they move none that a script reads."""

    difference: DifferenceKind
    callout_id: int | None
    case_id: str | None
    case_number: str | None
    agent_id: str | None  # the callout's; without one, the row's
    their_agent: str | None  # as their file has it
    closed_at: datetime | None
    delivered_at: datetime | None
    reason: str | None
    their_row: int | None  # as a spreadsheet numbers it
    agent_name: str | None
    their_agent_name: str | None


class ForOwners(Difference):
    what_to_do: str


def describe(db: Database, settings: Settings, found: Iterable[Mismatch]) -> Iterator[Difference]:
    remaining = iter(found)
    while batch := list(islice(remaining, BATCH)):
        with db.read() as tx:
            described = _described(tx, settings, batch)
        yield from described


def for_owners(db: Database, settings: Settings, found: Iterable[Mismatch]) -> Iterator[ForOwners]:
    """The differences that the workforce API's owners must fix, in the order of their file."""
    theirs = sorted(
        (each for each in found if WORDS[each.kind].for_owners),
        key=lambda each: each.row.number if each.row else 0,
    )
    for each in describe(db, settings, theirs):
        yield ForOwners(**dict(each), what_to_do=str(WORDS[each.difference].for_owners))


def _described(tx: Tx, settings: Settings, batch: list[Mismatch]) -> list[Difference]:
    columns = callouts.c[
        "id", "case_number", "agent_id", "closed_at", "delivered_at", "reason", "reason_detail"
    ]
    wanted = among(callouts.c.id, [each.callout_id for each in batch if each.callout_id])
    by_id = {row.id: row for row in tx.execute(select(*columns).where(wanted))}
    without_callout = {each.case_id for each in batch if each.case_id and not each.callout_id}
    plans = store.plans(tx, store.load(tx, without_callout), Policy.load(tx, settings))
    numbers = numbers_of(tx, without_callout)
    agents = [_agent_id(each, by_id.get(each.callout_id)) for each in batch]
    names = names_of(tx, set(filter(None, agents)).union(*(each.row.agent.ids for each in batch if each.row)))

    described = []
    for each, agent_id in zip(batch, agents, strict=True):
        callout = by_id.get(each.callout_id)
        if callout:
            number, reason = callout.case_number, in_words(callout.reason, callout.reason_detail)
        else:
            number = storable(each.text, 255) if each.text else numbers.get(each.case_id or "")
            reason = _why_not_sent(plans.get(each.case_id or "", []), agent_id)
        is_delivery = each.kind in (DifferenceKind.LACKING, DifferenceKind.NOT_CHECKED)
        described.append(
            Difference(
                difference=each.kind,
                callout_id=each.callout_id,
                case_id=each.case_id,
                case_number=number,
                agent_id=agent_id,
                their_agent=storable(each.row.agent.text, 255) or None if each.row else None,
                closed_at=callout and callout.closed_at,
                delivered_at=each.at if is_delivery else callout and callout.delivered_at,
                reason=reason,
                their_row=each.row and each.row.number,
                agent_name=names.get(agent_id or ""),
                their_agent_name=names.get(_agent_id(each, None) or ""),
            )
        )
    return described


def _agent_id(found: Mismatch, callout: Row | None) -> str | None:
    return callout.agent_id if callout else min(found.row.agent.ids if found.row else (), default=None)


def _why_not_sent(plans: list[ClosurePlan], agent_id: str | None) -> str | None:
    if not plans:
        return None
    plan = ([each for each in plans if agent_id in (None, each.agent.id)] or plans)[-1]
    if isinstance(plan.decision, LeftOut):
        return in_words(plan.decision.why)
    if isinstance(plan.decision, Wait):
        return "its closure is waiting for a lookup in Salesforce"
    return f"the Case was closed by another agent, {plan.before.agent_id if plan.before else plan.agent.id}"
