"""Words what the handler did as lines of the event log.

Every pushed change gets a line. What the org says gets one only if it changes something, since reconcile
reads the same Cases again and again.
"""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from app.callouts.received import Received
from app.callouts.records import State
from app.core.cases import PUSHED, CaseChange, Source
from app.core.reasons import EventNote
from app.trigger.decisions import LeftOut, Wait
from app.trigger.diff import ClosurePlan
from app.trigger.events import EventVerdict
from app.trigger.facts import Fact
from app.trigger.policy import Policy
from app.trigger.rules import Ignored, Overflow, Ruling, Unclear
from app.trigger.timeline import Timeline


class Judged(NamedTuple):
    change: CaseChange
    ruling: Ruling
    is_news: bool  # its fact was not known before


class EventLine(NamedTuple):
    verdict: EventVerdict
    reason: str


class EventLines:
    def __init__(
        self,
        now: datetime,
        policy: Policy,
        timelines: Mapping[str, Timeline],
        plans: Mapping[str, list[ClosurePlan]],
        newly_left_out: Collection[ClosurePlan],
    ) -> None:
        self._now, self._policy, self._timelines = now, policy, timelines
        self._rows: list[dict[str, Any]] = []
        self._plans: dict[tuple[str | None, Fact], ClosurePlan] = {}
        # What has changed, until a line has reported it.
        self._unreported: dict[ClosurePlan, tuple[str, EventLine]] = {}
        for case_id, of_case in plans.items():
            for plan in of_case:
                self._plans.update(((case_id, fact), plan) for fact in plan.closure.facts)
                if news := _news(plan, plan in newly_left_out):
                    self._unreported[plan] = case_id, news

    def add(self, judged: Judged) -> EventVerdict:
        change, ruling, is_news = judged
        is_pushed, plan = change.source in PUSHED, None
        can_ask = EventVerdict.LOOKUP if self._policy.connected and is_pushed else EventVerdict.UNREADABLE
        match ruling:
            case Ignored(why):
                line, is_news = (
                    EventLine(EventVerdict.IGNORED, why),
                    is_news and change.source is Source.LOOKUP,
                )
            case Unclear(missing):
                line, is_news = (
                    EventLine(can_ask if change.case_id else EventVerdict.UNREADABLE, missing),
                    True,
                )
            case Overflow():
                line = EventLine(can_ask, EventNote.OVERFLOW)
            case Fact():
                plan = self._plans.get((change.case_id, ruling))
                if plan in self._unreported:
                    line, is_news = self._unreported.pop(plan)[1], True
                else:
                    line = _repeat(plan, ruling)
                    is_news = is_news and line.reason == EventNote.DISPUTED
        if is_pushed or is_news:
            case = {"case_id": change.case_id, "case_number": change.new.number, "status": change.new.status}
            self._append(change.source, case, change.saved_at, plan, line)
        return line.verdict

    def finish(self) -> list[dict[str, Any]]:
        """All the lines, with one for each closure that changed without a change of its own."""
        for plan, (case_id, line) in self._unreported.items():
            source = plan.closure.source
            case = {"case_id": case_id, "case_number": self._timelines[case_id].case_number, "status": None}
            found_by = Source.LOOKUP if self._policy.connected and source in PUSHED else source
            self._append(found_by, case, plan.closure.at, plan, line)
        return self._rows

    def _append(
        self,
        source: Source,
        case: dict[str, Any],
        changed_at: datetime | None,
        plan: ClosurePlan | None,
        line: EventLine,
    ) -> None:
        row = {
            "received_at": self._now,
            "source": source,
            "changed_at": changed_at,
            "closed_at": plan.closure.at.replace(microsecond=0) if plan else None,
            "agent_id": plan.agent.id if plan else None,
        }
        self._rows.append(row | case | line._asdict())


def _news(plan: ClosurePlan, is_newly_left_out: bool) -> EventLine | None:
    before, after = plan.before, plan.after
    state_before = before.state if before else None
    if after is None or after.state == State.CANCELLED:
        is_news = is_newly_left_out or (after is not None and state_before != State.CANCELLED)
        if is_news and isinstance(plan.decision, LeftOut):
            return EventLine(EventVerdict.IGNORED, plan.decision.why)
        return None
    if after.state == State.HELD and state_before != State.HELD:
        return EventLine(EventVerdict.HELD, EventNote.IN_DOUBT if after.agent_id else EventNote.NO_AGENT)
    if after.state == State.DELIVERED != state_before:
        return EventLine(EventVerdict.DUPLICATE, EventNote.BY_RECEIPT)
    if after.state != state_before:
        return EventLine(
            EventVerdict.CLOSURE, EventNote.RELEASED if state_before == State.HELD else EventNote.NEW
        )
    if before and after.agent_id and after.agent_id != before.agent_id:
        return EventLine(EventVerdict.DUPLICATE, EventNote.CORRECTED)
    return None


def _repeat(plan: ClosurePlan | None, fact: Fact) -> EventLine:
    """The line for a change that changed no callout."""
    callout = plan.after if plan else None
    if plan and (callout is None or callout.state == State.CANCELLED):
        if isinstance(plan.decision, LeftOut):
            return EventLine(EventVerdict.IGNORED, plan.decision.why)
        if isinstance(plan.decision, Wait):
            return EventLine(EventVerdict.LOOKUP, plan.decision.need)
    if plan and callout and callout.received != Received.NO and plan.agent.fact == fact:
        is_disputed = plan.agent.id not in (None, callout.agent_id)
        return EventLine(EventVerdict.DUPLICATE, EventNote.DISPUTED if is_disputed else EventNote.KNOWN)
    return EventLine(EventVerdict.DUPLICATE, EventNote.KNOWN)
