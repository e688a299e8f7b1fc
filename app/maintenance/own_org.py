"""Binds a database to its org.

A sandbox has the same Case ids as the org it was copied from. So its database, pointed at production, would
send test closures and overwrite real keys.
"""

from functools import partial

from sqlalchemy import Connection, delete, exists, select, update

from app.core.errors import RelayError
from app.db import Database, Tx, audit, checkpoints, schema
from app.db import migrate as migrations
from app.db.checkpoints import Name
from app.db.schema import callouts, facts, periodic_jobs, users
from app.settings import PREFIX, StorageSettings

_NOT_ABOUT_THE_ORG = (Name.ALERTS, Name.AUDIT_LOGGED)


def migrate(db: Database, settings: StorageSettings) -> None:
    """Another org's database is left as it was, so that its own release can still open it."""
    org_id = settings.salesforce_org_id
    migrations.migrate(db, settings, partial(require, org_id=org_id) if org_id else None)


def require(connection: Connection, org_id: str) -> None:
    """Raise `RelayError` if the database holds another org's closures."""
    bound = connection.scalar(select(schema.checkpoints.c.value).where(schema.checkpoints.c.name == Name.ORG))
    has_closures = select(exists(callouts.select()) | exists(facts.select()))
    if bound not in (None, org_id) and connection.scalar(has_closures):
        raise RelayError(
            f"the database holds the closures of org {bound}, but {PREFIX}SALESFORCE_ORG_ID is {org_id}; "
            f"correct that, or give this org a database of its own in {PREFIX}DATABASE_URL"
        )


def bind(tx: Tx, org_id: str) -> None:
    """A database with no closures may change its org, so a first start with a mistyped id does no harm."""
    require(tx.connection, org_id)
    bound = checkpoints.get(tx, Name.ORG)
    if bound and bound.value == org_id:
        return
    if bound:
        _forget_org(tx)
        audit.record(tx, audit.SERVICE, "setting", f"SALESFORCE_ORG_ID: from {bound.value} to {org_id}")
    checkpoints.put(tx, Name.ORG, org_id)


def _forget_org(tx: Tx) -> None:
    for name in Name:
        if name not in _NOT_ABOUT_THE_ORG:
            checkpoints.clear(tx, name)
    tx.execute(delete(users))
    tx.execute(update(periodic_jobs).values(cursor=None))
