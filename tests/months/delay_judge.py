"""Judges how quickly steady traffic is delivered.

Every bound follows from the day and from the figures below, which docs/retries.md states. They are repeated
here so that a slower default fails the test.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from itertools import accumulate

from tests.months.story import may_be_counted

LIMIT, TIMEOUT = 50, 30
RETRY_DELAYS, JITTER = (5, 30, 120, 600, 1800), 0.2
# The most seconds between two requests that test whether an outage is over.
PROBE_INTERVAL = 60
# The promise: the API is used at this share of what it can take, and nine closures in ten are on time, give
# or take a minute.
USED, ON_TIME, LEEWAY = 0.85, 0.9, 60


def of_pace(story):
    """Compares the number delivered with what a steady sender would have delivered by `allowance` ago."""
    allowed = _with_stops(story, allowance(story.traffic.day))
    expected = bisect_right(_steady_starts(story), story.lived - allowed)
    delivered = sum(bool(closure.successes) for closure in story.closures.values())
    if delivered < ON_TIME * expected:
        yield (
            f"only {delivered} of {len(story.closures)} closures are delivered, though {expected} "
            f"could have been sent by {allowed:.0f} s ago"
        )


def allowance(day):
    """Seconds from a closure's first request to its delivery, if it is not among the unluckiest.

    Chance varies, so this covers the failures of 19 closures in 20, though nine in ten would do.
    """
    seconds, failures = day.reply_seconds[1] + LEEWAY, 0
    while _failure_rate(day) ** (failures + 1) > (1 - ON_TIME) / 2:
        seconds += (TIMEOUT if day.hang_rate else 0) + _longest_delay(failures)
        failures += 1
    return seconds


def _with_stops(story, seconds):
    """How long ago the last `seconds` of sending began. No sender can catch up or retry during a stop."""
    at = story.lived
    for since, until in sorted(_stops(story), key=lambda stop: stop[1], reverse=True):
        if at - until >= seconds:
            break
        seconds -= max(0, at - until)
        at = min(at, since)
    return story.lived - at + seconds


def _failure_rate(day):
    return 1 - (1 - day.busy_rate) * (1 - day.hang_rate)


def _longest_delay(earlier_failures):
    return RETRY_DELAYS[min(earlier_failures, len(RETRY_DELAYS) - 1)] * (1 + JITTER)


def _seconds_for_each(day):
    """The time between deliveries when the API is used to the full. A 503 takes no time."""
    reply = sum(day.reply_seconds) / 2
    in_a_slot = reply + TIMEOUT * day.hang_rate / (1 - day.hang_rate)
    return max(in_a_slot / min(LIMIT, day.capacity or LIMIT), day.turn_seconds)


def _steady_starts(story):
    """When each closure would be sent by a queue that works at `USED` of that rate, except during stops."""
    spacing, stops = _seconds_for_each(story.traffic.day) / USED, deque(sorted(_stops(story)))
    starts, free_at = [], 0
    for closure in story.closures.values():
        start = max(free_at, closure.lived)
        while stops and stops[0][0] <= start:
            start = max(start, stops.popleft()[1])
        starts.append(start)
        free_at = start + spacing
    return starts


def _stops(story):
    # A backlog leaves LIMIT requests at once. An API that queues them spends turns on those that time out.
    overshoot = LIMIT * story.traffic.day.turn_seconds
    yield from ((since, until + overshoot) for since, until in story.stops)
    # The requests that wait in that queue when their worker dies have to be sent again.
    yield from ((died - min(overshoot, TIMEOUT), died) for _, died in story.deaths)
    for at in story.restores:
        # What was delivered since the last write-back has no receipt, so that work is done again.
        yield at, at + story.until_taken_over + story.settings.writeback_interval
    if fault := story.traffic.day.fault:
        began = story.traffic.began
        until_noticed = PROBE_INTERVAL + (TIMEOUT if fault.kind == "hang" else 0)
        yield began + fault.start, began + fault.end + until_noticed


def of_order(story, view):
    """Callouts start in the order in which they came due, so that no retry waits behind newer closures."""
    sent = sorted((each for each in story.closures.values() if each.requests), key=_first_sent)
    times = list(map(_first_sent, sent))
    newest = list(accumulate(sent, lambda one, other: max(one, other, key=lambda each: each.lived)))
    successes = sorted(_ended(each) for closure in sent for each in closure.successes)
    upsets = sorted(_upsets(story))
    upset_starts = [since for since, _ in upsets]
    upset_until = [0, *accumulate((until for _, until in upsets), max)]
    for closure in story.closures.values():
        attempts = sum(callout["attempt_count"] for callout in view.callouts(closure))
        # Only the API's own record is trusted for times. It lacks refused connections and unsent attempts.
        if attempts != len(closure.requests):
            continue
        for number, request in enumerate(closure.requests):
            due = _due_at_the_latest(closure, number, successes)
            # A job that a dead worker held cannot start before it is taken over, and none can during a gap.
            due = max(due, upset_until[bisect_left(upset_starts, request.arrived_monotonic)])
            ahead = bisect_left(times, request.arrived_monotonic)
            if ahead and (late := newest[ahead - 1].lived - due) > LEEWAY:
                yield (
                    f"request {number + 1} of {closure} waited behind {newest[ahead - 1]}, "
                    f"which was closed {late:.0f} s after that request was due"
                )


def _upsets(story):
    return story.gaps + [(died, died + story.until_taken_over) for _, died in story.deaths]


def _first_sent(closure):
    return closure.requests[0].arrived_monotonic


def _ended(request):
    seconds = (request.answered_at - request.arrived_at).total_seconds() if request.answered_at else TIMEOUT
    return request.arrived_monotonic + seconds


def _due_at_the_latest(closure, number, successes):
    if not (earlier := closure.requests[:number]):
        return closure.lived
    due = _ended(earlier[-1]) + _longest_delay(number - 1)
    if sum(map(may_be_counted, earlier)) < 2:
        return due
    # After two unknown attempts, a callout also waits until some request has succeeded.
    next_success = bisect_right(successes, earlier[-1].arrived_monotonic)
    return max(due, successes[next_success]) if next_success < len(successes) else float("inf")
