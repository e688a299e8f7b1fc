"""Binds a database to its org.

A sandbox has the same Case ids as the org it was copied from. So its database, pointed at production, would
send test closures and overwrite real keys.
"""

from functools import partial

from sqlalchemy import Connection, delete, exists, select, update

from app.callouts.records import idempotency_key
from app.core.errors import RelayError
from app.db import Database, Tx, audit, checkpoints, schema
from app.db import migrate as migrations
from app.db.checkpoints import Name
from app.db.schema import callouts, events, facts, periodic_jobs, users
from app.settings import PREFIX

# How many of the newest callouts have their idempotency keys tried.
_SAMPLE = 200
_NOT_ABOUT_THE_ORG = (Name.ALERTS, Name.AUDIT_LOGGED)


def migrate(db: Database, org_id: str | None) -> None:
    """Another org's database is left as it was, so that its own release can still open it."""
    migrations.migrate(db, partial(require, org_id=org_id) if org_id else None)


def require(connection: Connection, org_id: str) -> None:
    """Raise `RelayError` if the database holds another org's closures."""
    bound = connection.scalar(select(schema.checkpoints.c.value).where(schema.checkpoints.c.name == Name.ORG))
    if bound is None:
        _require_keys_of(connection, org_id)
    elif bound != org_id and connection.scalar(select(exists(callouts.select()) | exists(facts.select()))):
        raise _refusal(f"org {bound}", org_id)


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


def _require_keys_of(connection: Connection, org_id: str) -> None:
    """0.1 stored no org, but each idempotency key is a hash of the org, a Case and a time."""
    newest = select(*callouts.c["case_id", "closed_at", "idempotency_key"]).order_by(callouts.c.id.desc())
    sample = connection.execute(newest.limit(_SAMPLE)).all()
    for callout in sample:
        case_id = callout.case_id
        # The closure's time may have been corrected since. The event log then has the one in the key.
        logged = select(events.c.changed_at, events.c.closed_at).where(events.c.case_id == case_id)
        times = {callout.closed_at, *(time for row in connection.execute(logged) for time in row if time)}
        keys = {
            idempotency_key(org_id, case_id, time, dated, ()) for time in times for dated in (True, False)
        }
        if callout.idempotency_key in keys:
            return
    if sample:
        raise _refusal("another org", org_id)


def _forget_org(tx: Tx) -> None:
    for name in Name:
        if name not in _NOT_ABOUT_THE_ORG:
            checkpoints.clear(tx, name)
    tx.execute(delete(users))
    tx.execute(update(periodic_jobs).values(cursor=None))


def _refusal(owner: str, org_id: str) -> RelayError:
    return RelayError(
        f"the database holds the closures of {owner}, but {PREFIX}SALESFORCE_ORG_ID is {org_id}; "
        f"correct that, or give this org a database of its own in {PREFIX}DATABASE_URL"
    )
