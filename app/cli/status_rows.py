"""The rows of `caserelay status` that say which closures are sent."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.monitoring.status import Stats


def closure_rows(stats: "Stats") -> Iterator[tuple[str, str]]:
    if stats.waits_for_reconcile:
        yield "restored", "sending waits until a reconcile has read the org's receipts"
    if stats.org_connected or stats.cases_awaiting_lookup:
        yield "lookups", f"{stats.cases_awaiting_lookup:,} waiting"
    if stats.not_an_agent:
        by_type = ", ".join(f"{count:,} {user_type}" for user_type, count in stats.not_an_agent.items())
        yield "not an agent", f"left out: {by_type}"
    yield from stats.shared_settings.items()
