"""The audit log. An entry is written in the same transaction as the change that it describes."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import insert, select

from app.core.redaction import storable
from app.db.database import Tx
from app.db.paging import Page, page
from app.db.schema import audit

# The actor for what the service does by itself.
SERVICE = "caserelay"


class AuditEntry(BaseModel):
    id: int
    at: datetime
    actor: str
    action: str
    callout_id: int | None
    detail: str


def record(tx: Tx, actor: str, action: str, detail: str = "", callout_id: int | None = None) -> None:
    values = {"actor": storable(actor, 100), "action": action, "detail": storable(detail, 1000)}
    tx.execute(insert(audit).values(at=tx.now, callout_id=callout_id, **values))


def entries(
    tx: Tx, limit: int = 50, cursor: int | None = None, callout_id: int | None = None
) -> Page[AuditEntry]:
    query = select(audit) if callout_id is None else select(audit).where(audit.c.callout_id == callout_id)
    return page(tx, query, audit.c.id, AuditEntry.model_validate, limit, cursor)
