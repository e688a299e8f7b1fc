"""What does this change say of its Case? Pure; docs/trigger-rules.md is the prose."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from app.core.cases import AgentSource, CaseChange, CaseRecord, ChangeType, Source
from app.core.ids import USER, as_id
from app.core.org_names import OrgNames
from app.core.reasons import Why
from app.intake.records import BadField, time_field
from app.trigger.facts import LONGEST_SAVE, SAME_SAVE, Fact, FactKind
from app.trigger.policy import Policy

_UNPREFIXED = OrgNames("")
NO_DATE = "ClosedDate is missing, so this could be an edit of a closed Case; add ClosedDate to the message"


@dataclass(frozen=True, slots=True)
class Ignored:
    why: Why


@dataclass(frozen=True, slots=True)
class Unclear:
    """The change does not say enough. With an org, the Case is read; without, this is the last word."""

    missing: str


@dataclass(frozen=True, slots=True)
class Overflow:
    """Salesforce has changes that it will not report."""


# A `Fact` here tells of a closure.
Ruling = Fact | Ignored | Unclear | Overflow


class Stamps(NamedTuple):
    at: datetime
    by: str | None
    names: OrgNames


_NEVER_CLOSURES = {
    ChangeType.OTHER_OBJECT: Ignored(Why.OTHER_OBJECT),
    ChangeType.DELETE: Ignored(Why.DELETED),
    ChangeType.UNDELETE: Ignored(Why.UNDELETED),
}


def judge(change: CaseChange, policy: Policy) -> Ruling:
    if ruled_out := _NEVER_CLOSURES.get(change.action):
        return ruled_out
    if change.action is ChangeType.OVERFLOW:
        return Overflow()
    if change.action is ChangeType.GAP:
        return Unclear("a gap event has no Status or IsClosed")
    if change.action is ChangeType.MALFORMED or change.case_id is None:
        return Unclear(change.problem or "Id is missing")
    if change.action is ChangeType.UPDATE and change.old is None and not _changes_status(change):
        return Ignored(Why.NO_STATUS_CHANGE)
    try:
        stamps = valid_stamps(change, policy)
    except BadField as error:
        return Unclear(str(error))
    return _closure(change, stamps, policy)


def other_facts(change: CaseChange, ruling: Ruling, policy: Policy) -> Iterator[Fact]:
    """What a change says besides a closure."""
    case, old = change.new, change.old
    was_read = isinstance(ruling, Fact) or ruling in (Ignored(Why.OPEN), Ignored(Why.ALREADY_CLOSED))
    if not was_read:
        return
    if policy.is_closed(case) is False:
        saved_at = change.saved_at or policy.now
        yield Fact(FactKind.OPEN, policy.now if policy.is_in_the_future(saved_at) else saved_at)
    elif (
        old and policy.is_closed(old) and old.closed_date and case.closed_date not in (None, old.closed_date)
    ):
        yield Fact(FactKind.CLOSED_TO_CLOSED, case.closed_date or policy.now)

    with suppress(BadField):
        receipt = time_field(case.fields, policy.names.receipt)
        if receipt is None:
            is_old = case.created_date is not None and case.created_date < policy.sending_began
            if is_old and policy.key_field.lower() in case.fields:
                yield Fact(FactKind.KEY, case.created_date or policy.first_start)
        # A clone has the receipt of the Case that it was copied from.
        elif receipt >= (case.created_date or receipt) and not policy.is_in_the_future(receipt):
            yield Fact(FactKind.RECEIPT, receipt)


def _closure(change: CaseChange, stamps: Stamps | None, policy: Policy) -> Ruling:
    case = change.new
    closed = policy.is_closed(case)
    # An outbound message shows the Case as it is when sent, which may be after a reopen.
    left_stamps = change.action is ChangeType.SNAPSHOT and stamps and stamps.by
    if closed is None and not left_stamps:
        return Unclear("IsClosed is missing" if case.status else "IsClosed and Status are missing")
    if not closed and not left_stamps:
        return Ignored(Why.OPEN)
    if change.old and policy.is_closed(change.old):
        return Ignored(Why.ALREADY_CLOSED)

    closed_at = case.closed_date or (stamps.at if stamps else None)
    is_move = _is_move(change, policy, closed_at)
    if closed_at is None:
        if not (is_move or _changes_to_the_only_closed_status(change, policy)):
            return Unclear(NO_DATE)
        fact, is_move = _undated(change, policy.now), True
    elif change.changed and not is_move and change.saved_at and change.saved_at > closed_at + SAME_SAVE:
        # Only Status changed, and enrichment added the ClosedDate of an earlier closure.
        return Ignored(Why.ALREADY_CLOSED)
    else:
        in_same_save = change.saved_at and _same_save(change.saved_at, closed_at)
        fact = Fact(FactKind.CLOSED, closed_at, seen_at=closed_at if in_same_save else change.saved_at)

    user_id, basis = _closer(change, policy, fact, stamps, is_move)
    return Fact(
        fact.kind,
        fact.at,
        # A backfill asks only for the closures in its span, and says so with a note on each.
        Source.RECONCILE if change.source is Source.BACKFILL else change.source,
        fact.earliest,
        user_id,
        basis,
        credited=as_id(case.fields.get(policy.agent_field.lower()), USER) if policy.agent_field else None,
        closes=basis is AgentSource.STAMP
        or not closed_at
        or (is_move and not _may_be_between_closed(change)),
        status=case.status.casefold() if closed and case.status else None,
        merged=case.merged if closed else None,
        seen_at=fact.seen_at,
        subject=policy.agent_field,
    )


def _changes_to_the_only_closed_status(change: CaseChange, policy: Policy) -> bool:
    """The Case must then have been open before."""
    return "status" in (change.changed or ()) and sum(policy.statuses.values()) == 1


def _undated(change: CaseChange, now: datetime) -> Fact:
    # The time of arrival keeps its fraction of a second, since it is all that orders events without a time.
    at = change.committed_at or change.new.modified_date or now
    seen_at = at if change.saved_at else None
    modified = change.new.modified_date
    earliest = modified - SAME_SAVE if modified else at - LONGEST_SAVE
    return Fact(FactKind.MOVED, at, earliest=earliest, seen_at=seen_at)


def _closer(
    change: CaseChange, policy: Policy, fact: Fact, stamps: Stamps | None, is_move: bool
) -> tuple[str, AgentSource] | tuple[None, None]:
    case, is_dated = change.new, fact.kind is FactKind.CLOSED
    saver_closed_it = is_move or _same_save(change.saved_at, fact.at)
    if stamps and stamps.by and not (saver_closed_it and _stamp_may_be_later(change, stamps, fact.at)):
        return stamps.by, AgentSource.STAMP
    if saver_closed_it and change.user_id:
        return change.user_id, AgentSource.CHANGE
    if case.modified_by and _modifier_closed_it(change, policy, fact.at):
        return case.modified_by, AgentSource.LAST_MODIFIED
    if is_dated and case.created_by and case.created_date and _same_save(case.created_date, fact.at):
        return case.created_by, AgentSource.CREATED_BY
    return None, None


def _stamp_may_be_later(change: CaseChange, stamps: Stamps, closed_at: datetime) -> bool:
    """Enrichment reads a field at delivery, so a stamp that the event did not change may be a later one."""
    changed = change.changed or ()
    if change.source is not Source.CHANGE_EVENT or stamps.names.closed_by.lower() in changed:
        return False
    return stamps.names.closed_at.lower() in changed or not _same_save(stamps.at, closed_at)


def _modifier_closed_it(change: CaseChange, policy: Policy, closed_at: datetime) -> bool:
    if change.saved_at is None:
        # A message shows the record as it is when sent. Where the org can be asked, do not guess.
        return not (policy.connected and change.source is Source.OUTBOUND)
    if change.source is Source.CHANGE_EVENT:
        # Enrichment may add the ClosedDate of a closure that came after this change.
        return _same_save(change.saved_at, closed_at)
    return change.saved_at <= closed_at + SAME_SAVE


def valid_stamps(change: CaseChange, policy: Policy) -> Stamps | None:
    """Stamps are left over if the Flow was off at a later closure, has yet to run, or the Case is a clone."""
    case = change.new
    stamps = _stamps(case, policy)
    if stamps is None:
        return None
    before = _stamps(change.old, policy) if change.old else None
    if before and before.at == stamps.at != case.closed_date:
        return None
    is_left_over = any(later and later > stamps.at for later in (case.closed_date, case.created_date))
    return None if is_left_over else stamps


def _stamps(case: CaseRecord, policy: Policy) -> Stamps | None:
    """The closer's stamp counts only beside its time, since many orgs have a Closed_By__c of their own."""
    # With no org, nothing has deployed the package, and a sender may fill in the plain names itself.
    for names in (policy.names,) if policy.connected else (policy.names, _UNPREFIXED):
        if at := time_field(case.fields, names.closed_at):
            return Stamps(at, as_id(case.fields.get(names.closed_by.lower()), USER), names)
    return None


