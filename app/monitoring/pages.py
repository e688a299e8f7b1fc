"""The console page that shows each problem. The overview and the alerts both link to it."""

from typing import NamedTuple

from app.monitoring.health import Problem


class Page(NamedTuple):
    path: str
    label: str


_PERIODIC_JOBS = Page("/chains#periodic", "See the periodic jobs")
_PAGES = {
    "api_down": Page("/callouts?state=retrying", "See what is retrying"),
    "lookup_stuck": _PERIODIC_JOBS,
    "overdue": Page("/#causes", "See the causes"),
    "failed": Page("/callouts?state=failed", "See the failed"),
    "held": Page("/callouts?state=held", "See the held"),
    "writeback_stuck": Page("/callouts?writeback=pending", "See the callouts"),
    "reconcile_stale": _PERIODIC_JOBS,
    "history_stuck": _PERIODIC_JOBS,
    "missing": Page("/reports", "See the reports"),
    "proof_stuck": _PERIODIC_JOBS,
    "mirror_stuck": _PERIODIC_JOBS,
    "housekeeping_stuck": _PERIODIC_JOBS,
    "chain_stuck": Page("/chains?state=running", "See the chains"),
    "chain_failed": Page("/chains?state=failed", "See the chains"),
}


def page_of(problem: Problem) -> Page | None:
    """None if only the overview shows it."""
    # Keys that Salesforce refused share their name with a stuck write-back, which has a `since`.
    if problem.name == "writeback_stuck" and not problem.since:
        return Page("/callouts?writeback=failed", "See the callouts")
    return _PAGES.get(problem.name)
