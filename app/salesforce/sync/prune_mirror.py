"""Deletes the finished records of the org's callout object, once unchanged for RETENTION_DAYS."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel
from simple_salesforce.format import format_soql

from app.callouts.records import State
from app.core.times import EPOCH
from app.db import Database, clock
from app.logs import log
from app.queue.periodic import PeriodicJob, Rest
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import BATCH, Org
from app.salesforce.sync.mirror import FLOW_FAULT, is_setup_fault

# Records that one step reads and deletes.
CHUNK = 5 * BATCH
# The wait while only an admin can allow pruning.
NEXT_DAY = Rest(24 * 3600)

# With no prefix, our fields may have been merged into an org's own object. Its records have no key.
_FINISHED = format_soql(
    "((State__c IN {} AND Key__c != null) OR State__c = {})",
    [State.DELIVERED.value, State.CANCELLED.value],
    FLOW_FAULT,
)


class Slice(BaseModel):
    """A range of SystemModstamp, which is indexed, and the last record that was read in it."""

    since: datetime
    until: datetime
    after_id: str | None = None

    def condition(self) -> str:
        bounds = format_soql("SystemModstamp >= {} AND SystemModstamp < {}", self.since, self.until)
        return bounds + format_soql(" AND Id > {}", self.after_id) if self.after_id else bounds

    def first_half(self) -> "Slice | None":
        seconds = (self.until - self.since).total_seconds() // 2
        return Slice(since=self.since, until=self.since + timedelta(seconds=seconds)) if seconds else None

    def following(self) -> "Slice":
        """Twice as long, so that a walk speeds up again after a crowded time."""
        return Slice(since=self.until, until=self.until + 2 * (self.until - self.since))


@dataclass
class PruneMirror(PeriodicJob):
    name = "mirror retention"

    db: Database
    org: Org
    kept: timedelta
    interval: float

    def run(self, cursor: dict[str, Any] | None) -> dict[str, Any] | Rest | None:
        if self.org.settings.callout_mirror == "off":
            return None
        with self.db.read() as tx:
            if not clock.is_trusted(tx):
                return None
            cutoff = (tx.now - self.kept).replace(microsecond=0)
        place = Slice.model_validate(cursor) if cursor else Slice(since=EPOCH, until=cutoff)
        place.until = min(place.until, cutoff)
        if place.until <= place.since:
            return None
        sobject = self.org.current_settings().org_names.callout_object
        try:
            ids = self._finished(sobject, place)
        except OrgError as error:
            # The mirror and `doctor` report a missing object.
            if is_setup_fault(error):
                return NEXT_DAY
            half = place.first_half()
            if half is None or error.code not in ("QUERY_TIMEOUT", "TIMEOUT"):
                raise
            return half.model_dump(mode="json")

        if ids:
            if not self.org.describe(sobject)["deletable"]:
                log.info("mirror.not_pruned", reason=f"the integration user may not delete {sobject}")
                return NEXT_DAY
            self._delete(ids)
        if len(ids) == CHUNK:
            return place.model_copy(update={"after_id": ids[-1]}).model_dump(mode="json")
        # The cutoff moves with the clock, so leave the last stretch to the next run.
        if cutoff - place.until <= timedelta(seconds=self.interval):
            return None
        return place.following().model_dump(mode="json")

    def _finished(self, sobject: str, place: Slice) -> list[str]:
        soql = f"SELECT Id FROM {sobject} WHERE {place.condition()} AND {_FINISHED} ORDER BY Id LIMIT {CHUNK}"
        return [record["Id"] for record in self.org.query(soql)]

    def _delete(self, ids: Sequence[str]) -> None:
        """A record that is refused is tried again in the next run."""
        errors: list[OrgError] = []
        for start in range(0, len(ids), BATCH):
            errors += filter(None, self.org.delete(ids[start : start + BATCH]))
        if len(errors) < len(ids):
            log.info("mirror.pruned", count=len(ids) - len(errors))
        if errors:
            log.warning("mirror.refused", count=len(errors), error=str(errors[0]))
