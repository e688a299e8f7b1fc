"""G9: health names trouble when there is some, and only then."""

from datetime import timedelta

from tests.months.delay_judge import PROBE_INTERVAL, TIMEOUT
from tests.months.judge import DEADLINE
from tests.months.story import key_given

OF_THE_ORG = (
    "lookup_stuck",
    "writeback_stuck",
    "reconcile_stale",
    "history_stuck",
    "proof_stuck",
    "mirror_stuck",
    "chain_stuck",
)
# Work that has waited this many times ALERT_AFTER is a problem, even while other work gets done.
FALLING_BEHIND = 5


def of_health(story, view):
    for check in (_unnamed_outage, _unnamed_failure, _unsent, _behind, _unwritten):
        for trouble in check(story, view):
            yield f'G9: {trouble}, and health says "{view.stats["health"]}"'
    yield from _false_alarms(story, view, is_final=False)


def of_final_health(story, view):
    return _false_alarms(story, view, is_final=True)


def _unnamed_outage(story, view):
    since = _outage_since(story, view)
    if "api_down" in view.problems or not since:
        return
    if _has_lasted(story, max(since, story.gap_ended_at), story.settings.alert_after + TIMEOUT):
        yield f"no request has succeeded since one failed on {story.when(since)}"


def _unnamed_failure(story, view):
    if view.stats["callouts"]["failed"] and "failed" not in view.problems:
        yield "a callout has failed"


def _unsent(story, view):
    if story.is_paused() or _explains_unsent(view):
        return
    last_request = max((each.arrived_at for each in story.world.workforce.requests), default=story.began_at)
    for closure, due_since in _due(story):
        since = max(last_request, due_since)
        if _has_lasted(story, since, _until_org_work_is_stuck(story)):
            yield f"{closure} waits, nothing has been sent since {story.when(since)}"


def _behind(story, view):
    """A backfill's queue is expected to be long, so only live closures count."""
    live = [each for each in _due(story) if view.callouts(each[0])[0]["source"] != "backfill"]
    if story.is_paused() or not live:
        return
    closure, since = min(live, key=lambda each: each[1])
    alert_after = story.settings.alert_after
    if view.stats["health"].startswith("All is well") and _has_lasted(story, since, alert_after):
        yield f"{closure} has been due since {story.when(since)}"
    if not _explains_unsent(view) and _has_lasted(story, since, FALLING_BEHIND * alert_after):
        yield f"{closure} has been due since {story.when(since)}, no problem explains that"


def _due(story):
    """Each closure that is due, and since when its wait surely counts."""
    counted_from = max([story.gap_ended_at, *(at for at, _ in story.pauses)])
    for (closure, _), since in story.due_since.items():
        yield closure, max(since, counted_from, story.last_action(closure, "resend", "force"))


def _explains_unsent(view):
    return (
        view.problems.keys() & {"no_worker", "settings_differ", "api_down"}
        or view.is_behind("delivery")
        or ("lookup_stuck" in view.problems and view.stats["waits_for_reconcile"])
    )


def _unwritten(story, view):
    if view.problems.keys() & {"no_worker", "writeback_stuck"} or view.is_behind("write-back"):
        return
    # Until the third refusal, only the headline says so.
    if view.stats["keys_failed"] and not view.stats["health"].startswith("All is well"):
        return
    for closure, success in _unwritten_keys(story):
        is_explained = not key_given(success) and "keys_not_found" in view.problems
        since = max(success.answered_at, story.gap_ended_at)
        if not is_explained and _has_lasted(story, since, _until_org_work_is_stuck(story)):
            yield f"{closure} was delivered, nothing is written on its Case"


def _unwritten_keys(story):
    """(closure, its first success). Only the key of a Case's latest delivered closure is owed (G7)."""
    delivered = filter(story.known_successes, story.closures.values())
    for closure in {each.case_id: each for each in delivered}.values():
        if closure.is_written or closure.case_id in story.deleted:
            continue
        _, receipt = story.on_case(closure.case_id)
        closure.is_written = receipt is not None and receipt >= closure.at
        if not closure.is_written:
            yield closure, story.known_successes(closure)[0]


def _until_org_work_is_stuck(story):
    return story.settings.writeback_interval + story.settings.alert_after


