"""Notes on the gate whether delivery is getting anywhere, for health to read (G9).

A callout that fails while others succeed is the Case's trouble and not the stage's. So a failure counts only
if the API says that it is at fault, or if nothing has succeeded since that callout was first tried.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from app.db import Tx
from app.workforce.replies import Reply, Sign


class Failure(NamedTuple):
    """A failed attempt whose callout will be tried again."""

    reply: Reply
    started_at: datetime
    trying_since: datetime


def note_success(tx: Tx) -> None:
    tx.set_gate(delivered_at=tx.now, failing_since=None, delivery_error=None, delivery_status=None)


def note_failures(tx: Tx, failures: Sequence[Failure]) -> None:
    tx.set_gate(tried_at=tx.now)
    last_success = tx.gate.delivered_at
    counted = [
        each
        for each in failures
        if each.reply.sign in (Sign.DOWN, Sign.BUSY) or not last_success or last_success < each.trying_since
    ]
    if counted:
        reply = counted[-1].reply
        tx.set_gate(
            failing_since=tx.gate.failing_since or min(each.started_at for each in counted),
            delivery_error=reply.error,
            delivery_status=reply.status_code,
        )
