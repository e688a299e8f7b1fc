"""The settings and the state that the rules go by, as they are at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Self

from app.core.cases import CaseRecord
from app.core.org_names import OrgNames
from app.core.times import EPOCH
from app.db import Tx, checkpoints, clock
from app.settings import Settings

# Salesforce retries an outbound message for this long.
PUSH_WINDOW = timedelta(hours=24)
# A time further ahead of our clock than this is not believed.
CLOCK_SKEW = timedelta(minutes=5)


@dataclass(frozen=True)
class Policy:
    now: datetime  # by the org's clock, where there is one
    connected: bool = False
    names: OrgNames = OrgNames("Caserelay_")  # noqa: RUF009
    key_field: str = "Secret_Key__c"
    # Lower-case statuses, and whether each is closed. With an org, one that is not listed is unknown.
    statuses: Mapping[str, bool] = field(default_factory=lambda: {"closed": True})
    ignored_statuses: frozenset[str] = frozenset({"merged"})
    agent_field: str | None = None
    ignored_agents: frozenset[str] = frozenset()
    # In lower case. None if every user is an agent.
    agent_user_types: frozenset[str] | None = None
    case_filter: str | None = None
    repeat_window: float | None = None
    first_start: datetime = EPOCH
    start_at: datetime = EPOCH
    gap_end: datetime = EPOCH
    # The boundary with history, for closures that were pushed and for those that only reconcile found.
    pushed_from: datetime = EPOCH
    reconciled_from: datetime = EPOCH
    pruned_before: datetime = EPOCH

    @classmethod
    def load(cls, tx: Tx, settings: Settings, *, org_statuses: bool = True) -> Self:
        """`org_statuses=False` saves a query where every record has IsClosed."""
        shared, skew = tx.shared, clock.skew(tx)
        connected = shared.org_connected
        statuses = {status.casefold(): True for status in shared.closed_statuses}
        if connected:
            stored = checkpoints.get(tx, checkpoints.Name.STATUSES) if org_statuses else None
            statuses = stored.value if stored else {}
        user_types = frozenset(name.casefold() for name in shared.agent_user_types)
        return cls(
            now=tx.now - skew,
            connected=connected,
            names=OrgNames(shared.salesforce_prefix),
            key_field=settings.salesforce_key_field,
            statuses=statuses,
            ignored_statuses=frozenset(status.casefold() for status in shared.ignored_statuses),
            agent_field=shared.agent_field,
            ignored_agents=frozenset(shared.ignored_agents),
            agent_user_types=user_types if connected and "any" not in user_types else None,
            case_filter=shared.case_filter,
            repeat_window=shared.repeat_window,
            first_start=_first_start(tx),
            start_at=shared.start_at or EPOCH,
            gap_end=((tx.gate.gap_ended_at or EPOCH) - skew).replace(microsecond=0),
            pushed_from=boundary(tx, pushed=True),
            reconciled_from=boundary(tx, pushed=False),
            pruned_before=tx.gate.pruned_before or EPOCH,
        )

    @property
    def sending_began(self) -> datetime:
        """An earlier closure may have been sent by the system that caserelay replaced."""
        return max(self.first_start, self.start_at)

    @property
    def filter_digest(self) -> str:
        return sha256((self.case_filter or "").encode()).hexdigest()[:8]

    def is_closed(self, record: CaseRecord) -> bool | None:
        if record.is_closed is not None or record.status is None:
            return record.is_closed
        return self.statuses.get(record.status.casefold(), None if self.connected else False)

    def is_in_the_future(self, moment: datetime) -> bool:
        return moment > self.now + CLOCK_SKEW


def boundary(tx: Tx, *, pushed: bool) -> datetime:
    """Only a backfill sends a closure from before this time."""
    start = tx.shared.start_at or (_first_start(tx) - PUSH_WINDOW if pushed else _first_start(tx))
    return max(start, tx.gate.pruned_before or start)


def _first_start(tx: Tx) -> datetime:
    started = tx.gate.first_started_at or tx.now
    # An org's first reply puts it right. With none, a clock that was ahead must not leave everything out.
    return (started if tx.shared.org_connected else min(started, tx.now)).replace(microsecond=0)
