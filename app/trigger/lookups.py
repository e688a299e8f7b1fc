"""What the trigger leaves for the Salesforce side: Cases to read, and calls for a reconcile."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from app.core.cases import PUSHED, Source
from app.core.times import iso
from app.db import Tx, checkpoints
from app.db.schema import lookups
from app.queue import periodic

RECONCILE = "reconcile"


class Lookup(NamedTuple):
    case_id: str
    source: Source
    wants_history: bool = False  # read its history even if no known closure waits for that


def ask_for(tx: Tx, wanted: Iterable[Lookup]) -> None:
    tx.insert(lookups, [{**lookup._asdict(), "created_at": tx.now} for lookup in wanted])


def source_of(tx: Tx, case_id: str) -> Source:
    """The source that the Case's record will have when it is next read."""
    asked_by = tx.execute(select(lookups.c.source).where(lookups.c.case_id == case_id)).scalars().all()
    return Source.RECONCILE if PUSHED.isdisjoint(asked_by) else Source.LOOKUP


def ask_for_reconcile(tx: Tx, overflowed_at: datetime) -> None:
    asked = checkpoints.get(tx, checkpoints.Name.OVERFLOW)
    checkpoints.put(
        tx, checkpoints.Name.OVERFLOW, min(iso(overflowed_at), asked.value) if asked else iso(overflowed_at)
    )
    periodic.wake(tx, RECONCILE)
