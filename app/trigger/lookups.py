"""What the trigger leaves for the Salesforce side: Cases to read, and calls for a reconcile."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from app.core.cases import PUSHED, Source
from app.core.times import iso
from app.db import Tx, among, checkpoints
from app.db.schema import lookups
from app.queue import periodic

RECONCILE = "reconcile"


class Lookup(NamedTuple):
    case_id: str
    source: Source
    wants_history: bool = False  # read its history even if no known closure waits for that


def ask_for(tx: Tx, wanted: Iterable[Lookup]) -> None:
    tx.insert(lookups, [{**lookup._asdict(), "created_at": tx.now} for lookup in wanted])


def pending(tx: Tx, case_ids: Collection[str]) -> dict[str, Source]:
    """Those of the Cases that wait for a lookup, each with the source that its record will then have."""
    rows = tx.execute(select(lookups.c.case_id, lookups.c.source).where(among(lookups.c.case_id, case_ids)))
    found: dict[str, Source] = {}
    for case_id, source in rows:
        found[case_id] = Source.LOOKUP if source in PUSHED else found.get(case_id, Source.RECONCILE)
    return found


def ask_for_reconcile(tx: Tx, overflowed_at: datetime) -> None:
    asked = checkpoints.get(tx, checkpoints.Name.OVERFLOW)
    checkpoints.put(
        tx, checkpoints.Name.OVERFLOW, min(iso(overflowed_at), asked.value) if asked else iso(overflowed_at)
    )
    periodic.wake(tx, RECONCILE)
