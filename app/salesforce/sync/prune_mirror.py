"""Deletes the finished records of the org's callout object, once unchanged for RETENTION_DAYS."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from simple_salesforce.format import format_soql

from app.callouts.records import State
from app.core.times import EPOCH, iso
from app.db import Database, clock
from app.logs import log
from app.queue.periodic import PeriodicJob, Rest
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org, in_batches
from app.salesforce.client.walk import Walk
from app.salesforce.sync.mirror import FLOW_FAULT

# The wait while only an admin can allow pruning.
NEXT_DAY = Rest(24 * 3600)

# With no prefix, our fields may have been merged into an org's own object. Its records have no key.
_FINISHED = format_soql(
    "((State__c IN {} AND Key__c != null) OR State__c = {})",
    [State.DELIVERED.value, State.CANCELLED.value],
    FLOW_FAULT,
)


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
            if clock.awaits_org_time(tx):
                return Rest(self.org.settings.writeback_interval)
            cutoff = (clock.age_now(tx) - self.kept).replace(microsecond=0)
        self.org.require_allowance()
        place = Walk.model_validate(cursor) if cursor else Walk(since=EPOCH, until=cutoff)
        sobject, until = self.org.current_settings().org_names.callout_object, min(place.until, cutoff)
        select = (
            f"SELECT Id, SystemModstamp FROM {sobject} WHERE {_FINISHED} AND SystemModstamp < {iso(until)}"
        )
        try:
            rows, following = place.step(
                "SystemModstamp", lambda rest: list(self.org.query(f"{select} AND {rest}")), until
            )
        except OrgError as error:
            # The mirror and `doctor` report a missing object.
            if error.is_refusal:
                return NEXT_DAY
            raise
        if rows:
            if not self.org.describe(sobject).deletable:
                log.info("mirror.not_pruned", reason=f"the integration user may not delete {sobject}")
                return NEXT_DAY
            self._delete([row["Id"] for row in rows])
        return following.as_cursor() if following else None

    def _delete(self, ids: Sequence[str]) -> None:
        """A record that is refused is tried again in the next run."""
        errors: list[OrgError] = []
        for batch in in_batches(ids):
            errors += filter(None, self.org.delete(batch))
        if len(errors) < len(ids):
            log.info("mirror.pruned", count=len(ids) - len(errors))
        if errors:
            log.warning("mirror.refused", count=len(errors), error=str(errors[0]))