def _has_fallen_behind(story, view, states):
    """Some work of the stage that is named has waited five times ALERT_AFTER since the last pause or gap."""

    def has_waited(times, counted_from):
        waits = ((story.world.now - max(at, counted_from)).total_seconds() for at in times)
        return max(waits, default=0) >= FALLING_BEHIND * story.settings.alert_after - story.step

    resumed_at = max([story.gap_ended_at, *(at for at, _ in story.pauses if story.remembers(at))])
    queued = (closure.at for closure, state in states.items() if state in ("pending", "retrying"))
    unread = (each.at for each, state in states.items() if state in (None, "held") and not each.successes)
    keys = (success.answered_at for _, success in _unwritten_keys(story))
    is_true = {
        "delivery": has_waited(queued, resumed_at),
        "lookup": has_waited(unread, story.gap_ended_at),
        "write-back": has_waited(keys, story.gap_ended_at),
    }
    named = [each["stage"] for each in view.stats["problems"] if each["name"] == "falling_behind"]
    return all(map(is_true.get, named))


def _lacks_worker(story):
    """No worker runs, or none has yet run for long enough to take over a dead one's jobs."""
    return not story.world.workers or any(
        story.lived - died < story.until_taken_over for _, died in story.deaths
    )


def _false_alarms(story, view, is_final):
    """With `is_final`, a fault that has ended explains nothing."""

    # Seconds that a problem may outlast its cause: until the job that would notice has run again.
    until_noticed = story.settings.reconcile_interval + 2 * story.step

    def lately(fault, seconds=until_noticed):
        return not is_final and (
            fault in story.faults or story.lived - story.ended.get(fault, -seconds) < seconds
        )

    requests = story.world.workforce.requests
    states = {closure: view.state(closure) for closure in story.closures.values()}
    unfinished = [
        closure for closure, state in states.items() if state not in (None, "delivered", "cancelled")
    ]
    # A callout that keeps failing is overdue after 30 times ALERT_AFTER.
    overdue_after = min(DEADLINE, timedelta(seconds=30 * story.settings.alert_after))
    was_api_down = story.traffic and story.traffic.was_down(within=PROBE_INTERVAL + TIMEOUT)
    is_true = {
        **dict.fromkeys(OF_THE_ORG, lately("org")),
        # Refused keys are tried each hour.
        "writeback_stuck": lately("org", 3600 + until_noticed),
        "api_down": bool(_failures(story, unfinished)) or was_api_down,
        "falling_behind": _has_fallen_behind(story, view, states),
        "failed": "failed" in states.values(),
        "held": "held" in states.values(),
        "overdue": any(story.world.now - each.at > overdue_after for each in unfinished),
        "keys_not_found": any(each.status == 200 and not key_given(each) for each in requests),
        "never_pushed": "message" in story.faults,
        "start_at_ahead": lately("setting", story.until_taken_over)
        or lately("restore", story.until_taken_over),
        # It goes by the time of the last heartbeat.
        "no_worker": lately("clock", story.step) or _lacks_worker(story),
        # It clears at the next reply from the org.
        "clock_wrong": lately("clock") or (lately("org") and "clock" in story.ended),
    }
    # With a wrong clock, which is named, any age may be wrong.
    if "clock" in story.faults:
        return
    for name, summary in view.problems.items():
        if not is_true.get(name):
            yield f'G9: health has the problem {name}, which is not so: "{summary}"'


def _has_lasted(story, since, seconds):
    """The service has run for this long since then, with no start or jump of time."""
    lasted = min((story.world.now - since).total_seconds(), story.lived - story.steady_since)
    return lasted > seconds + 2 * story.step


def _last_success(story):
    known = (each for closure in story.closures.values() for each in story.known_successes(closure))
    return max((request.answered_at for request in known), default=story.began_at)


def _failures(story, closures):
    """(closure, request), for each that has ended without a success since the last that had one."""
    began_after = _last_success(story) - timedelta(seconds=TIMEOUT + story.settings.lease_seconds)
    return [
        (closure, request)
        for closure in closures
        for request in story.known_requests(closure)
        if request.arrived_at > began_after
        and not (request.status == 200 and story.remembers(request.answered_at))
    ]


def _outage_since(story, view):
    """Callouts that still wait have failed, and none has succeeded. A plain 500 may be its Case's fault."""
    last_success = _last_success(story)
    waiting = [closure for closure in story.closures.values() if view.state(closure) == "retrying"]
    return min(
        (
            request.arrived_at
            for closure, request in _failures(story, waiting)
            if (closure.requests[0] if request.status == 500 else request).arrived_at > last_success
            and request.arrived_at > story.last_action(closure, "resend", "force")
        ),
        default=None,
    )
