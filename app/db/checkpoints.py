"""Small named values that outlive a process, such as how far reconcile has read."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import bindparam, delete, insert, select

from app.db.database import Tx
from app.db.schema import checkpoints


class Name(StrEnum):
    STATUSES = "statuses"  # the org's Case statuses, in lower case, and whether each is closed
    ALLOWANCE = "allowance"  # [used, total] of the org's daily API calls
    RECONCILED = "reconciled"  # the time up to which the org has been compared
    HISTORY_READ = "history_read"  # the time up to which CaseHistory has been read
    UNLISTED_STATUSES = "unlisted_statuses"  # statuses in recent history that the org does not list
    USERS_READ = "users_read"  # the user types that have been read, and up to what time
    OVERFLOW = "overflow"  # the time of the earliest overflow event that reconcile has yet to cover
    MIRRORED = "mirrored"  # the last callout id that CALLOUT_MIRROR=all has taken in
    OBEYED = "obeyed"  # Callout__c records whose resend request was obeyed, and whose box may still be ticked
    ALERTS = "alerts"  # what each alert URL has been told
    AUDIT_LOGGED = "audit_logged"  # the id of the last audit line that is in the log
    ORG = "org"  # the id of the org that this database belongs to
    ORG_TIME = "org_time"  # the org's time in its last reply, and the seconds by which we were ahead of it


@dataclass(frozen=True)
class Checkpoint:
    value: Any
    set_at: datetime


_IS_NAMED = checkpoints.c.name == bindparam("name")
_GET = select(checkpoints.c.value, checkpoints.c.set_at).where(_IS_NAMED)
_PUT = insert(checkpoints)
_CLEAR = delete(checkpoints).where(_IS_NAMED)


def get(tx: Tx, name: Name) -> Checkpoint | None:
    row = tx.execute(_GET, name=name).first()
    return Checkpoint(*row) if row else None


def put(tx: Tx, name: Name, value: object) -> None:
    clear(tx, name)
    tx.send(_PUT, name=name, value=value, set_at=tx.now)


def clear(tx: Tx, name: Name) -> None:
    tx.send(_CLEAR, name=name)
