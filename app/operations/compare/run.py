"""Runs a comparison over every Case that the export names, or that was delivered within the dates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, takewhile

from sqlalchemy import func, select

from app.callouts.received import Received, of_attempt
from app.callouts.records import State
from app.core.errors import RelayError
from app.core.times import iso
from app.db import Database, Tx, among
from app.db.schema import attempts, callouts
from app.operations.compare.kinds import DifferenceKind
from app.operations.compare.matching import EDGE, ComparedCallout, ComparedRequest, Dates, Mismatch, match
from app.operations.compare.their_export import Export

# Cases that are matched in one go, and callouts that are scanned in one go.
BATCH, SCAN = 5000, 50_000
# This many missing deliveries in a row, at an end of the dates, suggest that the export stops short of it.
SUSPICIOUS_RUN = 5

# Takes the work that is done, and all that there is.
Progress = Callable[[int, int], None]

_ours = callouts.c
_WITH_ATTEMPTS = (
    select(
        *_ours["case_id", "id", "agent_id", "state", "by_operator", "forced", "delivered_at"],
        _ours.voided_at.is_not(None).label("is_voided"),
        attempts.c.started_at,
        attempts.c.agent_id.label("sent_for"),
        of_attempt(attempts).label("received"),
    )
    .outerjoin_from(callouts, attempts, attempts.c.callout_id == _ours.id)
    .where(among(_ours.case_id, "case_ids"))
    .order_by(_ours.case_id, _ours.closed_at, _ours.id, attempts.c.number)
)


@dataclass
class Comparison:
    export: Export
    dates: Dates
    # Closures that should count, and were first delivered within the dates.
    deliveries: int = 0
    found: list[Mismatch] = field(default_factory=list)
    counts: Counter[DifferenceKind] = field(default_factory=Counter)
    # The missing deliveries from before the first that the export has, or from after its last.
    beyond_export: int = 0

    @property
    def differences(self) -> int:
        return self.counts.total() - self.counts[DifferenceKind.NOT_CHECKED]

    @property
    def different_rows(self) -> int:
        return self.differences - self.counts[DifferenceKind.LACKING]

    @property
    def different_deliveries(self) -> int:
        return self.counts[DifferenceKind.LACKING] + self.counts[DifferenceKind.WRONG_AGENT]

    @property
    def is_implausible(self) -> bool:
        """Whether the file or the dates are probably wrong. Resending would then double the closures."""
        checked = self.deliveries - self.counts[DifferenceKind.NOT_CHECKED]
        unexplained = self.counts[DifferenceKind.OUTSIDE_DATES] + self.counts[DifferenceKind.NOT_OURS]
        has_nothing_in_common = not self.deliveries and unexplained == self.export.rows
        return 2 * self.counts[DifferenceKind.LACKING] > checked or has_nothing_in_common

    def of_kind(self, *kinds: DifferenceKind) -> Iterator[Mismatch]:
        return (each for each in self.found if each.kind in kinds)


def check_dates(tx: Tx, since: datetime) -> None:
    if since > tx.now:
        raise RelayError("the dates are in the future")
    if tx.gate.pruned_before and since < tx.gate.pruned_before:
        raise RelayError(
            f"the callouts from before {iso(tx.gate.pruned_before)} are older than CASERELAY_RETENTION_DAYS, "
            "and have been deleted. Choose later dates"
        )


def compare(db: Database, export: Export, dates: Dates, progress: Progress = lambda *_: None) -> Comparison:
    """The dates select caserelay's deliveries, by when they were delivered."""
    result, plain = Comparison(export, dates), _plainly_matched(db, export, dates, progress)
    result.deliveries = len(plain.matched)
    others = sorted(plain.others.union(each for each in export.cases if each not in plain.matched))
    for start in range(0, len(others), BATCH):
        progress(start, len(others))
        batch = others[start : start + BATCH]
        with db.read() as tx:
            of_case = _callouts(tx, batch)
        for case_id in batch:
            matched = match(case_id, export.rows_of(case_id), of_case[case_id], dates)
            result.deliveries += matched.deliveries
            result.found += matched.differences
    result.found += (
        Mismatch(DifferenceKind.NOT_OURS, None, None, row, text=text) for text, row in export.unknown
    )
    result.counts.update(each.kind for each in result.found)
    if result.counts[DifferenceKind.LACKING] >= SUSPICIOUS_RUN and not result.is_implausible:
        with db.read() as tx:
            result.beyond_export = _beyond_export(tx, result)
    return result


def _beyond_export(tx: Tx, result: Comparison) -> int:
    lacking = {each.callout_id for each in result.of_kind(DifferenceKind.LACKING)}
    absent = lacking | {each.callout_id for each in result.of_kind(DifferenceKind.NOT_CHECKED)}
    at, dates = _ours.delivered_at, result.dates
    within = at >= dates.since, at < dates.until, _ours.voided_at.is_(None), _ours.forced == 0
    runs = []
    for from_an_end in (at.asc(), at.desc()):
        ids = tx.execute(select(_ours.id).where(*within).order_by(from_an_end).limit(len(absent))).scalars()
        runs.append(len(lacking.intersection(takewhile(absent.__contains__, ids.all()))))
    return sum(run for run in runs if run >= SUSPICIOUS_RUN)


@dataclass
class _Scanned:
    matched: set[str] = field(default_factory=set)
    others: set[str] = field(default_factory=set)


def _plainly_matched(db: Database, export: Export, dates: Dates, progress: Progress) -> _Scanned:
    """Finds the Cases that were delivered within the dates.

    Nearly every one has one row and one delivery that agree. `match` would say the same, far more slowly.
    """
    is_plain = (_ours.forced == 0) & _ours.voided_at.is_(None) & (_ours.state == State.DELIVERED)
    # A callout that was forced has the time of its last delivery, and its first may be within the dates.
    may_be_within = _ours.delivered_at >= dates.since - EDGE, (_ours.delivered_at < dates.until) | ~is_plain
    delivered = select(_ours.case_id, _ours.agent_id, is_plain & (_ours.delivered_at >= dates.since))
    with db.read() as tx:
        first, last = (tx.scalar(select(end(_ours.id))) or 0 for end in (func.min, func.max))
    found, rows = _Scanned(), export.cases
    for start in range(first, last + 1, SCAN):
        progress(start - first, last - first)
        with db.read() as tx:
            some = tx.execute(
                delivered.where(_ours.id >= start, _ours.id < start + SCAN, *may_be_within)
            ).all()
        for case_id, agent_id, is_usual in some:
            row = rows.get(case_id)
            is_alone = case_id not in found.matched and isinstance(row, tuple)
            if is_usual and is_alone and row.agent.may_be(agent_id):  # type: ignore[union-attr]
                found.matched.add(case_id)
            else:
                found.others.add(case_id)
    found.matched -= found.others
    return found


def _callouts(tx: Tx, case_ids: list[str]) -> dict[str, list[ComparedCallout]]:
    of_case = defaultdict(list)
    for _, group in groupby(tx.execute(_WITH_ATTEMPTS, case_ids=case_ids).all(), key=lambda row: row.id):
        first, *_ = rows = list(group)
        requests = [
            # The time of the reply, where it is known, as in `_plainly_matched`.
            ComparedRequest(
                row.delivered_at if row.received == Received.YES and not row.forced else row.started_at,
                row.sent_for,
                row.received,
            )
            for row in rows
            if row.started_at
        ]
        of_case[first.case_id].append(
            ComparedCallout(
                first.id, first.agent_id, first.state, first.is_voided, first.by_operator, requests
            )
        )
    return of_case
