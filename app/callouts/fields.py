"""Fixes a request's fields before its first attempt, when WORKFORCE_FIELDS is not the default.

Values that are stored here already are taken when the job is claimed. A callout that needs others is moved to
a lane of its own, until `app.salesforce.sync.fields` has read them.
"""

import json
from collections.abc import Collection, Mapping
from datetime import datetime
from zlib import crc32

from sqlalchemy import select

from app.callouts.records import SEND_JOB
from app.core import fields
from app.core.times import iso
from app.db import Row, Tx, among, shared_settings
from app.db.schema import callouts, users
from app.lanes import Lane
from app.queue import store
from app.settings import Settings

# Values by their source, such as "Agent.Email".
Values = dict[str, str]

_COLUMNS = ("id", "case_id", "case_number", "closed_at", "agent_id", "by_operator", "unknowns", "fields_for")
_CALLOUTS = (
    select(*callouts.c[_COLUMNS], users.c.name, users.c.email)
    .outerjoin_from(callouts, users, users.c.id == callouts.c.agent_id)
    .where(among(callouts.c.id, "ids"))
)


def mapping_in_force(tx: Tx, settings: Settings) -> dict[str, str]:
    mapping: dict[str, str] = shared_settings.one(tx, settings, "workforce_fields")
    return mapping


def digest(*values: object) -> int:
    """A checksum of 31 bits, so that it fits an integer column."""
    return crc32(ascii(values).encode()) >> 1


def own_values(case_id: str, case_number: str | None, closed_at: datetime, agent_id: str) -> Values:
    values = {fields.CASE_ID: case_id, fields.AGENT_ID: agent_id, fields.CLOSED_AT: iso(closed_at)}
    return values | ({fields.CASE_NUMBER: case_number} if case_number else {})


def fix_or_put_aside(tx: Tx, settings: Settings, callout_ids: Collection[int]) -> set[int]:
    """Take claimed callouts, and return those whose jobs were put aside."""
    mapping = mapping_in_force(tx, settings)
    if mapping == fields.DEFAULT_FIELDS or not callout_ids:
        return set()
    can_ask = settings.salesforce_url is not None or fields.needs_org(mapping)
    fixed, unread = [], set()
    for row in tx.execute(_CALLOUTS, ids=callout_ids).all():
        # After an unknown attempt, only an operator changes the body.
        if row.unknowns or row.fields_for == digest(mapping, row.agent_id):
            continue
        values = _stored_values(row)
        if can_ask and any(source not in values for source in mapping.values()):
            unread.add(row.id)
        else:
            fixed.append(as_row(row.id, row.agent_id, mapping, values))
    tx.update(callouts, fixed)
    store.move(tx, SEND_JOB, unread, Lane.UNREAD)
    return unread


def request(mapping: Mapping[str, str], values: Values) -> dict[str, str]:
    return {name: values.get(source, "") for name, source in mapping.items()}


def as_row(callout_id: int, agent_id: str, mapping: Mapping[str, str], values: Values) -> dict[str, object]:
    fixed = json.dumps(request(mapping, values))
    return {"id": callout_id, "fields": fixed, "fields_for": digest(mapping, agent_id)}


def _stored_values(row: Row) -> Values:
    values = own_values(row.case_id, row.case_number, row.closed_at, row.agent_id)
    # An operator may have just corrected the user in the org, which our copy would not show yet.
    copied = {} if row.by_operator else {fields.AGENT_NAME: row.name, fields.AGENT_EMAIL: row.email}
    return values | {source: value for source, value in copied.items() if value}
