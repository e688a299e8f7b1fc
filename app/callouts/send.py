"""What one attempt of a callout sends. It is read at the claim, and stored with the attempt (G5)."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from app.callouts.fields import digest
from app.callouts.records import set_all
from app.db import Row, Tx, among
from app.db.schema import attempts, callouts


@dataclass(frozen=True, slots=True)
class Send:
    callout_id: int
    number: int
    started_at: datetime
    case_id: str
    agent_id: str
    agent_source: str
    fact: int | None
    forced: int
    fields: dict[str, str]
    body_digest: int
    key_version: int
    idempotency_key: str


_OF_ATTEMPT = (
    "callout_id",
    "number",
    "started_at",
    "agent_id",
    "agent_source",
    "fact",
    "body_digest",
    "key_version",
)
_EARLIER = attempts.alias()
_LAST_NUMBER = select(func.max(_EARLIER.c.number)).where(_EARLIER.c.callout_id == callouts.c.id)
_TO_SEND = (
    select(
        *callouts.c["id", "case_id", "agent_id", "agent_source", "fact", "forced"],
        *callouts.c["idempotency_key", "key_version", "fields", "unknowns"],
        attempts.c.number.label("last_number"),
        attempts.c.key_version.label("last_key_version"),
        attempts.c.body_digest.label("last_digest"),
    )
    .outerjoin_from(
        callouts,
        attempts,
        (attempts.c.callout_id == callouts.c.id) & (attempts.c.number == _LAST_NUMBER.scalar_subquery()),
    )
    .where(among(callouts.c.id, "ids"))
)


def begin_attempts(tx: Tx, callout_ids: Sequence[int], has_default_fields: bool) -> list[Send]:
    """Insert an attempt for each callout. The result is in the order of `callout_ids`."""
    rows = tx.execute(_TO_SEND, ids=callout_ids).all()
    # Drop fields that were fixed before WORKFORCE_FIELDS was cleared, unless the API may have counted them.
    outdated = {row.id for row in rows if has_default_fields and row.fields and not row.unknowns}
    set_all(tx, outdated, fields=None, fields_for=None)
    sends = {row.id: _send(row, None if row.id in outdated else row.fields, tx.now) for row in rows}
    tx.insert(attempts, [{name: getattr(send, name) for name in _OF_ATTEMPT} for send in sends.values()])
    return [sends[callout_id] for callout_id in callout_ids]


def next_request(tx: Tx, callout_id: int, unfixed: dict[str, str]) -> tuple[dict[str, str], str]:
    """For a preview: the fields and the Idempotency-Key. `unfixed` is used if no fields are fixed yet."""
    row = tx.execute(_TO_SEND, ids=[callout_id]).one()
    fields = _fields(row, row.fields) if row.fields or row.last_number else unfixed
    return fields, _versioned(row.idempotency_key, _key_version(row, digest(fields)))


def _send(row: Row, fixed: str | None, now: datetime) -> Send:
    fields = _fields(row, fixed)
    body_digest = digest(fields)
    version = _key_version(row, body_digest)
    return Send(
        row.id,
        (row.last_number or 0) + 1,
        now,
        row.case_id,
        row.agent_id,
        row.agent_source,
        row.fact,
        row.forced,
        fields,
        body_digest,
        version,
        _versioned(row.idempotency_key, version),
    )


def _fields(row: Row, fixed: str | None) -> dict[str, str]:
    return json.loads(fixed) if fixed else {"id": row.case_id, "agentid": row.agent_id}


def _key_version(row: Row, body_digest: int) -> int:
    """An Idempotency-Key is never used with two bodies: an API would refuse or skip the second."""
    version: int = max(row.key_version, row.last_key_version or 0)
    is_used = row.last_key_version == version and row.last_digest not in (None, body_digest)
    return version + 1 if is_used else version


def _versioned(idempotency_key: str, version: int) -> str:
    return f"{idempotency_key}-{version}" if version else idempotency_key
