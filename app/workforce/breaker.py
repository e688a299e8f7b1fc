"""Limits the load on the workforce API. The state is on the gate row, so every process agrees.

The window is how many requests may be out at once. A failure that is the API's own narrows it, and a success
widens it. A plain 500 does neither: the API also answers 500 for a bad Case, and at random.

The pace is how many may start in a second. It comes from WORKFORCE_RATE_LIMIT, or from the breaker, which
opens after a run of failures and closes at the next success.
"""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta

from app.db import Tx
from app.logs import log
from app.workforce.replies import Outcome, Reply

OPENS_AFTER = 20
# The window loses a slot for a failure and gains this for a success, so it is steady when one in 13 fails.
GAIN = 1 / 12
# Requests a second after a plain 500. A run of bad Cases looks the same, and must not hold up others.
RATE_AFTER_500 = 10
# After any other failure, requests are this share of the outage's length apart, within these seconds.
SPACING_SHARE, LEAST_SPACING, MOST_SPACING = 0.1, 1, 60
# A claim that is up to this late may start the requests that it missed. Otherwise every small delay would
# lower the real rate below the limit.
CATCH_UP = timedelta(milliseconds=50)


def observe(tx: Tx, replies: Iterable[Reply]) -> None:
    gate, limit = tx.gate, tx.shared.max_running_jobs
    size, streak, api_at_fault = min(gate.send_window or limit, limit), gate.failure_streak, gate.api_at_fault
    for reply in replies:
        if reply.outcome is Outcome.SUCCESS:
            size, streak = min(limit, size + GAIN), 0
        elif reply.outcome is not Outcome.REJECTED:
            streak, api_at_fault = min(OPENS_AFTER, streak + 1), reply.api_at_fault
            size = max(1, size - 1) if api_at_fault else size

    opened_at = (gate.opened_at or tx.now) if streak == OPENS_AFTER else None
    if opened_at and not gate.opened_at:
        log.warning("breaker.opened")
    elif gate.opened_at and not opened_at:
        log.info("breaker.closed", open_seconds=round((tx.now - gate.opened_at).total_seconds(), 1))
    tx.set_gate(
        send_window=size if size < limit else None,
        failure_streak=streak,
        api_at_fault=api_at_fault,
        opened_at=opened_at,
    )


def window(tx: Tx) -> int:
    if tx.gate.opened_at and tx.gate.api_at_fault:
        return 1
    limit = tx.shared.max_running_jobs
    return min(limit, math.floor(tx.gate.send_window or limit))


def is_unrestricted(tx: Tx) -> bool:
    return not (tx.gate.failure_streak or tx.gate.send_window or tx.shared.workforce_rate_limit)


def allowance(tx: Tx) -> float:
    """How many requests the pace lets start now."""
    if not (spacing := _spacing(tx)):
        return math.inf
    return max(0, (tx.now - next_start(tx)) // spacing + 1)


def next_start(tx: Tx, after: int = 0) -> datetime:
    """When the pace lets a request start, once `after` others have."""
    last, spacing = tx.gate.paced_at, _spacing(tx)
    # A last request that lies ahead was timed by a clock that has since been set back.
    first = max(last + spacing, tx.now - CATCH_UP) if spacing and last and last <= tx.now else tx.now
    return first + after * spacing


def spend(tx: Tx, count: int) -> None:
    """Note that `count` requests start."""
    if count and _spacing(tx):
        tx.set_gate(paced_at=next_start(tx, after=count - 1))


def _spacing(tx: Tx) -> timedelta:
    gate, rate_limit = tx.gate, tx.shared.workforce_rate_limit
    seconds = 1 / rate_limit if rate_limit else 0
    if gate.opened_at and gate.api_at_fault:
        length = (tx.now - (gate.failing_since or gate.opened_at)).total_seconds()
        seconds = max(seconds, LEAST_SPACING, min(length * SPACING_SHARE, MOST_SPACING))
    elif gate.opened_at:
        seconds = max(seconds, 1 / RATE_AFTER_500)
    return timedelta(seconds=seconds)
