"""The trigger handler. Changes, their facts, callouts and jobs commit together (G1).

change ─▶ facts ─▶ closures of the Case ─▶ diff with its callouts ─▶ create | revise | cancel
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from app.callouts import counters
from app.core.cases import FROM_ORG, PUSHED, CaseChange
from app.core.reasons import Why
from app.db import Database, Tx
from app.db.schema import events
from app.queue import store as queue
from app.queue.lanes import Lane
from app.settings import Settings
from app.trigger import lookups, mass_closes, refusals, store
from app.trigger.decisions import LeftOut, UserTypes, Wait
from app.trigger.diff import ClosurePlan, diff
from app.trigger.event_lines import EventLines, Judged
from app.trigger.events import EventVerdict
from app.trigger.facts import Fact, FactKind
from app.trigger.lookups import Lookup
from app.trigger.policy import Policy
from app.trigger.rules import Overflow, Unclear, judge, other_facts
from app.trigger.timeline import Timeline

# Changes in one transaction. Each makes up to four rows.
BATCH = 500
# What the reply calls a closure that found a free slot, and one that did not.
QUEUED_NOW, WAITING = "queued", "waiting"

FactsByCase = Mapping[str, Iterable[Fact]]


def handle(db: Database, settings: Settings, changes: Sequence[CaseChange]) -> list[str]:
    """Return what became of each change: QUEUED_NOW, WAITING, or a `EventVerdict` other than closure."""
    results: list[str] = []
    for batch in batches(changes):
        with db.write() as tx:
            free = _free_slots(tx)
            for verdict in record(tx, settings, batch):
                if verdict is EventVerdict.CLOSURE:
                    # Under the limit a job starts at once; at it, when a slot frees. None is refused.
                    results.append(QUEUED_NOW if free > 0 else WAITING)
                    free -= 1
                else:
                    results.append(verdict)
    return results


def batches(changes: Sequence[CaseChange]) -> Iterator[Sequence[CaseChange]]:
    """Each batch reads all the facts of its Cases again, so batches grow with a Case that keeps changing."""
    taken: Counter[str | None] = Counter()
    start = 0
    while start < len(changes):
        batch = changes[start : start + max(BATCH, taken[changes[start].case_id])]
        yield batch
        taken.update(change.case_id for change in batch if change.case_id)
        start += len(batch)


def record(
    tx: Tx,
    settings: Settings,
    changes: Sequence[CaseChange],
    answers: FactsByCase | None = None,
    withdrawn: FactsByCase | None = None,
) -> list[EventVerdict]:
    """`answers` is what the org has said of Cases besides their records, and `withdrawn` what it undoes."""
    answers, withdrawn = answers or {}, withdrawn or {}
    policy = Policy.load(tx, settings, org_statuses=any(map(_lacks_is_closed, changes)))
    timelines = store.load(tx, [*answers, *(change.case_id for change in changes if change.case_id)])
    judged = [add_change(timelines.get(change.case_id or ""), change, policy) for change in changes]
    for case_id, facts in answers.items():
        for fact in withdrawn.get(case_id, ()):
            timelines[case_id].withdraw(fact)
        for fact in facts:
            timelines[case_id].add(fact)

    users = store.user_types(tx, timelines.values(), policy)
    plans = {case_id: diff(timeline, policy, users) for case_id, timeline in timelines.items()}
    too_many = mass_closes.hold_planned(tx, [plan for of_case in plans.values() for plan in of_case])
    newly_left_out = [
        plan for case_id in plans for plan in _note_verdicts(timelines[case_id], plans[case_id])
    ]
    log = EventLines(tx.now, policy, timelines, plans, set(newly_left_out))
    verdicts = [log.add(each) for each in judged]
    for case_id, timeline in timelines.items():
        _drop_late_copies(timeline, plans[case_id])

    store.save(tx, settings, policy, timelines, plans)
    mass_closes.hold_stored(tx, too_many)
    tx.insert(events, log.finish())
    _note_intake(tx, changes, verdicts)
    _ask_the_org(tx, policy, judged, plans)
    _count_other_users(tx, newly_left_out, users)
    return verdicts


def add_change(timeline: Timeline | None, change: CaseChange, policy: Policy) -> Judged:
    """Judge a change, and add its facts to its Case's timeline."""
    ruling = judge(change, policy)
    if timeline is None:
        return Judged(change, ruling, is_news=False)
    timeline.case_number = timeline.case_number or change.new.number
    timeline.was_read |= change.source in FROM_ORG
    facts = [*([ruling] if isinstance(ruling, Fact) else []), *other_facts(change, ruling, policy)]
    added = [timeline.add(fact) for fact in facts]
    return Judged(change, ruling, is_news=bool(added and added[0]))


