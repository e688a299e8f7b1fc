"""Shows who closed Cases last week, and of which record types, to reveal robots and mass closes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from app.core.times import span
from app.core.words import counted
from app.salesforce.client import history
from app.salesforce.client.history import StatusChange
from app.salesforce.setup.doctor.context import MOST_RECENT, RECORD_TYPE, Examination
from app.salesforce.setup.findings import Finding, ok, warning
from app.salesforce.sync import users
from app.salesforce.sync.users import User
from app.settings import PREFIX, Settings
from app.trigger.mass_closes import most_in_an_hour
from app.trigger.policy import Policy
from app.trigger.rules import valid_stamps

LISTED = 10
# What is looked for where HOLD_ABOVE and REPEAT_WINDOW are not set.
MASS_CLOSE, REPEAT_WINDOW = 100, 86400


def last_week(context: Examination) -> Iterator[Finding]:
    cases = context.recent
    if not cases:
        yield ok("closers", "the integration user sees no Case that was closed in the last week")
        return
    changes = history.of_cases(context.cases, cases)
    closes = sorted((change for change in changes if change.closes), key=lambda change: change.at)
    closers = _closers(context, closes)
    counts = Counter(closers.values())
    which = f"{len(cases):,}" if len(cases) < MOST_RECENT else f"the first {len(cases):,}"
    yield ok(
        "closers",
        f"{len(counts):,} users closed {which} Cases of the last week. If one of them is an automation user, "
        "add its id to CASERELAY_IGNORED_AGENTS",
    )
    most = dict(counts.most_common(LISTED))
    for user in sorted(users.fetch(context.org, most), key=lambda user: -most[user.id]):
        who = f"{user.name} ({user.type}, {user.id})" if user.type else f"a hidden user ({user.id})"
        yield ok("closer", f"{most[user.id]:,} by {who}{_left_out(user, context.settings)}")

    yield from _mass_closes(context, closers)
    yield from _repeats(context, closes)
    yield from _record_types(context)


def _closers(context: Examination, closes: list[StatusChange]) -> dict[str, str]:
    """Each Case's: by the stamp, else by history, else by who last saved it."""
    policy = Policy(context.org.now(), connected=True, names=context.settings.org_names)
    in_history = {change.case_id: change.user_id for change in closes}
    closers = {}
    for case_id, record in context.recent.items():
        stamps = valid_stamps(record, policy)
        if closer := (stamps and stamps.by) or in_history.get(case_id) or record.new.modified_by:
            closers[case_id] = closer
    return closers


def _record_types(context: Examination) -> Iterator[Finding]:
    rows = context.org.query_or_less("SELECT Id, DeveloperName FROM RecordType WHERE SobjectType = 'Case'")
    names = {row["Id"]: row["DeveloperName"] for row in rows}
    counts = Counter(
        names.get(record.new.fields.get(RECORD_TYPE.lower())) for record in context.recent.values()
    )
    if any(counts):
        listed = [f"{name or '(none)'} {count:,}" for name, count in counts.most_common(LISTED)]
        more = [f"and {len(counts) - LISTED} more"] if len(counts) > LISTED else []
        yield ok("record types", ", ".join(listed + more))


def _mass_closes(context: Examination, closers: dict[str, str]) -> Iterator[Finding]:
    limit = context.settings.hold_above
    times: dict[str, list[datetime]] = defaultdict(list)
    for case_id, closer in closers.items():
        if closed_at := context.recent[case_id].new.closed_date:
            times[closer].append(closed_at)
    busiest = Counter({user_id: most_in_an_hour(each) for user_id, each in times.items()})
    over = [user_id for user_id, most in busiest.most_common(LISTED) if most > (limit or MASS_CLOSE)]
    for user in users.fetch(context.org, over):
        if _left_out(user, context.settings):
            continue
        detail = (
            f"{user.name or 'a hidden user'} ({user.id}) closed {busiest[user.id]:,} Cases within an hour"
        )
        if limit:
            yield ok("HOLD_ABOVE", f"{detail}. Such a mass close is held for an operator")
        else:
            fix = f"To hold such a mass close for an operator, set {PREFIX}HOLD_ABOVE={MASS_CLOSE}."
            yield warning("HOLD_ABOVE", f"{detail}, and each would be sent", fix)


def _repeats(context: Examination, closes: list[StatusChange]) -> Iterator[Finding]:
    """Whether a repeat counts is a matter of policy, so this is no warning."""
    seconds, since = context.settings.repeat_window, context.org.now() - timedelta(days=7)
    window = timedelta(seconds=seconds or REPEAT_WINDOW)
    times: dict[tuple[str, str | None], list[datetime]] = defaultdict(list)
    for change in closes:
        times[change.case_id, change.user_id].append(change.at)
    pairs = (pair for each in times.values() for pair in pairwise(each))
    if count := sum(again >= since and again - before <= window for before, again in pairs):
        detail = f"{counted(count, 'time')}, a user closed the same Case again within {span(window)}"
        advice = f"Each is sent. To leave such repeats out, set {PREFIX}REPEAT_WINDOW={REPEAT_WINDOW}"
        yield ok("REPEAT_WINDOW", f"{detail}. {'Such repeats are left out' if seconds else advice}")


def _left_out(user: User, settings: Settings) -> str:
    if user.id in settings.ignored_agents:
        return ", left out by CASERELAY_IGNORED_AGENTS"
    agent_types = {name.casefold() for name in settings.agent_user_types}
    # With AGENT_FIELD, the credited user's type decides, and not the closer's.
    if user.type and not settings.agent_field and agent_types.isdisjoint({"any", user.type.casefold()}):
        return ", left out by CASERELAY_AGENT_USER_TYPES"
    return ""
