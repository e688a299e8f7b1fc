"""Keeps a record of the org's callout object for each callout that an admin should see."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select, update

from app.callouts.records import State
from app.core.times import iso
from app.core.wording import in_words
from app.db import Database, Row, Tx, among, checkpoints
from app.db.schema import MIRROR_BEHIND, attempts, callouts, lookups
from app.logs import log
from app.queue import periodic
from app.queue.periodic import PeriodicJob, Rest
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH, Org, Record

ERROR_LENGTH = 255
RESEND_REQUESTS = "resend requests"
# In `mirrored_count`, for a callout whose record is still to be created. No callout has this count.
NO_RECORD = -1
# The state of a record that the Flow writes when one of its steps fails. It has no callout.
FLOW_FAULT = "flow_fault"
# Intervals to wait after a refusal that only an admin can fix, since asking costs a call each time.
REST = 10
# A record whose Case is gone can never be written.
_CASE_GONE = ("ENTITY_IS_DELETED", "INVALID_CROSS_REFERENCE_KEY")

_OTHER = attempts.alias()
_NUMBERS = select(_OTHER.c.number).where(_OTHER.c.callout_id == callouts.c.id).correlate(callouts)
# Without `agent_id`, which MIRROR_BEHIND names and cannot qualify.
_MADE = select(*attempts.c["callout_id", "number", "started_at", "status_code"]).subquery()
_IS_LAST = _MADE.c.number.in_(_NUMBERS.order_by(_OTHER.c.number.desc()).limit(1))
_BEHIND = (
    select(
        *callouts.c["id", "case_id", "idempotency_key", "state", "agent_id"],
        *callouts.c["reason", "reason_detail", "mirrored_state", "mirrored_agent_id", "mirrored_count"],
        (callouts.c.failures + callouts.c.forced).label("changes"),
        *_MADE.c["number", "started_at", "status_code"],
    )
    .outerjoin_from(callouts, _MADE, (_MADE.c.callout_id == callouts.c.id) & _IS_LAST)
    # Leave out held callouts whose lookup has yet to run, since it may release them.
    .where(
        MIRROR_BEHIND, (callouts.c.state != State.HELD) | callouts.c.case_id.not_in(select(lookups.c.case_id))
    )
    .order_by(callouts.c.id)
)


@dataclass
class Mirror(PeriodicJob):
    name, judged_by_run = "mirror", True

    db: Database
    org: Org
    interval: float
    _was_refused: bool = False

    def run(self, cursor: tuple[int, str | None] | None) -> tuple[int, str | None] | Rest | None:
        """The cursor is the last callout's id, and the run's first refusal."""
        after, refusal = cursor or (0, None)
        mode = self.org.settings.callout_mirror
        if mode == "off":
            return None
        if mode == "all":
            with self.db.write() as tx:
                _take_in(tx, BATCH)
        with self.db.read() as tx:
            rows = tx.execute(_BEHIND.where(callouts.c.id > after).limit(BATCH)).all()
        try:
            refusals = self._upsert(rows) if rows else []
        except OrgError as error:
            if not error.is_refusal:
                raise
            log.warning("mirror.refused", count=len(rows), error=str(error))
            return Rest(REST * self.interval, str(error))
        refusal = refusal or next(map(str, refusals), None)
        if len(rows) == BATCH:
            return rows[-1].id, refusal
        # A record that is refused once may only have been locked.
        intervals, self._was_refused = REST if self._was_refused else 1, refusal is not None
        return Rest(intervals * self.interval, refusal) if refusal else None

    def _upsert(self, rows: Sequence[Row]) -> list[OrgError]:
        """Returns the errors of the records that are to be tried again."""
        sobject = self.org.current_settings().org_names.callout_object
        self.org.require_allowance()
        if ticked := self._ticked(sobject, rows):
            rows = [row for row in rows if row.idempotency_key not in ticked]
            with self.db.write() as tx:
                periodic.wake(tx, RESEND_REQUESTS)
        errors = self.org.upsert(sobject, "Key__c", list(map(_record, rows))) if rows else []
        settled = [
            row for row, error in zip(rows, errors, strict=True) if not error or error.code in _CASE_GONE
        ]
        with self.db.write() as tx:
            _note_mirrored(tx, settled)
        refused = [error for error in errors if error]
        if refused:
            log.warning("mirror.refused", count=len(refused), error=str(refused[0]))
        return [error for error in refused if error.code not in _CASE_GONE]

    def _ticked(self, sobject: str, rows: Sequence[Row]) -> set[str]:
        """The records whose agent must not be overwritten yet, because an admin may have typed it."""
        keys = [
            row.idempotency_key
            for row in rows
            if row.mirrored_state
            and row.mirrored_count != NO_RECORD
            and row.agent_id != row.mirrored_agent_id
        ]
        soql = f"SELECT Key__c FROM {sobject} WHERE Resend__c = true AND Key__c IN {{}}"
        return {record["Key__c"] for record in self.org.query(soql, keys)} if keys else set()


def _note_mirrored(tx: Tx, rows: list[Row]) -> None:
    mirrored = [
        {"id": r.id, "mirrored_state": r.state, "mirrored_count": r.changes, "mirrored_agent_id": r.agent_id}
        for r in rows
    ]
    tx.update(callouts, mirrored)


def _take_in(tx: Tx, limit: int) -> None:
    """Mark the next callouts as mirrored but behind, whatever their state."""
    saved = checkpoints.get(tx, checkpoints.Name.MIRRORED)
    newer = select(callouts.c.id).where(callouts.c.id > (saved.value if saved else 0)).order_by(callouts.c.id)
    if ids := tx.execute(newer.limit(limit)).scalars().all():
        unmirrored = among(callouts.c.id, ids), callouts.c.mirrored_state.is_(None)
        tx.execute(
            update(callouts)
            .where(*unmirrored)
            .values(mirrored_state=callouts.c.state, mirrored_count=NO_RECORD)
        )
        checkpoints.put(tx, checkpoints.Name.MIRRORED, ids[-1])


def error_text(text: str) -> str:
    """As much as Last_Error__c holds. Salesforce counts a text's length in UTF-16 units."""
    return text.encode("utf-16-le")[: 2 * ERROR_LENGTH].decode("utf-16-le", "ignore")


def _record(row: Row) -> Record:
    reason = in_words(row.reason, row.reason_detail)
    # Do not overwrite an agent that an admin may have typed, unless ours has changed or was sent.
    has_our_agent = row.mirrored_state is not None and row.agent_id == row.mirrored_agent_id
    agent = {} if has_our_agent and row.state != State.DELIVERED else {"Agent_Id__c": row.agent_id}
    return {
        "Key__c": row.idempotency_key,
        "Case__c": row.case_id,
        "State__c": row.state,
        **agent,
        "Attempts__c": row.number or 0,
        "Last_Attempt_At__c": row.started_at and iso(row.started_at),
        "Last_Status_Code__c": row.status_code,
        "Last_Error__c": reason and error_text(reason),
    }
