"""Binds a database to its org.

A sandbox has the same Case ids as the org it was copied from. So its database, pointed at production, would
send test closures and overwrite real keys.
"""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Executable, Result, Text, column, delete, exists, inspect, select, update

from app.callouts.records import idempotency_key
from app.core.errors import RelayError
from app.db import Database, Tx, audit, checkpoints
from app.db.checkpoints import Name
from app.db.schema import callouts, events, facts, periodic_jobs, users
from app.settings import PREFIX

# How many of the newest callouts have their idempotency keys tried.
_SAMPLE = 200
_KEY_COLUMN_IN_0_1_0 = "closure_key"
_NOT_ABOUT_THE_ORG = (Name.ALERTS, Name.ORIGIN)


def require(tx: Tx, org_id: str) -> None:
    """Raise `RelayError` if the database holds another org's closures."""
    bound = checkpoints.get(tx, Name.ORG)
    if bound is None:
        _require_keys_of(org_id, tx.execute, callouts.c.idempotency_key.name)
    elif bound.value != org_id and tx.scalar(select(exists(callouts.select()) | exists(facts.select()))):
        raise _refusal(f"org {bound.value}", org_id)


def require_before_upgrade(db: Database, org_id: str) -> None:
    """`require` for a database with the schema of 0.1.0, which could not use it again once it is migrated."""
    if db.file and not db.file.exists():
        return
    with db.outages(), db.backend.reader.connect() as connection:
        tables = inspect(connection)
        columns = tables.get_columns(callouts.name) if tables.has_table(callouts.name) else []
        if any(each["name"] == _KEY_COLUMN_IN_0_1_0 for each in columns):
            _require_keys_of(org_id, connection.execute, _KEY_COLUMN_IN_0_1_0)


def bind(tx: Tx, org_id: str) -> None:
    """A database with no closures may change its org, so a first start with a mistyped id does no harm."""
    require(tx, org_id)
    bound = checkpoints.get(tx, Name.ORG)
    if bound and bound.value == org_id:
        return
    if bound:
        _forget_org(tx)
        audit.record(tx, audit.SERVICE, "setting", f"SALESFORCE_ORG_ID: from {bound.value} to {org_id}")
    checkpoints.put(tx, Name.ORG, org_id)


def _require_keys_of(org_id: str, execute: Callable[[Executable], Result[Any]], key_column: str) -> None:
    """0.1.0 stored no org id, but each idempotency key is a hash of it, a Case and a time."""
    newest = select(callouts.c.case_id, callouts.c.closed_at, column(key_column, Text).label("key"))
    sample = execute(newest.order_by(callouts.c.id.desc()).limit(_SAMPLE)).all()
    for callout in sample:
        case_id = callout.case_id
        # The closure's time may have been corrected since. The event log then has the one in the key.
        logged = select(events.c.changed_at, events.c.closed_at).where(events.c.case_id == case_id)
        times = {callout.closed_at, *(time for row in execute(logged) for time in row if time)}
        keys = {
            idempotency_key(org_id, case_id, time, dated, ()) for time in times for dated in (True, False)
        }
        if callout.key in keys:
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
