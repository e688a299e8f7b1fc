"""Periodic jobs on a worker that has no other kind."""

import asyncio
import threading

import pytest

from app.core.errors import RelayError
from app.core.redaction import Redactor
from app.db import DatabaseUnavailable
from app.queue import periodic
from app.queue.blocking import in_thread
from app.queue.periodic import PeriodicJob, PeriodicKind
from app.queue.slots import Lanes
from app.queue.worker import Worker
from app.salesforce.client.org import Org
from tests.support.relay import as_settings, environment
from tests.support.waiting import until


class Count(PeriodicJob):
    """Counts to three. The first try at two fails."""

    name, interval = "count", 3600

    def __init__(self, failure):
        self.seen, self._failure = [], failure

    def run(self, cursor):
        self.seen.append(cursor)
        if self.seen == [None, 1, 2]:
            raise self._failure
        return None if cursor == 3 else (cursor or 0) + 1


@pytest.mark.parametrize(
    ("failure", "shown"), [(RelayError("not now"), "not now"), (DatabaseUnavailable("gone"), None)]
)
def test_a_failed_step_goes_on_from_its_cursor_and_a_run_follows_each_interval(
    service, clock, failure, shown
):
    job = Count(failure)
    kind = PeriodicKind(0, [job], service.redact, 240)

    def status():
        with service.db.read() as tx:
            return periodic.statuses(tx)[0]

    def steer():
        until(lambda: len(job.seen) == 3 and status().due_at)
        assert (status().error, status().completed_at) == (shown, None)
        clock.advance(seconds=60)
        until(lambda: status().completed_at)
        assert (job.seen, status().error) == ([None, 1, 2, 2, 3], None)
        clock.advance(hours=1)
        until(lambda: job.seen[5:] == [None, 1, 2, 3])

    async def run():
        worker = Worker(service.db, [kind], Lanes((0,)), lease=1e8, sweep_interval=0.02, grace=1)
        running = asyncio.create_task(worker.run())
        try:
            await asyncio.to_thread(steer)
        finally:
            worker.stop()
            await running

    with service.db.write() as tx:
        kind.install(tx)
    asyncio.run(run())


def test_a_stopped_job_makes_no_further_call_to_the_org(sim):
    org = Org(as_settings(environment(sim, "sqlite:///unused.db", org=True)), Redactor())
    began, stopped, ended = threading.Event(), threading.Event(), threading.Event()

    def work():
        list(org.query("SELECT Id FROM Case"))
        began.set()
        stopped.wait(30)
        with pytest.raises(RelayError, match="was stopped"):
            list(org.query("SELECT Id FROM Case"))
        ended.set()

    async def run():
        task = asyncio.create_task(in_thread(work))
        await asyncio.to_thread(began.wait, 30)
        task.cancel()
        await asyncio.wait([task])
        stopped.set()

    asyncio.run(run())
    until(ended.is_set)
    org.close()
    assert len(sim.org.calls) == 1