def _changes_status(change: CaseChange) -> bool:
    if change.has_bitmap:
        # IsClosed never changes without Status, so alone it comes from enrichment.
        return _names(change, "status")
    return _names(change, "status", "isclosed")


def _is_move(change: CaseChange, policy: Policy, closed_at: datetime | None) -> bool:
    """Whether this very change closed the Case, so that its user is the closer."""
    if change.old:
        return policy.is_closed(change.old) is False
    if change.action is not ChangeType.UPDATE:
        return change.action is ChangeType.CREATE
    if change.changed is None:
        # With no list to go by, enriched fields look as if they had changed. Only the time can tell.
        if closed_at is None and change.enriched:
            return False
        saved_at = change.saved_at if change.enriched else change.new.modified_date
        if closed_at and not _same_save(saved_at, closed_at):
            return False
    return _names(change, "isclosed", "closeddate")


def _may_be_between_closed(change: CaseChange) -> bool:
    """In some orgs ClosedDate also changes between two closed statuses, so only IsClosed proves a move."""
    if change.old or change.action is not ChangeType.UPDATE:
        return False
    return change.enriched or not _names(change, "isclosed")


def _names(change: CaseChange, *fields: str) -> bool:
    """Whether a change event changed any of these. Without a list, the non-null fields stand in for it."""
    changed = change.new.fields if change.changed is None else change.changed
    return any(name in changed for name in fields)


def _same_save(saved_at: datetime | None, closed_at: datetime) -> bool:
    return saved_at is None or abs(saved_at - closed_at) <= SAME_SAVE
