"""Asks the org what closures wait for: the filter's verdict, the Case's history, the agent's user type.

It only reads, so a lookup, a backfill, a report and a preview all come to the same decisions. `save` is for
the first two.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from app.core.cases import PUSHED, CaseChange
from app.core.reasons import Need
from app.db import Database, Tx
from app.salesforce.client import history
from app.salesforce.client.cases import Cases
from app.salesforce.sync import users
from app.salesforce.sync.history_facts import add_history
from app.salesforce.sync.users import User
from app.settings import Settings
from app.trigger import handler, store
from app.trigger.decisions import Wait
from app.trigger.diff import ClosurePlan, diff
from app.trigger.facts import Fact, FactKind
from app.trigger.policy import Policy
from app.trigger.timeline import Timeline


@dataclass
class Inquiry:
    policy: Policy
    # Each Case's record, or None where the org does not show it.
    records: Mapping[str, CaseChange | None]
    timelines: dict[str, Timeline]
    # For a backfill: the start and the end of its span, and the closures that it has judged afresh.
    backfill: tuple[datetime, datetime] | None = None
    afresh: set[tuple[str, datetime]] = field(default_factory=set)
    new_users: list[User] = field(default_factory=list)
    plans: dict[str, list[ClosurePlan]] = field(default_factory=dict)
    # What has been asked so far.
    passes: dict[str, bool] = field(default_factory=dict)
    with_history: set[str] = field(default_factory=set)

    def save(self, tx: Tx, settings: Settings, unshown: Sequence[CaseChange] = ()) -> None:
        """Record the answers. Events may have come meanwhile, so the handler decides afresh."""
        users.save(tx, self.new_users)
        answers = {case_id: timeline.new_facts for case_id, timeline in self.timelines.items()}
        withdrawn = {case_id: timeline.withdrawn for case_id, timeline in self.timelines.items()}
        handler.record(tx, settings, [*filter(None, self.records.values()), *unshown], answers, withdrawn)


def inquire(
    db: Database,
    cases: Cases,
    records: Mapping[str, CaseChange | None],
    wants_history: Collection[str] = (),
    backfill: tuple[datetime, datetime] | None = None,
) -> Inquiry:
    """For at most `BATCH` Cases that have just been read. It costs up to three calls."""
    with db.read() as tx:
        policy = replace(Policy.load(tx, cases.org.settings), statuses=cases.layout.statuses)
        inquiry = Inquiry(policy, records, store.load(tx, records), backfill)
    for case_id, record in records.items():
        if record:
            _add_record(inquiry.timelines[case_id], record, policy)
    _read_history(inquiry, cases, wants_history)

    # An answer may lead to another question, as when history names a user that we have not met.
    while waits := _decide(inquiry, db):
        if Need.FILTER in waits:
            # Those that wait for something else now will come to the filter too, so ask for all at once.
            unjudged = [case_id for case_id, record in records.items() if record]
            passing = cases.matching(unjudged, policy.case_filter or "")
            inquiry.passes = {case_id: case_id in passing for case_id in unjudged}
        elif Need.HISTORY in waits:
            _read_history(inquiry, cases, waits[Need.HISTORY])
        else:
            inquiry.new_users += users.fetch(cases.org, waits[Need.USER])
    return inquiry


def _add_record(timeline: Timeline, record: CaseChange, policy: Policy) -> None:
    handler.add_change(timeline, record, policy)
    for note in [fact for fact in timeline.facts if fact.kind == FactKind.NOT_SHOWN]:
        timeline.withdraw(note)
    # Until now the fault could have been our clock's. But the org has just told us its time.
    in_use = {callout.fact for callout in timeline.callouts}
    for fact in [fact for fact in timeline.facts if fact.source in PUSHED and fact not in in_use]:
        if policy.is_in_the_future(fact.at):
            timeline.withdraw(fact)


def _judge_afresh(inquiry: Inquiry, timeline: Timeline, plan: ClosurePlan) -> bool:
    """A backfill takes back what the rules said of each closure in its span. Returns whether it did now."""
    closure, key = plan.closure, (timeline.case_id, plan.closure.at)
    is_in_span = inquiry.backfill and inquiry.backfill[0] <= closure.at < inquiry.backfill[1]
    if not (plan.can_be_backfilled and is_in_span) or key in inquiry.afresh:
        return False
    inquiry.afresh.add(key)
    timeline.backfill(closure, inquiry.policy.filter_digest)
    return True


def _read_history(inquiry: Inquiry, cases: Cases, case_ids: Collection[str]) -> None:
    for case_id, changes in history.by_case(history.of_cases(cases, case_ids)).items():
        record = inquiry.records[case_id]
        add_history(inquiry.timelines[case_id], changes, record.new if record else None, inquiry.policy)
    inquiry.with_history.update(case_ids)


def _decide(inquiry: Inquiry, db: Database) -> dict[Need, set[str]]:
    """Decide every closure with the answers so far. Returns the Cases or users still to ask for."""
    with db.read() as tx:
        stored = store.user_types(tx, inquiry.timelines.values(), inquiry.policy)
    user_types = stored | {user.id: user.type for user in inquiry.new_users}
    waits: dict[Need, set[str]] = defaultdict(set)
    for case_id, timeline in inquiry.timelines.items():
        has_new_notes = True
        while has_new_notes:
            plans = inquiry.plans[case_id] = diff(timeline, inquiry.policy, user_types)
            if [plan for plan in plans if _judge_afresh(inquiry, timeline, plan)]:
                continue
            needs = [(plan, plan.decision.need) for plan in plans if isinstance(plan.decision, Wait)]
            notes = filter(None, (_answer(inquiry, case_id, plan, need) for plan, need in needs))
            has_new_notes = any([timeline.add(note) for note in notes])  # noqa: C419
        for plan, need in needs:
            waits[need].add(str(plan.agent.id) if need is Need.USER else case_id)
    return waits


def _answer(inquiry: Inquiry, case_id: str, plan: ClosurePlan, need: Need) -> Fact | None:
    """The note that ends a closure's wait, if the org has been asked."""
    at = plan.closure.at
    if need in (Need.CASE, Need.FILTER) and inquiry.records[case_id] is None:
        return Fact(FactKind.NOT_SHOWN, at)
    if need is Need.CASE:
        return Fact(FactKind.CASE_READ, at, subject=inquiry.policy.agent_field)
    if need is Need.FILTER and case_id in inquiry.passes:
        kind = FactKind.PASSED if inquiry.passes[case_id] else FactKind.FILTERED
        return Fact(kind, at, subject=inquiry.policy.filter_digest)
    if need is Need.HISTORY and case_id in inquiry.with_history:
        return Fact(FactKind.HISTORY_READ, at)
    return None
