"""A schedule fires once a period, whatever the workers do."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from app.chains.schedules import install, start_due
from app.jobs import schedule, schedules
from tests.support.chains import chains, traced
from tests.support.waiting import Clock

PLUGIN = "tests.chains.scheduled"


@pytest.fixture
def clock():
    return Clock(datetime(2027, 1, 1, 12, tzinfo=UTC))


def test_once_a_period_over_three_workers_through_restarts_and_failures(start_relay, clock, folder):
    relay, *others = (start_relay(plugins=PLUGIN) for _ in range(3))
    clock.advance(days=1)
    (chain,) = chains(relay, "done")
    assert (chain["routine"], chain["shared"]["notes"]) == (f"{PLUGIN}.nightly", ["night=10"])

    for failures, how in enumerate(("raise", "fail"), 1):
        (folder / how).touch()
        clock.advance(days=1)
        chains(relay, "failed", failures)
        (folder / how).unlink()

    for each in (relay, *others):
        each.stop()
    # Nights without a worker make one run between them.
    clock.advance(days=3)
    relay = start_relay(plugins=PLUGIN)
    chains(relay, "done", 2)
    relay.stop()
    relay = start_relay(plugins=PLUGIN)
    clock.advance(days=1)
    chains(relay, "done", 3)
    assert len(traced("nightly")) == len(relay.api("chains")["items"]) == 5


def test_an_hour_that_the_clocks_repeat_has_its_runs_once(start_relay, clock):
    relay, zone = start_relay(work=False), ZoneInfo("America/New_York")
    clock.advance(seconds=(datetime(2027, 11, 7, 5, tzinfo=UTC) - clock()).total_seconds())
    with relay.service.db.write() as tx:
        install(tx, {"twice": "15,45 1 * * *"}, zone)
    # The worker is away at 1:45, and catches up in the second pass.
    for minutes in (20, 45, *[5] * 15):
        clock.advance(minutes=minutes)
        with relay.service.db.write() as tx:
            start_due(tx, ["twice"], zone)
    assert len(relay.api("chains")["items"]) == 2


@pytest.mark.parametrize("cron", ["at night", "0 2 * *", "0 0 30 2 *"])
def test_a_wrong_cron_fails_at_import(cron):
    with pytest.raises(ValueError, match="not a valid cron"):
        schedule(cron)


def test_a_schedule_cannot_silently_replace_another(monkeypatch):
    monkeypatch.setattr(schedules, "SCHEDULES", {})
    schedule("0 2 * * *")(lambda: None)
    with pytest.raises(ValueError, match="two schedules"):
        schedule("0 2 * * *")(lambda: None)
