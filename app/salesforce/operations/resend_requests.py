"""Resends the callouts whose `Resend__c` box an admin has checked: once, even if it cannot be cleared."""

from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from app.core.errors import Conflict, NotFound, RelayError
from app.core.ids import as_id
from app.db import Database, DatabaseUnavailable, Tx, audit, checkpoints, clock
from app.db.schema import callouts
from app.operations import actions
from app.operations.actions import Action
from app.operations.verbs import Verb
from app.queue.periodic import PeriodicJob, statuses
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org, Record, in_batches
from app.salesforce.operations.chosen_agent import chosen_agent
from app.salesforce.sync.mirror import RESEND_REQUESTS, error_text

# A checkbox has no index, so only records that changed since this long before the last run are read.
LOOK_BACK = timedelta(days=1)

_BAD_AGENT = "its Agent Id does not name one agent"
_FIELDS = "Id, Case__c, Key__c, Agent_Id__c"


class _Request(NamedTuple):
    callout_id: int | None
    agent_id: str | None = None
    refusal: str | None = None


@dataclass
class ResendRequests(PeriodicJob):
    name = RESEND_REQUESTS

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
            new = {record_id: self._read(batch[record_id]) for record_id in batch if record_id not in obeyed}
            with db.write() as tx:
                answers = {
                    each: _resend(tx, Action(Verb.RESEND, f"{sobject} {each}", org.settings), request)
                    for each, request in new.items()
                }
                obeyed.update(batch)
                checkpoints.put(tx, checkpoints.Name.OBEYED, list(obeyed))
            cleared = [{"id": each, "Resend__c": False, **answers.get(each, {})} for each in batch]
            errors = org.update(sobject, cleared)
            refusals += filter(None, errors)
            obeyed -= {record_id for record_id, error in zip(batch, errors, strict=True) if not error}
            with db.write() as tx:
                checkpoints.put(tx, checkpoints.Name.OBEYED, list(obeyed))
        if refusals:
            raise RelayError(f"a Resend__c box was obeyed, but cannot be cleared: {refusals[0]}")

    def _read(self, record: Record) -> _Request:
        """Outside the gate, since the org may be asked about the agent."""
        mirrored = select(callouts.c.id, callouts.c.agent_id, callouts.c.mirrored_agent_id).where(
            callouts.c.case_id == as_id(record["Case__c"]), callouts.c.idempotency_key == record["Key__c"]
        )
        with self.db.read() as tx:
            callout = tx.execute(mirrored).first()
        if callout is None:
            return _Request(None, refusal="the service has no such callout, or has pruned it")
        typed = (record["Agent_Id__c"] or "").strip()
        # The agent that the mirror wrote is not the admin's choice, and may have been corrected since.
        if not typed or typed in (callout.agent_id, callout.mirrored_agent_id):
            return _Request(callout.id)
        try:
            agent_id = chosen_agent(self.db, self.org.settings, lambda: nullcontext(Cases(self.org)), typed)
        except (OrgError, DatabaseUnavailable):
            raise
        except RelayError as error:
            return _Request(callout.id, refusal=str(error))
        return _Request(callout.id, agent_id)

    def _last_run(self) -> datetime:
        with self.db.read() as tx:
            completed = {job.name: job.completed_at for job in statuses(tx)}
            return (completed.get(self.name) or tx.now) - clock.skew(tx)


def _resend(tx: Tx, action: Action, request: _Request) -> Record:
    """Returns the fields that tell the admin of a refusal."""
    refusal = request.refusal
    if request.callout_id and not refusal:
        try:
            actions.apply_to_one(tx, request.callout_id, action, agent_id=request.agent_id)
        except (Conflict, NotFound) as error:
            refusal = str(error)
    if refusal is None:
        return {}
    # The audit log is kept for a year, and the refusal of an agent may quote a name or an address.
    is_of_agent = request.callout_id and request.refusal
    audit.record(
        tx, action.actor, "resend_refused", _BAD_AGENT if is_of_agent else refusal, request.callout_id
    )
    return {"Last_Error__c": error_text(f"Not resent: {refusal}")}
