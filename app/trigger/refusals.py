"""Counts on the gate the org's messages that were refused or unreadable since the last good one (G9)."""

from datetime import timedelta

from app.core.redaction import storable
from app.core.times import EPOCH
from app.db import Database, Tx

# One refusal may be a person's experiment.
REPEATED = 2
# Salesforce repeats a refused message at least every two hours, so a longer silence means that it has ended.
FORGOTTEN_AFTER = timedelta(hours=3)
_PRECISION = timedelta(minutes=1)


def note(tx: Tx, cause: str, count: int = 1) -> None:
    is_new = not is_ongoing(tx)
    tx.set_gate(
        refusals=min(REPEATED, count + (0 if is_new else tx.gate.refusals)),
        refused_since=tx.now if is_new else tx.gate.refused_since,
        refused_at=tx.now,
        refusal=storable(cause, 300),
    )


def note_refused(db: Database, cause: str) -> None:
    """Anyone may cause this call, so it takes the gate at most about once a minute."""
    with db.read() as tx:
        if tx.gate.refusals == REPEATED and abs(tx.now - (tx.gate.refused_at or EPOCH)) < _PRECISION:
            return
    with db.write() as tx:
        note(tx, cause)


def clear(tx: Tx) -> None:
    tx.set_gate(refusals=0, refused_since=None, refused_at=None, refusal=None)


def is_ongoing(tx: Tx) -> bool:
    return tx.gate.refused_at is not None and abs(tx.now - tx.gate.refused_at) < FORGOTTEN_AFTER
