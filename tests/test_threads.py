"""Stopping a step's thread."""

import threading
from contextlib import suppress

import pytest
from sqlalchemy import select

from app.db.schema import gate
from app.salesforce.client.org import Org
from app.threads import StoppableThread
from tests.support.relay import as_settings, environment
from tests.support.waiting import until


def started(work):
    thread = StoppableThread(work)
    thread.start()
    return thread


def test_an_endless_loop_is_ended():
    looping = threading.Event()

    def work():
        while True:
            looping.set()

    thread = started(work)
    until(looping.is_set)
    thread.stop()
    assert until(lambda: not thread.is_alive())


@pytest.mark.parametrize("fails", [False, True])
def test_a_write_that_is_under_way_ends_whole_and_nothing_follows_it(service, fails):
    inside, stopped, followed = threading.Event(), threading.Event(), []

    def work():
        with suppress(Exception), service.db.write() as tx:
            inside.set()
            stopped.wait()
            tx.set_gate(job_limit=7)
            if fails:
                raise TimeoutError
        followed.append(True)

    thread = started(work)
    until(inside.is_set)
    thread.stop()
    stopped.set()
    until(lambda: not thread.is_alive())
    with service.db.write() as tx:
        assert (tx.scalar(select(gate.c.job_limit)), followed) == (50 if fails else 7, [])


@pytest.mark.parametrize("reaches_for", ["database", "org"])
def test_a_step_that_swallows_its_stop_can_do_no_more(service, sim, reaches_for):
    org = Org(as_settings(environment(sim, str(service.db.url), org=True)), service.redact)
    client, calls, looping = org.client(), len(sim.org.calls), threading.Event()

    def work():
        try:
            while True:
                looping.set()
        except BaseException:
            pass
        if reaches_for == "org":
            client.query("SELECT Id FROM Case")
        with service.db.write() as tx:
            tx.set_gate(job_limit=7)

    thread = started(work)
    until(looping.is_set)
    thread.stop()
    until(lambda: not thread.is_alive())
    org.close()
    with service.db.read() as tx:
        assert (tx.gate.job_limit, len(sim.org.calls)) == (50, calls)
