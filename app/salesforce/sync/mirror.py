"""Keeps a `Callout__c` record for each callout that an admin should see."""

from collections.abc import Sequence

from sqlalchemy import select, update

from app.callouts.records import State, mirror_again
from app.core.times import iso
from app.db import Database, Row, Tx, among, checkpoints
from app.db.schema import MIRROR_BEHIND, attempts, callouts, lookups
from app.jobs import Context, Ouroboros
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH, Org, Record

OBJECT = "Callout__c"
ERROR_LENGTH = 255
# Intervals to wait after a refusal that only an admin can mend, since asking costs a call each time.
REST = 10


_LAST = attempts.alias()
_BEHIND = (
    select(
        *(callouts.c[name] for name in ("id", "case_id", "closure_key", "state", "agent_id", "reason")),
        callouts.c.mirrored_state,
        (callouts.c.failures + callouts.c.forced).label("changes"),
        *(attempts.c[name] for name in ("number", "started_at", "status_code")),
    )
    .outerjoin_from(
        callouts,
        attempts,
        (attempts.c.callout_id == callouts.c.id)
        & attempts.c.number.in_(
            select(_LAST.c.number)
            .where(_LAST.c.callout_id == callouts.c.id)
            .order_by(_LAST.c.number.desc())
            .limit(1)
            .correlate(callouts)
        ),
    )
    # A callout that is held only until its lookup has run is nobody's problem yet.
    .where(
        MIRROR_BEHIND, (callouts.c.state != State.HELD) | callouts.c.case_id.not_in(select(lookups.c.case_id))
    )
    .order_by(callouts.c.id)
)


class Mirror(Ouroboros):
    job_name = "caserelay.mirror"
    chunk_size = BATCH

    def fetch(self, ctx: Context, after: int | None, limit: int) -> Sequence[Row]:
        if ctx.settings.callout_mirror == "off":
            return []
        if after and ctx.shared.pop("exhausted"):
            if ctx.shared.pop("refused", False):
                ctx.next_run_in = REST * ctx.settings.writeback_interval
            return []
        db = ctx.use(Database)
        if ctx.settings.callout_mirror == "all":
            with db.write() as tx:
                _take_in(tx, limit)
        with db.read() as tx:
            rows = tx.execute(_BEHIND.where(callouts.c.id > (after or 0)).limit(limit)).all()
        # What changes during this run waits for the next, rather than going out a record a call.
        ctx.shared["exhausted"] = len(rows) < limit
        return rows

    def key(self, record: Row) -> int:
        return int(record.id)

    def execute(self, ctx: Context, chunk: list[Row]) -> None:
        try:
            errors = ctx.use(Org).upsert(OBJECT, "Key__c", list(map(_record, chunk)))
        except OrgError as error:
            if not is_setup_fault(error):
                raise
            errors, ctx.shared["exhausted"] = [error] * len(chunk), True
        # A record whose Case is gone can never be written. Any other waits for the next run.
        gone = ("ENTITY_IS_DELETED", "INVALID_CROSS_REFERENCE_KEY")
        settled = [row for row, error in zip(chunk, errors, strict=True) if not error or error.code in gone]
        with ctx.use(Database).write() as tx:
            _note_mirrored(tx, settled)
        if refused := [error for error in errors if error]:
            ctx.log.warning("mirror.refused", count=len(refused), error=str(refused[0]))
            ctx.shared["refused"] = any(is_setup_fault(error) and error.code not in gone for error in refused)


def _note_mirrored(tx: Tx, rows: list[Row]) -> None:
    agents = select(callouts.c.id, callouts.c.agent_id).where(among(callouts.c.id, [row.id for row in rows]))
    now = set(map(tuple, tx.execute(agents)))
    tx.update(callouts, [{"id": r.id, "mirrored_state": r.state, "mirrored_count": r.changes} for r in rows])
    # An agent may have been corrected while the call was out.
    mirror_again(tx, [row.id for row in rows if (row.id, row.agent_id) not in now])


def _take_in(tx: Tx, limit: int) -> None:
    """Mark the next callouts as mirrored but behind, whatever their state."""
    saved = checkpoints.get(tx, checkpoints.Name.MIRRORED)
    newer = select(callouts.c.id).where(callouts.c.id > (saved.value if saved else 0)).order_by(callouts.c.id)
    if ids := tx.execute(newer.limit(limit)).scalars().all():
        unmirrored = among(callouts.c.id, ids), callouts.c.mirrored_state.is_(None)
        tx.execute(update(callouts).where(*unmirrored).values(mirrored_state=""))
        checkpoints.put(tx, checkpoints.Name.MIRRORED, ids[-1])


def is_setup_fault(error: OrgError) -> bool:
    return error.permanent or error.code == "NOT_FOUND"


def _record(row: Row) -> Record:
    # Salesforce counts a text's length in UTF-16 units.
    error = row.reason and row.reason.encode("utf-16-le")[: 2 * ERROR_LENGTH].decode("utf-16-le", "ignore")
    # An admin may have typed another agent on the record, which stays until it is obeyed or outdated.
    agent = {} if row.mirrored_state and row.state != State.DELIVERED else {"Agent_Id__c": row.agent_id}
    return {
        "Key__c": row.closure_key,
        "Case__c": row.case_id,
        "State__c": row.state,
        **agent,
        "Attempts__c": row.number or 0,
        "Last_Attempt_At__c": row.started_at and iso(row.started_at),
        "Last_Status_Code__c": row.status_code,
        "Last_Error__c": error,
    }
