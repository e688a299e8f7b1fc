"""Keeps a key off a Case whose receipt shows that it has this closure's key already, or a later one's."""

from collections.abc import Collection, Iterator
from datetime import datetime

from sqlalchemy import select

from app.core.ids import CASE, parse_id
from app.core.times import parse_time
from app.db import Row, Tx, among
from app.db.schema import facts
from app.salesforce.client.cases import Cases
from app.salesforce.client.errors import OrgError
from app.trigger.facts import SAME_SAVE, Kind
from app.trigger.policy import CLOCK_SKEW

# A Case's id, and the time on its receipt.
Receipt = tuple[str, datetime]


def receipt_for(callout: Row, now: datetime) -> datetime | None:
    """None for a closure that is dated in the future."""
    return callout.closed_at if callout.closed_at <= now + CLOCK_SKEW else None


def is_superseded(callout: Row, receipt: datetime, now: datetime) -> bool:
    closed_at: datetime = receipt_for(callout, now) or callout.created_at
    if callout.forced:
        # Its own earlier receipt may hold an estimate of the time, which was corrected afterwards.
        return receipt > closed_at + SAME_SAVE
    return receipt >= closed_at


def known(tx: Tx, case_ids: Collection[str]) -> list[Receipt]:
    """The receipts that lookups, reconcile and events have shown."""
    query = select(facts.c.case_id, facts.c.at).where(
        among(facts.c.case_id, case_ids), facts.c.kind == Kind.RECEIPT
    )
    return [(row.case_id, row.at) for row in tx.execute(query)]


def fetch(cases: Cases, case_ids: Collection[str]) -> Iterator[Receipt]:
    """The receipts that these Cases have now. It costs one call."""
    field = cases.org.current_settings().org_names.receipt
    if not case_ids or not cases.has_field(field):
        return
    soql = f"SELECT Id, CreatedDate, {field} FROM Case WHERE Id IN {{}} AND {field} != null"
    try:
        records = list(cases.org.query(soql, sorted(case_ids)))
        now = cases.org.now()
        for record in records:
            # The org answers with its own spelling of the field's name.
            values = {name.lower(): value for name, value in record.items()}
            receipt = parse_time(values[field.lower()])
            # A clone has the receipt of the Case that it was copied from.
            if parse_time(record["CreatedDate"]) <= receipt <= now + CLOCK_SKEW:
                yield parse_id(record["Id"], CASE), receipt
    except OrgError as error:
        if error.code != "INVALID_FIELD":
            raise
