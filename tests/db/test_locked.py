"""A gate that is never released makes the service unready. A busy one does not."""

import sqlite3
import threading
from contextlib import closing, contextmanager

import psycopg
import pytest

from app.db import DatabaseUnavailable, engines, postgresql


@contextmanager
def locked(url):
    """As someone does who leaves a transaction open in the database's shell."""
    if url.startswith("sqlite"):
        other = sqlite3.connect(url.removeprefix("sqlite:///"), check_same_thread=False)
        statement = "BEGIN IMMEDIATE"
    else:
        other, statement = psycopg.connect(url), "SELECT * FROM gate FOR UPDATE"
    with closing(other):
        other.execute(statement)
        yield other


@pytest.mark.parametrize("workers", [0, 1])
def test_the_service_is_unready_for_as_long_as_the_gate_is_locked(world, monkeypatch, workers):
    monkeypatch.setattr(engines, "GATE_WAIT", 0.2)
    world.start(org=False, workers=workers)
    with locked(world.database_url):
        # A worker still counts as alive after this time.
        world.skip(seconds=7)
        assert world.get("/readyz").status_code == 503
        assert world.problems() == ["database_down"]
    assert world.get("/readyz").status_code == 200
    assert "database_down" not in world.problems()


def test_a_recent_heartbeat_shows_that_a_taken_gate_is_only_busy(world):
    world.start(org=False)
    world.let_pass(seconds=20)
    with locked(world.database_url):
        assert (world.get("/readyz").status_code, world.problems()) == (200, [])


def test_without_a_worker_the_check_waits_for_a_busy_gate(world):
    world.start(org=False, workers=0)
    with locked(world.database_url) as other:
        release = threading.Timer(0.3, other.rollback)
        release.start()
        assert world.get("/readyz").status_code == 200
        release.join()


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_the_check_ends_a_frozen_holder_so_that_a_new_process_can_start(service, database_url, monkeypatch):
    monkeypatch.setattr(engines, "GATE_WAIT", postgresql.STALL * 2 + 0.2)
    with locked(database_url):
        with pytest.raises(DatabaseUnavailable, match="kept it locked"):
            service.db.check_writable()
        service.db.check_writable()
