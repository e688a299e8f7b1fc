"""`caserelay worker --health-file` and `caserelay probe`."""

import asyncio
import os
import time

import pytest

from app.db import DatabaseUnavailable
from app.monitoring import health_file
from app.queue.poll import PollCycle
from app.web import server
from tests.support.marks import on_sqlite
from tests.support.waiting import until


@on_sqlite
@pytest.mark.empty_database
def test_the_probe_passes_from_a_workers_start_to_its_stop(processes, caserelay, folder):
    path = folder / "health"
    path.touch()
    worker = processes.start("worker", "--health-file", path)
    until(lambda: "database.waiting" in processes.log)
    assert caserelay({}, "probe", path).code == 1
    caserelay({"database_url": processes.values["database_url"]}, "migrate")
    until(lambda: caserelay({}, "probe", path).code == 0)
    worker.terminate()
    assert worker.wait() == 0
    assert caserelay({}, "probe", path).code == 1


@pytest.mark.parametrize("fault", ["its poll cycles fail", "the database is away"])
@on_sqlite
def test_the_file_goes_during_a_fault_though_another_worker_lives(
    fault, start_relay, service, clock, folder, monkeypatch
):
    other = start_relay()
    until(lambda: other.api("stats")["workers"])
    service.settings = service.settings.model_copy(update={"lease_seconds": 1})
    monkeypatch.setattr(health_file, "INTERVAL", 0.01)
    path, run_cycle = folder / "health", PollCycle.run

    def fail(*_):
        raise DatabaseUnavailable("gone")

    def watch():
        until(path.exists)
        with pytest.MonkeyPatch.context() as patch:
            if fault == "the database is away":
                patch.setattr(service.db, "read", fail)
            else:
                patch.setattr(
                    PollCycle, "run", lambda cycle, db: (fail if db is service.db else run_cycle)(cycle, db)
                )
            until(lambda: clock.advance(seconds=1) or not path.exists())
            assert other.api("stats")["workers"]
        until(path.exists)

    async def work():
        stop = asyncio.Event()
        running = asyncio.create_task(server.run(service, stop, listener=None, work=True, health_path=path))
        try:
            await asyncio.to_thread(watch)
        finally:
            stop.set()
            await running

    asyncio.run(work())


@pytest.mark.parametrize(("age", "code"), [(0, 0), (60, 1), (-60, 1)])
def test_the_file_of_a_frozen_or_killed_worker_grows_too_old(caserelay, folder, age, code):
    path = folder / "health"
    path.touch()
    os.utime(path, (time.time() - age,) * 2)
    assert caserelay({}, "probe", path).code == code


@pytest.mark.parametrize("name", ["notes.txt", ".", "no/such/folder"])
def test_a_path_that_cannot_be_a_health_file_stops_start_up(caserelay, folder, name):
    (folder / "notes.txt").write_text("keep me")
    ran = caserelay({}, "worker", "--health-file", name)
    assert (ran.code, ran.err.count("\n"), "--health-file" in ran.err) == (2, 1, True)
    assert (folder / "notes.txt").read_text() == "keep me"