def _free_slots(tx: Tx) -> int:
    """Subtract the jobs that are already queued."""
    free = tx.shared.max_running_jobs - queue.running(tx)
    return free - queue.depth(tx, Lane.LIVE, free) if free > 0 else 0


def _lacks_is_closed(change: CaseChange) -> bool:
    return change.new.is_closed is None or (change.old is not None and change.old.is_closed is None)


def _note_verdicts(timeline: Timeline, plans: list[ClosurePlan]) -> Iterable[ClosurePlan]:
    """Store why each closure is left out, so that a changed setting cannot revive it. Yields new ones."""
    for plan in plans:
        if isinstance(plan.decision, LeftOut):
            why, subject = plan.decision.why, plan.decision.subject
            if timeline.add(Fact(FactKind.LEFT_OUT, plan.closure.at, reason=why, subject=subject)):
                yield plan


def _drop_late_copies(timeline: Timeline, plans: list[ClosurePlan]) -> None:
    """Forget an undated event that joined a known closure. If stored, a late reopen could split it off."""
    for plan in plans:
        for fact in plan.closure.facts[1:]:
            is_timeless = fact.kind == FactKind.MOVED and fact.seen_at is None
            if is_timeless and timeline.facts[fact] is None and fact != plan.agent.fact:
                del timeline.facts[fact]


def _note_intake(tx: Tx, changes: Sequence[CaseChange], verdicts: list[EventVerdict]) -> None:
    pushed = [pair for pair in zip(changes, verdicts, strict=True) if pair[0].source in PUSHED]
    if any(verdict is not EventVerdict.UNREADABLE for _, verdict in pushed):
        refusals.clear(tx)
    elif pushed:
        problem = pushed[-1][0].problem or "it lacks fields that are needed; see the event log"
        refusals.note(tx, f"a change is unreadable: {problem}", len(pushed))


def _ask_the_org(
    tx: Tx, policy: Policy, judged: list[Judged], plans: Mapping[str, list[ClosurePlan]]
) -> None:
    wanted: dict[str, Lookup] = {}
    for case_id, of_case in plans.items():
        for plan in of_case:
            if isinstance(plan.decision, Wait):
                wanted[case_id] = Lookup(case_id, plan.closure.source)
    for change, ruling, _ in judged:
        if isinstance(ruling, Overflow):
            lookups.ask_for_reconcile(tx, change.committed_at or tx.now)
        if isinstance(ruling, Unclear) and policy.connected and change.case_id and change.source in PUSHED:
            wanted[change.case_id] = Lookup(change.case_id, change.source)
    lookups.ask_for(tx, wanted.values())


def _count_other_users(tx: Tx, left_out: list[ClosurePlan], users: UserTypes) -> None:
    agents = [
        plan.agent.id or "" for plan in left_out if plan.decision == LeftOut(Why.NOT_AN_AGENT, plan.agent.id)
    ]
    counters.add(tx, Counter(f"{counters.NOT_AN_AGENT}{users.get(agent)}" for agent in agents))
