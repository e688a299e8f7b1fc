"""G9: health names trouble when there is some, and only then."""

from datetime import timedelta

from tests.months.judge import DEADLINE
from tests.months.story import SETTINGS, STEP, UNTIL_TAKEN_OVER, key_given

ALERT_AFTER = SETTINGS["alert_after"]
TIMEOUT = 30
OF_THE_ORG = (
    "lookup_stuck",
    "writeback_stuck",
    "reconcile_stale",
    "history_stuck",
    "proof_stuck",
    "mirror_stuck",
    "chain_stuck",
)
UNTIL_ORG_WORK_IS_STUCK = SETTINGS["writeback_interval"] + ALERT_AFTER
# Seconds that a problem may outlast its cause: until the job that would notice has run again.
UNTIL_NOTICED = SETTINGS["reconcile_interval"] + 2 * STEP
# Refused keys are tried each hour.
UNTIL_KEYS_ARE_TRIED = 3600 + UNTIL_NOTICED


def of_health(story, view):
    for check in (_unnamed_outage, _unnamed_failure, _unsent, _unwritten):
        for trouble in check(story, view):
            yield f'G9: {trouble}, and health says "{view.stats["health"]}"'
    yield from _false_alarms(story, view, is_final=False)


def of_final_health(story, view):
    return _false_alarms(story, view, is_final=True)


def _unnamed_outage(story, view):
    since = _outage_since(story, view)
    if since and _has_lasted(story, since, ALERT_AFTER + TIMEOUT) and "api_down" not in view.problems:
        yield f"no request has succeeded since one failed on {story.when(since)}"


def _unnamed_failure(story, view):
    if view.stats["callouts"]["failed"] and "failed" not in view.problems:
        yield "a callout has failed"


def _unsent(story, view):
    if view.problems or story.is_paused():
        return
    last_request = max((each.arrived_at for each in story.world.workforce.requests), default=story.began_at)
    last_resume = max((at for at, _ in story.pauses), default=story.began_at)
    for closure, pending_since in story.pending_since.items():
        since = max(last_request, last_resume, pending_since)
        if _has_lasted(story, since, UNTIL_ORG_WORK_IS_STUCK):
            yield f"{closure} waits, nothing has been sent since {story.when(since)}"


def _unwritten(story, view):
    # Only the key of a Case's latest delivered closure is owed (G7).
    delivered = sorted(filter(story.known_successes, story.closures.values()), key=lambda each: each.at)
    for closure in [] if view.problems else {each.case_id: each for each in delivered}.values():
        successes = story.known_successes(closure)
        if closure.case_id in story.deleted:
            continue
        _, receipt = story.on_case(closure.case_id)
        is_written = receipt is not None and receipt >= closure.at
        if not is_written and _has_lasted(story, successes[0].answered_at, UNTIL_ORG_WORK_IS_STUCK):
            yield f"{closure} was delivered, nothing is written on its Case"


def _false_alarms(story, view, is_final):
    """With `is_final`, a fault that has ended explains nothing."""

    def lately(fault, seconds=UNTIL_NOTICED):
        return not is_final and (
            fault in story.faults or story.lived - story.ended.get(fault, -seconds) < seconds
        )

    requests = story.world.workforce.requests
    states = {closure: view.state(closure) for closure in story.closures.values()}
    unfinished = [
        closure for closure, state in states.items() if state not in (None, "delivered", "cancelled")
    ]
    # A callout that keeps failing is overdue after 30 times ALERT_AFTER.
    overdue_after = min(DEADLINE, timedelta(seconds=30 * ALERT_AFTER))
    # Nothing repairs a time that a wrong clock gave.
    was_clock_wrong = "clock" in story.ended
    is_true = {
        **dict.fromkeys(OF_THE_ORG, lately("org")),
        "writeback_stuck": lately("org", UNTIL_KEYS_ARE_TRIED),
        "api_down": bool(_failures(story, unfinished)),
        "failed": "failed" in states.values(),
        "held": "held" in states.values(),
        "overdue": any(story.world.now - each.at > overdue_after or was_clock_wrong for each in unfinished),
        "keys_not_found": any(each.status == 200 and not key_given(each) for each in requests),
        "never_pushed": "message" in story.faults,
        "start_at_ahead": lately("setting", UNTIL_TAKEN_OVER) or lately("restore", UNTIL_TAKEN_OVER),
        # It goes by the time of the last heartbeat.
        "no_worker": lately("clock", STEP),
        "clock_wrong": lately("clock") or (lately("org") and was_clock_wrong),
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
    return lasted > seconds + 2 * STEP


def _last_success(story):
    known = (each for closure in story.closures.values() for each in story.known_successes(closure))
    return max((request.answered_at for request in known), default=story.began_at)


def _failures(story, closures):
    """(closure, request), for each that has ended without a success since the last that had one."""
    began_after = _last_success(story) - timedelta(seconds=TIMEOUT + SETTINGS["lease_seconds"])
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
