"""Keeps the secrets that wait in the database readable, and encrypted with the newest STORAGE_KEY."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, ColumnElement, func, or_, select, union, update

from app.callouts.records import Writeback
from app.core.errors import RelayError
from app.core.reasons import NoKey
from app.core.sealing import Sealer
from app.core.wording import cause
from app.core.words import counted
from app.db import Database, Tx, among, audit
from app.db.schema import KEY_UNWRITTEN, REPLY_UNREAD, callouts
from app.queue.periodic import PeriodicJob
from app.settings import PREFIX

BATCH = 500

_SEALED = (callouts.c.secret_key, callouts.c.unread_reply)
_OTHER = callouts.alias()
# An older closure's key stays until the latest is written. This finds those through the partial indexes.
_MAY_HOLD_A_SECRET = callouts.c.case_id.in_(
    union(*(select(_OTHER.c.case_id).where(waits) for waits in (KEY_UNWRITTEN, REPLY_UNREAD)))
)


@dataclass
class Reseal(PeriodicJob):
    """Every worker runs it when it starts, so an old STORAGE_KEY can go soon after a new one came."""

    name = "reseal"

    db: Database
    sealer: Sealer
    interval: float

    def run(self, cursor: bool | None) -> bool | None:
        older = self.sealer.marks[1:]
        if not older:
            return None
        with self.db.read() as tx:
            stale = or_(*(_has_mark(column, older) for column in _SEALED))
            batch = select(callouts.c.id).where(_MAY_HOLD_A_SECRET, stale).limit(BATCH)
            ids = tx.execute(batch).scalars().all()
        if not ids:
            return None
        with self.db.write() as tx:
            rows = tx.execute(select(callouts.c.id, *_SEALED).where(among(callouts.c.id, ids))).all()
            tx.update(
                callouts,
                [
                    {"id": ref, "secret_key": self._resealed(key), "unread_reply": self._resealed(reply)}
                    for ref, key, reply in rows
                ],
            )
        return True

    def _resealed(self, sealed: str | None) -> str | None:
        if sealed and sealed.startswith(self.sealer.marks[1:]):
            return self.sealer.seal(self.sealer.open(sealed))
        return sealed


def count_without(tx: Tx, marks: Sequence[str]) -> int:
    """The callouts with a secret that has none of these marks."""
    other = or_(*(~_has_mark(column, marks) for column in _SEALED))
    return int(tx.scalar(select(func.count()).select_from(callouts).where(_MAY_HOLD_A_SECRET, other)))


def require_readable(tx: Tx, sealer: Sealer) -> None:
    if count := count_without(tx, sealer.marks):
        raise RelayError(
            f"{counted(count, 'secret key')} in the database cannot be read with this {PREFIX}STORAGE_KEY. "
            "Add the old value to that list. If it is lost, run `caserelay give-up-keys`"
        )


def give_up_unreadable(tx: Tx, sealer: Sealer, actor: str, reason: str = "") -> int:
    """Their Cases get no key, unless a forced resend brings a new one."""
    count = count_without(tx, sealer.marks)
    given_up = {
        "writeback": Writeback.SKIPPED,
        "no_key": NoKey.GIVEN_UP,
        "writeback_error": cause(NoKey.GIVEN_UP),
    }
    for column in _SEALED:
        lost = update(callouts).where(_MAY_HOLD_A_SECRET, ~_has_mark(column, sealer.marks))
        tx.execute(lost.values({column.name: None, **given_up}))
    audit.record(tx, actor, "give_up_keys", counted(count, "secret key"), reason=reason)
    return count


def _has_mark(column: Column[Any], marks: Sequence[str]) -> ColumnElement[bool]:
    """For a null column this is null, so neither it nor its negation matches."""
    return or_(*(column.startswith(mark) for mark in marks))
