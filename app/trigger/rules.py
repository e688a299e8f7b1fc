"""Is this change a closure, when did it happen, and who made it? Pure; docs/trigger-rules.md is the prose."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum

from app.core.cases import PUSHED, Action, AgentSource, CaseChange, CaseRecord, Closure, Source
from app.core.ids import USER, as_id
from app.core.times import EPOCH
from app.settings import Settings

# Times that one save writes may differ by this much.
SAME_SAVE = timedelta(seconds=2)
# A transaction may commit this long after it closed a Case.
LONGEST_SAVE = timedelta(minutes=10)


class Why(StrEnum):
    """Reasons to ignore a change. They are stable, and stand in the event log."""

    OPEN = "open"
    ALREADY_CLOSED = "already_closed"
    NO_STATUS_CHANGE = "no_status_change"
    DELETED = "deleted"
    UNDELETED = "undeleted"
    OTHER_OBJECT = "other_object"
    MERGED = "merged"
    IGNORED_STATUS = "ignored_status"
    IGNORED_AGENT = "ignored_agent"
    TOO_OLD = "too_old"


BY_STATUS = (Why.MERGED, Why.IGNORED_STATUS)


@dataclass(frozen=True, slots=True)
class Ignored:
    why: Why
    closure: Closure | None = None  # the closure that this would otherwise have been


@dataclass(frozen=True, slots=True)
class Unclear:
    """The change does not say enough. With an org, the Case is read; without, this is the last word."""

    missing: str
    closes: bool = False  # it certainly closed the Case, but does not say when


@dataclass(frozen=True, slots=True)
class Overflow:
    """Salesforce has changes that it will not report."""


Ruling = Closure | Ignored | Unclear | Overflow


@dataclass(frozen=True)
class Policy:
    connected: bool = False
    # Lower-case statuses, and whether each is closed. With an org, one that is not listed is unknown.
    statuses: Mapping[str, bool] = field(default_factory=lambda: {"closed": True})
    ignored_statuses: frozenset[str] = frozenset({"merged"})
    agent_field: str | None = None
    ignored_agents: frozenset[str] = frozenset()

    @classmethod
    def of(cls, settings: Settings, org_statuses: Mapping[str, bool]) -> "Policy":
        connected = settings.salesforce_url is not None
        return cls(
            connected,
            org_statuses if connected else {status.casefold(): True for status in settings.closed_statuses},
            frozenset(status.casefold() for status in settings.ignored_statuses),
            settings.agent_field,
            frozenset(settings.ignored_agents),
        )

    def is_closed(self, record: CaseRecord) -> bool | None:
        if record.is_closed is not None or record.status is None:
            return record.is_closed
        return self.statuses.get(record.status.casefold(), None if self.connected else False)


_NEVER_CLOSURES = {
    Action.OTHER_OBJECT: Ignored(Why.OTHER_OBJECT),
    Action.DELETE: Ignored(Why.DELETED),
    Action.UNDELETE: Ignored(Why.UNDELETED),
}


def judge(change: CaseChange, policy: Policy, now: datetime) -> Ruling:
    if ruled_out := _NEVER_CLOSURES.get(change.action):
        return ruled_out
    if change.action is Action.OVERFLOW:
        return Overflow()
    if change.action is Action.GAP:
        return Unclear("a gap event has no Status or IsClosed")
    if change.action is Action.MALFORMED or change.case_id is None:
        return Unclear(change.problem or "Id is missing")
    if change.action is Action.UPDATE and change.old is None and not _names(change, "status", "isclosed"):
        return Ignored(Why.NO_STATUS_CHANGE)

    ruling = _closure(change, change.case_id, policy, now)
    if change.new.merged or (change.new.status or "").casefold() in policy.ignored_statuses:
        if isinstance(ruling, Unclear):
            # No lookup will date it, and an estimate is enough to know it again by.
            ruling = _closure(change, change.case_id, replace(policy, connected=False), now)
        why = Why.MERGED if change.new.merged else Why.IGNORED_STATUS
        return Ignored(why, ruling if isinstance(ruling, Closure) else None)
    return screen_agent(ruling, policy) if isinstance(ruling, Closure) else ruling


def screen_agent(closure: Closure, policy: Policy) -> Closure | Ignored:
    return Ignored(Why.IGNORED_AGENT, closure) if closure.agent_id in policy.ignored_agents else closure


def _closure(change: CaseChange, case_id: str, policy: Policy, now: datetime) -> Ruling:
    case = change.new
    closed, stamped = policy.is_closed(case), _stamps_hold(change)
    # An outbound message shows the Case as it is when sent, which may be after a reopen.
    left_stamps = change.action is Action.SNAPSHOT and stamped and case.stamped_at and case.stamped_by
    if closed is None and not left_stamps:
        return Unclear("IsClosed is missing" if case.status else "IsClosed and Status are missing")
    if not closed and not left_stamps:
        return Ignored(Why.OPEN)
    if change.old and policy.is_closed(change.old):
        return Ignored(Why.ALREADY_CLOSED)

    closed_at = case.closed_date or (case.stamped_at if stamped else None)
    transition = _is_transition(change, policy, closed_at)
    earliest = None
    if closed_at is None:
        if policy.connected and change.source in PUSHED:
            return Unclear("ClosedDate is missing", closes=transition)
        closed_at = (change.committed_at or case.modified_date or now).replace(microsecond=0)
        saved_from = case.modified_date - SAME_SAVE if case.modified_date else closed_at - LONGEST_SAVE
        earliest = saved_from if transition else EPOCH
    elif change.changed and not transition and change.saved_at and change.saved_at > closed_at + SAME_SAVE:
        # Only Status changed, and enrichment added the ClosedDate of an earlier closure.
        return Ignored(Why.ALREADY_CLOSED)

    by_user = transition or earliest is not None or _same_save(change.saved_at, closed_at)
    agent_id, source = _agent(change, policy, closed_at, stamped, by_user)
    return Closure(case_id, closed_at, agent_id, source, case.number, earliest)


def _agent(
    change: CaseChange, policy: Policy, closed_at: datetime, stamped: bool, by_user: bool
) -> tuple[str, AgentSource] | tuple[None, None]:
    case = change.new
    if policy.agent_field:
        chosen = as_id(case.fields.get(policy.agent_field.lower()), USER)
        return (chosen, AgentSource.AGENT_FIELD) if chosen else (None, None)
    if stamped and case.stamped_by and not (by_user and _closer_is_enriched(change, closed_at)):
        return case.stamped_by, AgentSource.STAMP
    if by_user and change.user_id:
        return change.user_id, AgentSource.CHANGE
    if case.modified_by and _modifier_closed_it(change, policy, closed_at):
        return case.modified_by, AgentSource.LAST_MODIFIED
    return None, None


def _closer_is_enriched(change: CaseChange, closed_at: datetime) -> bool:
    """Enrichment reads a field at delivery, so a stamp that the event did not change may be a later one."""
    changed = change.changed or ()
    if change.source is not Source.CHANGE_EVENT or "closed_by__c" in changed:
        return False
    if change.new.stamped_at and "closed_at__c" not in changed:
        return not _same_save(change.new.stamped_at, closed_at)
    return bool(changed)


def _modifier_closed_it(change: CaseChange, policy: Policy, closed_at: datetime) -> bool:
    if change.saved_at is None:
        # A message shows the record as it is when sent. Where the org can be asked, do not guess.
        return not (policy.connected and change.source is Source.OUTBOUND)
    if change.source is Source.CHANGE_EVENT:
        # Enrichment may add the ClosedDate of a closure that came after this change.
        return _same_save(change.saved_at, closed_at)
    return change.saved_at <= closed_at + SAME_SAVE


def _stamps_hold(change: CaseChange) -> bool:
    """Stamps are left over if the Flow was off at a later closure, has yet to run, or the Case is a clone."""
    case = change.new
    if case.stamped_at is None:
        return not (change.old and change.old.stamped_by == case.stamped_by)
    if change.old and change.old.stamped_at == case.stamped_at != case.closed_date:
        return False
    return not any(later and later > case.stamped_at for later in (case.closed_date, case.created_date))


def _is_transition(change: CaseChange, policy: Policy, closed_at: datetime | None) -> bool:
    """Whether this very change closed the Case, so that its user is the closer."""
    if change.old:
        return policy.is_closed(change.old) is False
    if change.action is not Action.UPDATE:
        return change.action is Action.CREATE
    if change.changed is None and closed_at and not _same_save(change.new.modified_date, closed_at):
        # With no list to go by, enriched fields look as if they had changed.
        return False
    return _names(change, "isclosed", "closeddate")


def _names(change: CaseChange, *fields: str) -> bool:
    """Whether a change event changed any of these. Without a list, the non-null fields stand in for it."""
    changed = change.new.fields if change.changed is None else change.changed
    return any(name in changed for name in fields)


def _same_save(saved_at: datetime | None, closed_at: datetime) -> bool:
    return saved_at is None or abs(saved_at - closed_at) <= SAME_SAVE
