"""Reads from the org the values that WORKFORCE_FIELDS names, for the callouts that wait for them."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import select

from app.callouts import records
from app.callouts.fields import Values, as_row, own_values, why_held
from app.callouts.records import AGENT_TO_SEND, State
from app.core.fields import AGENT, AGENT_ID, CASE_ID, CLOSED_AT
from app.db import Database, Row, Tx
from app.db.schema import READY, callouts, jobs
from app.queue.lanes import Lane
from app.queue.periodic import PeriodicJob
from app.queue.store import IN_LINE
from app.salesforce.client.described import distinct
from app.salesforce.client.org import BATCH, Org

_WAITING = (
    select(*callouts.c["id", "case_id", "case_number", "closed_at", "source", "by_operator"], *AGENT_TO_SEND)
    .join_from(jobs, callouts, callouts.c.id == jobs.c.ref)
    .where(READY, jobs.c.lane == Lane.AWAITS_FIELDS)
    .order_by(*IN_LINE)
    .limit(BATCH)
)


class Wanted(NamedTuple):
    case_id: str
    case_number: str | None
    closed_at: datetime
    agent_id: str


@dataclass
class ReadFields(PeriodicJob):
    name = "fields"

    db: Database
    org: Org
    interval: float

    def run(self, cursor: bool | None) -> bool | None:
        with self.db.read() as tx:
            mapping, rows = tx.shared.workforce_fields, tx.execute(_WAITING).all()
        if not rows:
            return None
        wanted = [Wanted(row.case_id, row.case_number, row.closed_at, row.agent_id) for row in rows]
        found = dict(zip(rows, read_values(self.org, mapping, wanted), strict=True))
        with self.db.write() as tx:
            # One that has changed meanwhile stays in the lane, and is read again.
            unchanged = [row for row in tx.execute(_WAITING).all() if row in found]
            _release(tx, mapping, {row: found[row] for row in unchanged})
        return True if len(rows) == BATCH else None


def read_values(org: Org, mapping: Mapping[str, str], wanted: Sequence[Wanted]) -> list[Values]:
    """A record that the org does not show gives no values."""
    own = [own_values(*each) for each in wanted]
    sources = set(mapping.values()) - {CASE_ID, AGENT_ID, CLOSED_AT}
    of_agent = {source for source in sources if source.startswith(AGENT)}
    of_case = {source for source in sources - of_agent if any(source not in values for values in own)}
    cases = _read(org, "Case", "", of_case, {each.case_id for each in wanted})
    agents = _read(org, "User", AGENT, of_agent, {each.agent_id for each in wanted})
    return [
        cases.get(each.case_id, {}) | agents.get(each.agent_id, {}) | values
        for each, values in zip(wanted, own, strict=True)
    ]


def _release(tx: Tx, mapping: Mapping[str, str], found: Mapping[Row, Values]) -> None:
    fixed = []
    for row, values in found.items():
        if hold := why_held(mapping, values, row.by_operator):
            records.withdraw(tx, [row.id], State.HELD, *hold)
        else:
            fixed.append(as_row(row.id, row.agent_id, mapping, values))
    tx.update(callouts, fixed)
    records.stop_waiting_for_org(tx, {row.id: row.source for row in found})


def _read(org: Org, sobject: str, prefix: str, sources: set[str], ids: Collection[str]) -> dict[str, Values]:
    if not sources:
        return {}
    paths = {source: source.removeprefix(prefix) for source in sorted(sources)}
    selected = ", ".join(distinct(["Id", *paths.values()]))
    rows = org.query(f"SELECT {selected} FROM {sobject} WHERE Id IN {{}}", sorted(ids))
    return {row["Id"]: {source: _text(_at(row, path)) for source, path in paths.items()} for row in rows}


def _at(record: Any, path: str) -> Any:
    """Salesforce answers in its own letter case, and with null for a relationship that is empty."""
    for name in path.lower().split("."):
        record = next((value for key, value in (record or {}).items() if key.lower() == name), None)
    return record


def _text(value: Any) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # A lone surrogate can be neither sent nor printed by `preview`.
    return text.encode(errors="replace").decode()
