"""Fixes a request's fields before its first attempt, when WORKFORCE_FIELDS is not the default.

Values that are stored here already are taken when the job is claimed. A callout that needs others is moved to
a lane of its own, until `app.salesforce.sync.fields` has read them.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from zlib import crc32

from sqlalchemy import select

from app.callouts.records import AGENT_TO_SEND, SEND_JOB
from app.core import fields
from app.core.reasons import Held
from app.core.times import iso
from app.db import Row, Tx, among
from app.db.schema import callouts, users
from app.queue import store
from app.queue.lanes import Lane

# Values by their source, such as "Agent.Email".
Values = dict[str, str]

_AGENT_ID = AGENT_TO_SEND[0]
_CALLOUTS = (
    select(
        *callouts.c["id", "case_id", "case_number", "closed_at", "by_operator"],
        _AGENT_ID,
        *users.c["name", "email"],
    )
    .outerjoin_from(callouts, users, users.c.id == _AGENT_ID.element)
    .where(among(callouts.c.id, "ids"))
)


def digest(*values: object) -> int:
    """A checksum of 31 bits, so that it fits an integer column."""
    return crc32(ascii(values).encode()) >> 1


def own_values(case_id: str, case_number: str | None, closed_at: datetime, agent_id: str) -> Values:
    values = {fields.CASE_ID: case_id, fields.AGENT_ID: agent_id, fields.CLOSED_AT: iso(closed_at)}
    return values | ({fields.CASE_NUMBER: case_number} if case_number else {})


def are_fixed(tx: Tx, callout: Row) -> bool:
    """They stay the same on retries, unless the agent or the mapping changes."""
    return bool(callout.fields_for == digest(tx.shared.workforce_fields, callout.agent_id))


def fix_or_put_aside(tx: Tx, claimed: Sequence[Row]) -> dict[int, dict[str, str]]:
    """The request's fields for each claimed callout, except those whose jobs were put aside."""
    mapping = tx.shared.workforce_fields
    if mapping == fields.DEFAULT_FIELDS:
        return {row.id: {"id": row.case_id, "agentid": row.agent_id} for row in claimed}
    bodies = {row.id: json.loads(row.fields) for row in claimed if are_fixed(tx, row)}
    fixed, unread = [], []
    for row in tx.execute(_CALLOUTS, ids=[row.id for row in claimed if row.id not in bodies]).all():
        values = _stored_values(row)
        if tx.shared.org_connected and any(source not in values for source in mapping.values()):
            unread.append(row.id)
        else:
            bodies[row.id] = request(mapping, values)
            fixed.append(as_row(row.id, row.agent_id, mapping, values))
    tx.update(callouts, fixed)
    store.move(tx, SEND_JOB, unread, Lane.AWAITS_FIELDS)
    return bodies


def why_held(mapping: Mapping[str, str], values: Values, by_operator: bool) -> tuple[Held, str | None] | None:
    """The reason, and its detail."""
    for source in mapping.values():
        if source.startswith(fields.AGENT) and not values.get(source, "").strip():
            return Held.EMPTY_USER_FIELD, source.removeprefix(fields.AGENT)
    is_hidden = any(source not in values for source in mapping.values())
    return (Held.HIDDEN_FIELDS, None) if is_hidden and not by_operator else None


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
