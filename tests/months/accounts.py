"""For each agent, the API's rows, less the corrections and the repeats after timeouts, equal the report."""

from collections import Counter, defaultdict

from tests.months.story import may_be_counted


def apply_corrections(story):
    """The API's owners keep `should_count` rows of each Case and agent on the list."""
    rows = _rows(story)
    for row in story.command("corrections", "--json").json()["corrections"]:
        stored = rows[row["case_id"], row["agent_id"]]
        # They keep one row for each closure that counts, if they can.
        first_of_each = {closure: request for closure, request in reversed(stored) if _counts(story, closure)}
        kept = list(first_of_each.values())[: row["should_count"]]
        story.removed |= {id(request) for _, request in stored if not any(request is each for each in kept)}


def of_totals(story, view):
    apply_corrections(story)
    first_day = story.began_at.date().isoformat()
    report = story.command("report", "--since", first_day, "--by", "agent", "--json").json()
    reported = Counter({row["agent_id"]: row["delivered"] + row["late"] for row in report["agents"]})
    stored, unsettled = Counter(), Counter()
    for (_, agent_id), rows in _rows(story).items():
        stored[agent_id] += sum(not _is_repeat(story, closure, request) for closure, request in rows)
    for closure in story.closures.values():
        unsettled[closure.agent_id] += _is_beyond_repair(story, closure, view)
    for agent_id in story.world.org.agents:
        if abs(stored[agent_id] - reported[agent_id]) > unsettled[agent_id]:
            yield (
                f"after the corrections the API has {stored[agent_id]} rows for {story.who(agent_id)}, "
                f"and the report says {reported[agent_id]}"
            )


def _rows(story):
    """(closure, request), by Case and agent."""
    rows = defaultdict(list)
    for closure in story.closures.values():
        for request in closure.requests:
            if request.accepted and id(request) not in story.removed:
                rows[closure.case_id, closure.agent_id].append((closure, request))
    return rows


def _counts(story, closure):
    return not story.is_voided(closure) and bool(closure.successes or story.is_marked(closure))


def _is_repeat(story, closure, request):
    """It follows a stored request that got no clear answer, or whose answer a restore took."""
    place = next(number for number, each in enumerate(closure.requests) if each is request)
    earlier = [each for each in closure.requests[:place] if each.accepted and id(each) not in story.removed]
    if not earlier:
        return False
    last = earlier[-1]
    is_unanswered = last.status != 200 and may_be_counted(last)
    return is_unanswered or not (story.remembers(last.answered_at) and story.remembers(request.arrived_at))


def _is_beyond_repair(story, closure, view):
    """The limits that docs/backup-and-restore.md and docs/reports.md state."""
    stored = [request for request in closure.requests if request.accepted]
    # A restore loses operators' decisions, and the owners may have acted on those already.
    was_undone = any(not story.remembers(at) for at, _ in closure.actions) and bool(stored)
    # A restore loses a delivery with no receipt of its own. A rule or an operator may then stop its repeat.
    is_forgotten = bool(stored) and not story.known_requests(closure) and view.state(closure) != "delivered"
    # The totals of a frozen day do not change, so nobody marks its callouts as delivered.
    is_too_late = bool(stored) and view.state(closure) in ("failed", "held")
    return was_undone or (is_forgotten and story.on_case(closure.case_id)[1] != closure.at) or is_too_late
