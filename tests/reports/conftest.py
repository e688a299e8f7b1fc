"""Reports are judged by what the command and the page show.

Commands read the real clock, so a test begins in the past and lets time pass up to the present.
"""

import csv
import io
from datetime import timedelta

import pytest

from tests.salesforce.conftest import connect  # noqa: F401
from tests.support.waiting import until
from tests.web.console.conftest import Console


@pytest.fixture(autouse=True)
def trusted_jumps(monkeypatch):
    monkeypatch.setattr("app.db.clock.LONGEST_DOUBT", timedelta(0), raising=False)


@pytest.fixture
def go_back(clock):
    """`go_back(days)` sets the clock to noon UTC of that many days ago, and returns the time."""

    def go(days):
        noon = (clock() - timedelta(days=days)).replace(hour=12, minute=0, second=0, microsecond=0)
        clock.advance(seconds=(noon - clock()).total_seconds())
        return noon

    return go


@pytest.fixture
def report(caserelay):
    """`report(relay, "--day", day)` is the command's JSON. With `ask_org`, it has the org's login."""

    def run(relay, *options, ask_org=False):
        values = {name: value for name, value in relay.values.items() if ask_org or name != "salesforce_url"}
        return caserelay(values, "report", *options, "--json").json()

    return run


def span(first, days=1):
    return "--since", first, "--until", first + timedelta(days)


def some(counts):
    """The counts that are not zero, of a report or of one of its rows."""
    return {name: count for name, count in counts.items() if type(count) is int and count and name != "total"}


def exported(relay, first, last=None, **query):
    """The rows of the Reports page's CSV, with numbers as numbers."""
    with Console(relay.url) as console:
        console.log_in()
        query |= {"first": str(first), "last": str(last or first)}
        rows = csv.DictReader(io.StringIO(console.get("/reports.csv", params=query).raise_for_status().text))
    return [{name: int(cell) if cell.isdigit() else cell for name, cell in row.items()} for row in rows]


def problems(relay):
    return {problem["name"]: problem for problem in relay.api("stats")["problems"]}


def closed_in_org(sim, count=1, by=None):
    sim.org.close(cases := sim.org.create_cases(count, at=sim.org.clock() - timedelta(hours=1)), by=by)
    return cases


def settle(relay, sim, delivered):
    """Wait until that many callouts are delivered, and their keys written."""
    until(lambda: not sim.outbox.pending and not relay.api("stats")["cases_awaiting_lookup"])
    relay.wait_for("delivered", delivered)
    until(lambda: all(callout["writeback"] != "pending" for callout in relay.callouts()))


def let_hours_pass_until(relay, condition):
    """Comparing a day and pruning it take a few runs of the periodic jobs, each after the other."""
    for _ in range(36):
        if found := condition():
            return found
        relay.let_pass(hours=1, seconds=1)
        relay.wait_for_sweep()
    pytest.fail("the condition did not come true within 36 hours")
