"""Keeps the secrets that wait in the database readable, and encrypted with the newest STORAGE_KEY."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, ColumnElement, delete, func, or_, select

from app.callouts.records import Writeback, set_all
from app.core.errors import RelayError
from app.core.reasons import NoKey
from app.core.sealing import Sealer
from app.core.wording import cause
from app.core.words import counted
from app.db import Database, Tx, among, audit
from app.db.schema import waiting_keys
from app.queue.periodic import PeriodicJob
from app.settings import PREFIX

BATCH = 500

_SEALED = (waiting_keys.c.secret_key, waiting_keys.c.unread_reply)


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
            batch = select(waiting_keys.c.case_id).where(stale).limit(BATCH)
            ids = tx.execute(batch).scalars().all()
        if not ids:
            return None
        with self.db.write() as tx:
            rows = tx.execute(
                select(waiting_keys.c.case_id, *_SEALED).where(among(waiting_keys.c.case_id, ids))
            ).all()
            tx.update(
                waiting_keys,
                [
                    {"case_id": ref, "secret_key": self._resealed(key), "unread_reply": self._resealed(reply)}
                    for ref, key, reply in rows
                ],
            )
        return True

    def _resealed(self, sealed: str | None) -> str | None:
        if sealed and sealed.startswith(self.sealer.marks[1:]):
            return self.sealer.seal(self.sealer.open(sealed))
        return sealed


def count_without(tx: Tx, marks: Sequence[str]) -> int:
    """The Cases with a secret that has none of these marks."""
    return int(tx.scalar(select(func.count()).select_from(waiting_keys).where(_lacks(marks))))


def require_readable(tx: Tx, sealer: Sealer) -> None:
    if count := count_without(tx, sealer.marks):
        raise RelayError(
            f"{counted(count, 'secret key')} in the database cannot be read with this {PREFIX}STORAGE_KEY. "
            "Add the old value to that list. If it is lost, run `caserelay give-up-keys`"
        )


def give_up_unreadable(tx: Tx, sealer: Sealer, actor: str, reason: str = "") -> int:
    """Their Cases get no key, unless a forced resend brings a new one."""
    lost = delete(waiting_keys).where(_lacks(sealer.marks)).returning(waiting_keys.c.callout_id)
    ids = tx.execute(lost).scalars().all()
    why = NoKey.GIVEN_UP
    set_all(tx, ids, writeback=Writeback.SKIPPED, no_key=why, writeback_error=cause(why))
    audit.record(tx, actor, "give_up_keys", counted(len(ids), "secret key"), reason=reason)
    return len(ids)


def _lacks(marks: Sequence[str]) -> ColumnElement[bool]:
    return or_(*(~_has_mark(column, marks) for column in _SEALED))


def _has_mark(column: Column[Any], marks: Sequence[str]) -> ColumnElement[bool]:
    """For a null column this is null, so neither it nor its negation matches."""
    return or_(*(column.startswith(mark) for mark in marks))
