"""A Schedulable's cron is in TIMEZONE, as a schedule's is."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from app.jobs import Queueable, Schedulable
from app.jobs.schedules import next_time
from app.jobs.testing import run_inline
from app.settings import Settings


class AtSeven(Schedulable):
    cron = "0 7 * * *"

    def execute(self, ctx):
        pass


class NoteTime(Queueable):
    def execute(self, ctx):
        ctx.shared["at"] = ctx.started_at.isoformat()


def test_cron_is_in_the_time_zone():
    settings = Settings.model_construct(timezone=ZoneInfo("Europe/Berlin"))
    shared = run_inline(AtSeven().then(NoteTime()), settings=settings, now=datetime(2027, 7, 1, tzinfo=UTC))
    assert shared == {"at": "2027-07-01T05:00:00+00:00"}


def test_a_schedulable_in_the_second_pass_of_a_repeated_hour_waits_for_the_next_night():
    class Nightly(AtSeven):
        cron = "15,45 1 * * *"

    settings = Settings.model_construct(timezone=ZoneInfo("America/New_York"))
    second_pass = datetime(2027, 11, 7, 6, 5, tzinfo=UTC)
    shared = run_inline(Nightly().then(NoteTime()), settings=settings, now=second_pass)
    assert shared == {"at": "2027-11-08T06:15:00+00:00"}


@pytest.mark.parametrize(
    ("zone", "day", "cron", "runs"),
    [
        ("America/New_York", "2027-11-06", "15,45 1 * * *", 4),
        ("America/New_York", "2027-11-06", "30 * * * *", 48),
        ("America/New_York", "2027-03-13", "15,45 2 * * *", 3),
        ("Europe/Berlin", "2027-10-30", "30 2 * * *", 2),
        ("Australia/Lord_Howe", "2027-04-03", "45 1 * * *", 2),
    ],
)
def test_the_next_time_is_always_ahead_in_two_days_when_the_clocks_change(zone, day, cron, runs):
    start = datetime.fromisoformat(f"{day}T00:00Z") - timedelta(hours=1)
    moments = [start + timedelta(minutes=minutes) for minutes in range(0, 48 * 60, 5)]
    following = {now: next_time(cron, now, ZoneInfo(zone)) for now in moments}
    assert [now for now in moments if following[now] <= now] == []
    assert len({due for due in following.values() if due <= moments[-1]}) == runs
