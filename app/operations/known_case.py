"""What is known of one Case, and what the rules make of it. `app.operations.explain` puts that in words."""

from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Self

from pydantic import BaseModel
from sqlalchemy import select

from app.core.cases import CaseChange
from app.db import Tx, among
from app.db.schema import users
from app.settings import Settings
from app.trigger import handler, mass_closes, store
from app.trigger.diff import ClosurePlan
from app.trigger.policy import Policy
from app.trigger.timeline import Timeline


class Person(BaseModel):
    id: str
    name: str | None = None
    type: str | None = None

    def __str__(self) -> str:
        known = ", ".join(filter(None, (self.id, self.type)))
        return f"{self.name} ({known})" if self.name else known


@dataclass
class KnownCase:
    policy: Policy
    timeline: Timeline
    plans: list[ClosurePlan]
    # The plans that a backfill of all its closures would come to.
    backfilled: list[ClosurePlan]
    people: dict[str, Person]
    zone: tzinfo

    @classmethod
    def stored(cls, tx: Tx, settings: Settings, case_id: str, record: CaseChange | None = None) -> Self:
        """From the stored facts, and from the Case's record if that has been read. The org is not asked."""
        policy = Policy.load(tx, settings)
        timeline = store.load(tx, [case_id])[case_id]
        if record:
            handler.add_change(timeline, record, policy)
        plans = store.plans(tx, {case_id: timeline}, policy)[case_id]
        mass_closes.hold_planned(tx, plans)

        afresh = replace(timeline, facts=dict(timeline.facts), withdrawn={})
        for plan in plans:
            if plan.can_be_backfilled:
                afresh.backfill(plan.closure, policy.filter_digest)
        backfilled = store.plans(tx, {case_id: afresh}, policy)[case_id]
        people = stored_people(tx, user_ids(plans))
        return cls(policy, timeline, plans, backfilled, people, settings.timezone)

    def person(self, user_id: str | None) -> Person | None:
        return self.people.get(user_id, Person(id=user_id)) if user_id else None


def stored_people(tx: Tx, ids: set[str]) -> dict[str, Person]:
    named = select(users.c.id, users.c.name, users.c.type).where(among(users.c.id, ids))
    return {row["id"]: Person.model_validate(row) for row in tx.execute(named).mappings()}


def user_ids(plans: list[ClosurePlan]) -> set[str]:
    return {user for plan in plans for user in (closer_id(plan), agent_id(plan), plan.agent.id) if user}


def closer_id(plan: ClosurePlan) -> str | None:
    return plan.closure.closer.user_id if plan.closure.closer else None


def agent_id(plan: ClosurePlan) -> str | None:
    return plan.before.agent_id if plan.before else plan.agent.id
