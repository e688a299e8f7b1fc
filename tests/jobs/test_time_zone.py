"""A Schedulable's cron is in TIMEZONE, as a schedule's is."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from app.jobs import Queueable, Schedulable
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
