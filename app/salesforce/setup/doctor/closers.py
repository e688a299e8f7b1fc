"""Shows who closed Cases last week, and of which record types, so that robots are seen before go-live."""

from collections import Counter
from collections.abc import Iterator

from app.salesforce.client import history
from app.salesforce.setup.doctor.context import OrgContext
from app.salesforce.setup.doctor.recent import NO_RECORD_TYPE
from app.salesforce.setup.findings import Finding, ok
from app.salesforce.sync import users
from app.salesforce.sync.users import User
from app.settings import Settings

LISTED = 10


def last_week(context: OrgContext) -> Iterator[Finding]:
    cases, is_complete = context.recent
    if not cases:
        yield ok("closers", "no Case is seen to have closed in the last week")
        return
    counts = _closers(context)
    which = f"{len(cases):,}" if is_complete else f"the first {len(cases):,}"
    yield ok(
        "closers",
        f"{len(counts):,} users closed {which} Cases of the last week. For a robot among them, "
        "set IGNORED_AGENTS, or AGENT_FIELD to credit someone else",
    )
    most = dict(counts.most_common(LISTED))
    for user in sorted(users.fetch(context.org, most), key=lambda user: -most[user.id]):
        who = f"{user.name} ({user.type}, {user.id})" if user.type else f"a hidden user ({user.id})"
        yield ok("closer", f"{most[user.id]:,} by {who}{_left_out(user, context.settings)}")

    by_type = Counter(case.record_type for case in cases)
    if set(by_type) != {NO_RECORD_TYPE}:
        listed = [f"{name} {count:,}" for name, count in by_type.most_common(LISTED)]
        more = [f"and {len(by_type) - LISTED} more"] if len(by_type) > LISTED else []
        yield ok("record types", ", ".join(listed + more))


def _closers(context: OrgContext) -> Counter[str]:
    """By the stamp, else by history, else by who last saved the Case."""
    cases = context.recent.cases
    changes = history.of_cases(context.cases, [case.id for case in cases if case.stamped_by is None])
    in_order = sorted(changes, key=lambda change: change.at)
    in_history = {change.case_id: change.user_id for change in in_order if change.closes}
    closers = (case.stamped_by or in_history.get(case.id) or case.modified_by for case in cases)
    return Counter(filter(None, closers))


def _left_out(user: User, settings: Settings) -> str:
    if user.id in settings.ignored_agents:
        return ", left out by IGNORED_AGENTS"
    agent_types = {name.casefold() for name in settings.agent_user_types}
    # With AGENT_FIELD, the credited user's type decides, and not the closer's.
    if user.type and not settings.agent_field and agent_types.isdisjoint({"any", user.type.casefold()}):
        return ", left out by AGENT_USER_TYPES"
    return ""
