"""Reports are judged by what the command and the page show. The world begins at 09:00 UTC on DAY."""

import csv
import io
from datetime import date, timedelta

import httpx

from tests.support.relay import OPERATOR_TOKEN
from tests.web.console.conftest import Console

DAY = date(2031, 3, 3)


def live_on(world, **length):
    """Skip this time. Then let the periodic jobs run, each after those that it waits for, over two hours."""
    for skipped in (length, {"hours": 1}, {"hours": 1}):
        world.skip(**skipped)
        world.let_pass(seconds=12, step=6)


def close_unheard(world, count=1, by=None):
    world.org.close(cases := world.org.create_cases(count), by)
    return cases


def report(world, *options):
    return world.command("report", *options, "--json").json()


def span(first=DAY, days=1):
    return "--since", first, "--until", first + timedelta(days)


def some(counts):
    """The counts that are not zero, of a report or of one of its rows."""
    return {name: count for name, count in counts.items() if type(count) is int and count and name != "total"}


def console_of(world, token=OPERATOR_TOKEN):
    console = Console(str(world.base_url), httpx.MockTransport(world.send))
    console.log_in(token)
    return console


def exported(world, first=DAY, last=None, **query):
    """The rows of the Reports page's CSV, with numbers as numbers."""
    query |= {"first": str(first), "last": str(last or first)}
    text = console_of(world).get("/reports.csv", params=query).raise_for_status().content.decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(text))
    return [{name: int(cell) if cell.isdigit() else cell for name, cell in row.items()} for row in rows]


def counts(world, day=DAY):
    """A day's counts, on which the page and both forms of the command must agree."""
    (row,) = exported(world, day)
    assert (
        some(report(world, *span(day))["counts"]) == some(report(world, "--day", day)["counts"]) == some(row)
    )
    return some(row)
