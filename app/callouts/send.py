"""What one attempt of a callout sends. It is read at the claim, and stored with the attempt (G5)."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import func, select

from app.callouts import fields
from app.callouts.received import API_LACKS_IT
from app.callouts.records import AGENT_TO_SEND, QUEUED, SEND_JOB
from app.db import Row, Tx, among, clock
from app.db.schema import attempts, callouts
from app.queue import periodic, store
from app.queue.lanes import Lane

# The periodic job that reads receipts from the org.
READ_RECEIPTS = "receipts"


class Dispatch(NamedTuple):
    callout_id: int
    number: int
    started_at: datetime
    # The same moment by the org's clock, which dates a delivery. Ours may be wrong, or be set meanwhile.
    org_time: datetime
    case_id: str
    agent_id: str
    agent_source: str
    forced: int
    fields: dict[str, str]
    encoding: str
    body_digest: int
    key_version: int
    idempotency_key: str


_OF_ATTEMPT = (
    "callout_id",
    "number",
    "started_at",
    "agent_id",
    "agent_source",
    "encoding",
    "body_digest",
    "key_version",
)
_EARLIER = attempts.alias()
_LAST_NUMBER = select(func.max(_EARLIER.c.number)).where(_EARLIER.c.callout_id == callouts.c.id)
WITH_LAST_ATTEMPT = callouts.outerjoin(
    attempts,
    (attempts.c.callout_id == callouts.c.id) & (attempts.c.number == _LAST_NUMBER.scalar_subquery()),
)
_TO_SEND = (
    select(
        *callouts.c["id", "case_id", "forced"],
        *AGENT_TO_SEND,
        *callouts.c["idempotency_key", "key_version", "fields", "fields_for", "checked_gap"],
        attempts.c.number.label("last_number"),
        attempts.c.key_version.label("last_key_version"),
        attempts.c.body_digest.label("last_digest"),
        attempts.c.encoding.label("last_encoding"),
    )
    .select_from(WITH_LAST_ATTEMPT)
    .where(among(callouts.c.id, "ids"))
)


def begin_attempts(tx: Tx, callout_ids: Sequence[int]) -> dict[int, Dispatch]:
    """Insert an attempt for each claimed callout, or put its job aside until the org has been asked."""
    rows = {row.id: row for row in tx.execute(_TO_SEND, ids=callout_ids)}
    if unchecked := {ref for ref, row in rows.items() if awaits_receipt(tx, row)}:
        store.move(tx, SEND_JOB, unchecked, Lane.AWAITS_RECEIPT)
        periodic.wake(tx, READ_RECEIPTS)
    bodies = fields.fix_or_put_aside(tx, [row for ref, row in rows.items() if ref not in unchecked])
    sends = {ref: _send(tx, rows[ref], body) for ref, body in bodies.items()}
    tx.insert(attempts, [{name: getattr(send, name) for name in _OF_ATTEMPT} for send in sends.values()])
    return sends


def next_request(tx: Tx, callout_id: int, unfixed: dict[str, str]) -> tuple[dict[str, str], str]:
    """For a preview: the fields and the Idempotency-Key. `unfixed` are the fields as the org has them now."""
    query = _TO_SEND.add_columns(callouts.c.state, API_LACKS_IT.label("is_unreceived"))
    row = tx.execute(query, ids=[callout_id]).one()
    # A resend reads the values again, unless the API may have received them.
    stay_fixed = fields.are_fixed(tx, row) and (row.state in QUEUED or not row.is_unreceived)
    send = _send(tx, row, json.loads(row.fields) if stay_fixed else unfixed)
    return send.fields, send.idempotency_key


def awaits_receipt(tx: Tx, row: Row) -> bool:
    """After a gap, only its Case's receipt tells whether a closure has been sent already."""
    return tx.shared.org_connected and row.checked_gap != tx.gate.gap_ended_at and not row.forced


def key_as_sent(idempotency_key: str, version: int) -> str:
    return f"{idempotency_key}-{version}" if version else idempotency_key


def _send(tx: Tx, row: Row, body: dict[str, str]) -> Dispatch:
    encoding, body_digest = tx.shared.workforce_encoding, fields.digest(body)
    version = _key_version(row, body_digest, encoding)
    return Dispatch(
        row.id,
        (row.last_number or 0) + 1,
        tx.now,
        clock.org_now(tx),
        row.case_id,
        row.agent_id,
        row.agent_source,
        row.forced,
        body,
        encoding,
        body_digest,
        version,
        key_as_sent(row.idempotency_key, version),
    )


def _key_version(row: Row, body_digest: int, encoding: str) -> int:
    """An Idempotency-Key is never used with two bodies: an API would refuse or skip the second."""
    version: int = max(row.key_version, row.last_key_version or 0)
    is_same_body = (row.last_digest, row.last_encoding) == (body_digest, encoding)
    return version + 1 if row.last_key_version == version and not is_same_body else version
