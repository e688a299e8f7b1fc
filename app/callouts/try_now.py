"""Try now: an operator sends one waiting callout at once, to see whether the workforce API is back.

It skips the callout's retry delay and the pace. Everything else that holds requests back still applies, so
`choose` refuses, with the reason, whenever the request would not leave.
"""

from typing import NamedTuple

from sqlalchemy import select

from app.callouts.records import SEND_JOB, SEND_LANES, WITH_JOB, State
from app.callouts.retries import MAX_UNKNOWN
from app.callouts.send import awaits_receipt
from app.core.errors import Conflict
from app.db import Row, Tx, audit
from app.db.schema import READY, UNDELIVERED, callouts, jobs
from app.queue import registry, store
from app.queue.lanes import LANES
from app.queue.slots import Slots
from app.workforce import breaker

_WAITING = select(*callouts.c["id", "unknowns", "checked_gap", "forced"]).select_from(WITH_JOB).limit(1)
_CHEAPEST_RETRY = _WAITING.where(
    UNDELIVERED,
    callouts.c.state == State.RETRYING,
    jobs.c.due_at.is_not(None),
).order_by(callouts.c.unknowns, callouts.c.failures)


class Tried(NamedTuple):
    callout_id: int
    message: str


def try_now(tx: Tx, actor: str, reason: str = "") -> Tried:
    callout = choose(tx)
    store.schedule(tx, SEND_JOB, [callout.id], None)
    tx.set_gate(paced_at=None)
    audit.record(tx, actor, "try_now", callout_id=callout.id, reason=reason)
    when = "as soon as its receipt has been read from Salesforce" if awaits_receipt(tx, callout) else "now"
    sent = f"Callout {callout.id} will be sent {when}. If it succeeds, the other callouts follow."
    return Tried(callout.id, f"{sent} {cost(callout)}".rstrip())


def cost(callout: Row) -> str:
    """Empty for a callout that has had no unclear answer."""
    return (
        f"A callout fails after {MAX_UNKNOWN} unclear answers, such as timeouts. "
        f"Callout {callout.id} has had {callout.unknowns}."
        if callout.unknowns
        else ""
    )


def choose(tx: Tx) -> Row:
    """The callout that would be sent. Raises `Conflict` if none would."""
    if tx.gate.paused:
        raise Conflict("sending is paused; resume it first")
    if not registry.alive(tx):
        raise Conflict(
            "no worker is running to send a request; start `caserelay serve` or `caserelay worker`"
        )
    if tx.gate.settings_differ_since or tx.gate.rules_cursor is not None:
        raise Conflict("sending waits until a change of settings has been applied")
    slots = Slots(tx, LANES, worker="")
    if slots.running(SEND_LANES) >= breaker.window(tx) or slots.free <= 0:
        raise Conflict("no more requests can start until one of those that are out has ended")
    callout = _first_in_line(tx, slots) or tx.execute(_CHEAPEST_RETRY).first()
    if callout is None and slots.running(SEND_LANES):
        raise Conflict("a request is already out, and no other callout is waiting")
    if callout is None:
        raise Conflict("no callout is waiting for a retry")
    if callout.unknowns >= MAX_UNKNOWN - 1:
        raise Conflict(
            f"callout {callout.id} has only its last attempt left, and would fail if that got no answer; "
            f"once you know that the workforce API is back, resend it with `caserelay resend {callout.id}`"
        )
    return callout


def _first_in_line(tx: Tx, slots: Slots) -> Row | None:
    """A callout that is already due would take the slot, whichever one we chose."""
    lane = min(slots.ready.intersection(SEND_LANES), default=None)
    if lane is None:
        return None
    return tx.execute(_WAITING.where(READY, jobs.c.lane == int(lane)).order_by(*store.IN_LINE)).first()
