"""The audit log. An entry is written in the same transaction as the change that it describes."""

from collections.abc import Collection, Sequence
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import ColumnElement, func, insert, select

from app.core.redaction import storable
from app.db.database import Tx
from app.db.paging import Page, page
from app.db.schema import audit

# The actor for what the service does by itself.
SERVICE = "caserelay"
# In characters.
MAX_REASON = 500
_BEFORE_REASON = "reason: "


class AuditEntry(BaseModel):
    id: int
    at: datetime
    actor: str
    action: str
    callout_id: int | None
    detail: str

    @property
    def reason(self) -> str | None:
        return self.detail.partition(_BEFORE_REASON)[2] or None


_ENTRIES = select(*(audit.c[name] for name in AuditEntry.model_fields))


def record(
    tx: Tx,
    actor: str,
    action: str,
    detail: str = "",
    callout_id: int | None = None,
    batch: Sequence[int] = (),
    reason: str = "",
    chain_id: int | None = None,
) -> None:
    """A bulk action has one entry for each `batch` of callouts, which keeps it quick and the log readable."""
    given = reason.strip() and f"{_BEFORE_REASON}{storable(reason.strip(), 4 * MAX_REASON)}"
    detail = "; ".join(filter(None, [storable(detail, 1000), given]))
    values = {"actor": storable(actor, 100), "action": action, "detail": detail}
    many = {"batch": batch, "batch_first": min(batch), "batch_last": max(batch)} if batch else {}
    tx.execute(insert(audit), at=tx.now, callout_id=callout_id, chain_id=chain_id, **values, **many)


def entries(tx: Tx, limit: int = 50, cursor: int | None = None) -> Page[AuditEntry]:
    return page(tx, _ENTRIES, audit.c.id, AuditEntry.model_validate, limit, cursor)


def of_callout(tx: Tx, callout_id: int) -> list[AuditEntry]:
    """Newest first, with the bulk actions that changed it."""
    own = tx.execute(_ENTRIES.where(audit.c.callout_id == callout_id)).mappings().all()
    around = select(audit).where(audit.c.batch_last >= callout_id, audit.c.batch_first <= callout_id)
    in_bulk = [row for row in tx.execute(around).mappings() if callout_id in row["batch"]]
    return sorted(map(AuditEntry.model_validate, [*own, *in_bulk]), key=lambda entry: -entry.id)


def of_chain(tx: Tx, chain_id: int, earlier: int) -> list[AuditEntry]:
    """The entries for a chain after a position, newest first."""
    query = _ENTRIES.where(audit.c.id > still_valid(tx, earlier), audit.c.chain_id == chain_id)
    return list(map(AuditEntry.model_validate, tx.execute(query.order_by(audit.c.id.desc())).mappings()))


def last_of(tx: Tx, actions: Collection[str]) -> AuditEntry | None:
    query = _ENTRIES.where(audit.c.action.in_(actions)).order_by(audit.c.id.desc()).limit(1)
    return next(map(AuditEntry.model_validate, tx.execute(query).mappings()), None)


def position(tx: Tx) -> int:
    """The last entry's id. Entries are written under the gate, so any later one has a higher id."""
    return int(tx.scalar(select(func.max(audit.c.id))) or 0)


def still_valid(tx: Tx, earlier: int) -> int:
    """An earlier position, or 0 if the ids have begun again, as SQLite's do once every entry is pruned."""
    return earlier if earlier <= position(tx) else 0


def since(tx: Tx, earlier: int, actions: Collection[str]) -> list[AuditEntry]:
    """The entries for these actions after a position, newest first."""
    query = _ENTRIES.where(audit.c.id > still_valid(tx, earlier), audit.c.action.in_(actions))
    return list(map(AuditEntry.model_validate, tx.execute(query.order_by(audit.c.id.desc())).mappings()))


def last_actions(tx: Tx, earlier: int) -> dict[int, AuditEntry]:
    """For each callout that was acted on after a position, the last entry."""
    return _by_callout(tx, audit.c.id > still_valid(tx, earlier))


def last_actions_since(tx: Tx, moment: datetime, actions: Collection[str]) -> dict[int, AuditEntry]:
    return _by_callout(tx, (audit.c.at > moment) & audit.c.action.in_(actions))


def _by_callout(tx: Tx, condition: ColumnElement[bool]) -> dict[int, AuditEntry]:
    found: dict[int, AuditEntry] = {}
    for row in tx.execute(select(audit).where(condition).order_by(audit.c.id)).mappings():
        ids = [row["callout_id"]] if row["callout_id"] else row["batch"] or ()
        found |= dict.fromkeys(ids, AuditEntry.model_validate(row))
    return found
