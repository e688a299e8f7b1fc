"""Marks a database as restored. Only the receipts in the org tell what was sent after its backup."""

from app.db import Tx, audit
from app.operations.actions import set_paused
from app.queue import gaps


def mark_restored(tx: Tx, actor: str, reason: str = "") -> None:
    """The gap has the receipts read, however fresh the backup is. The pause is for those who have none."""
    gaps.make(tx)
    set_paused(tx, True, actor)
    audit.record(tx, actor, "restore", reason=reason)
