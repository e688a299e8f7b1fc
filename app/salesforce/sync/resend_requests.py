"""Resends the callouts whose `Resend__c` box an admin has checked: once, even if it cannot be cleared."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from app.callouts import actions
from app.core.errors import Conflict, RelayError
from app.core.ids import USER, as_id
from app.db import Database, Tx, audit, checkpoints, clock
from app.db.schema import callouts
from app.queue.periodic import PeriodicJob, statuses
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org, Record, in_batches

# A checkbox has no index, so only records that changed since this long before the last run are read.
LOOK_BACK = timedelta(days=1)

_FIELDS = "Id, Case__c, Key__c, Agent_Id__c"


@dataclass
class ResendRequests(PeriodicJob):
    name = "resend requests"

    db: Database
    org: Org
    interval: float

    def run(self, cursor: None) -> None:
        org, db = self.org, self.db
        if org.settings.callout_mirror == "off":
            return
        sobject = org.current_settings().org_names.callout_object
        soql = f"SELECT {_FIELDS} FROM {sobject} WHERE Resend__c = true AND SystemModstamp >= {{}}"
        try:
            requested = list(org.query(soql, self._last_run() - LOOK_BACK))
        except OrgError as error:
            # An org without the object has no requests.
            if error.is_refusal:
                return
            raise

        with db.write() as tx:
            saved = checkpoints.get(tx, checkpoints.Name.OBEYED)
            obeyed = {record["Id"] for record in requested}.intersection(saved.value if saved else ())
            checkpoints.put(tx, checkpoints.Name.OBEYED, list(obeyed))
        refusals: list[OrgError] = []
        for records in in_batches(requested):
            batch = {record["Id"]: record for record in records}
            with db.write() as tx:
                for record in batch.values():
                    if record["Id"] not in obeyed:
                        _resend(tx, sobject, record)
                obeyed.update(batch)
                checkpoints.put(tx, checkpoints.Name.OBEYED, list(obeyed))
            errors = org.update(sobject, [{"id": record_id, "Resend__c": False} for record_id in batch])
            refusals += filter(None, errors)
            obeyed -= {record_id for record_id, error in zip(batch, errors, strict=True) if not error}
            with db.write() as tx:
                checkpoints.put(tx, checkpoints.Name.OBEYED, list(obeyed))
        if refusals:
            raise RelayError(f"a Resend__c box was obeyed, but cannot be cleared: {refusals[0]}")

    def _last_run(self) -> datetime:
        with self.db.read() as tx:
            completed = {job.name: job.completed_at for job in statuses(tx)}
            return (completed.get(self.name) or tx.now) - clock.skew(tx)


def _resend(tx: Tx, sobject: str, record: Record) -> None:
    mirrored = select(callouts.c.id, callouts.c.agent_id, callouts.c.mirrored_state).where(
        callouts.c.case_id == as_id(record["Case__c"]), callouts.c.idempotency_key == record["Key__c"]
    )
    if callout := tx.execute(mirrored).first():
        # An admin may name the agent on the record. Ignore it if we have corrected ours since mirroring.
        stale = callout.agent_id and not callout.mirrored_state
        agent_id = None if stale else as_id(record["Agent_Id__c"], USER)
        actor = f"{sobject} {record['Id']}"
        try:
            actions.resend(tx, callout.id, actor, agent_id=agent_id)
        except Conflict as refusal:
            audit.record(tx, actor, "resend_refused", str(refusal), callout.id)
