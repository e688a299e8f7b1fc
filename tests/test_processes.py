"""Guarantees that only real processes can show."""

import os
import signal
from collections import Counter

import pytest

from app.simulator import Reply, outbound_message
from tests.support.events import ORG, closed
from tests.support.marks import on_sqlite
from tests.support.relay import INGEST_TOKEN, OPERATOR_TOKEN
from tests.support.waiting import until

pytestmark = pytest.mark.empty_database


def close(client, count):
    for start in range(0, count, 100):
        message = outbound_message(ORG, list(map(closed, range(start, min(count, start + 100)))))
        client.ingest("outbound", content=message).raise_for_status()


def every_callout(client):
    page = {"next_cursor": ""}
    while page["next_cursor"] is not None:
        page = client.api("callouts", limit=500, cursor=page["next_cursor"])
        yield from page["items"]


def test_four_processes_deliver_each_closure_once_and_share_the_limit(processes, sim):
    for _ in range(3):
        processes.start("worker")
    client = processes.serve()
    until(lambda: client.api("stats")["workers"] == 4)
    sim.workforce.latency = 0.02
    sim.workforce.hold()
    close(client, 1000)
    until(lambda: sim.workforce.in_flight >= 50)
    sim.workforce.release()
    client.wait_for("delivered", 1000, timeout=120, every=0.2)
    assert Counter(Counter(request.case_id for request in sim.workforce.requests).values()) == {1: 1000}
    assert sim.workforce.peak == 50


def test_a_kill_loses_nothing_and_hides_no_request(processes, sim):
    sim.workforce.latency = 0.05
    client = processes.serve(lease_seconds=8)
    client.act("pause")
    close(client, 500)
    sim.workforce.on_taken_up = lambda: len(sim.workforce.requests) == 100 and sim.workforce.hold()
    client.act("resume")
    until(lambda: len(sim.workforce.requests) >= 100 and sim.workforce.in_flight == 50)
    client.process.kill()
    sim.workforce.release()

    client = processes.serve()
    client.wait_for("delivered", 500, timeout=60, every=0.2)
    requests = Counter(request.case_id for request in sim.workforce.requests)
    assert 500 < requests.total() <= 600
    for callout in every_callout(client):
        assert callout["attempt_count"] >= requests[callout["case_id"]] >= 1
        if callout["attempt_count"] > 1:
            attempts = client.api(f"callouts/{callout['id']}")["attempts"]
            assert [attempt["outcome"] for attempt in attempts] == ["unknown", "success"]


@on_sqlite
def test_sigterm_finishes_what_is_out_and_repeats_nothing(processes, sim):
    client = processes.serve()
    sim.workforce.hold()
    close(client, 80)
    until(lambda: sim.workforce.in_flight == 50)
    client.process.send_signal(signal.SIGTERM)
    until(lambda: "worker.stopping" in processes.log)
    sim.workforce.release()
    assert client.process.wait() == 0
    assert len(sim.workforce.requests) == 50

    processes.serve().wait_for("delivered", 80)
    assert len(sim.workforce.requests) == 80


@on_sqlite
def test_a_log_that_cannot_be_written_stops_nothing(processes, sim):
    unread, log = os.pipe()
    os.close(unread)
    processes.start("worker", log=log)
    os.close(log)
    client = processes.serve("--no-worker")
    close(client, 5)
    client.wait_for("delivered", 5)
    assert len(sim.workforce.requests) == 5


def test_no_secret_reaches_a_log_a_reply_or_the_database(processes, sim):
    key, credential = "the-key-for-this-case", "workforce-credential"
    client = processes.serve(
        salesforce_url=sim.org.url,
        workforce_headers=f'{{"Authorization": "Bearer {credential}"}}',
        log_level="debug",
    )
    sim.org.validation_rule = f"{key} is not welcome"
    sim.workforce.script(
        Reply(401, {"success": False, "error": f"{credential} has expired"}),
        Reply(200, {"success": True, "secretKey": key, "message": f"issued {key}"}),
    )
    sim.outbox.url = client.outbound_url
    sim.org.close(sim.org.create_cases(1))
    until(lambda: client.callouts(writeback="failed"))
    client.post(f"/salesforce/outbound&token={INGEST_TOKEN}")
    client.get(f"/api/v1/stats?token={OPERATOR_TOKEN}")

    paths = ("callouts", "callouts/1", "events", "audit", "stats", "chains")
    shown = [processes.log, client.get("/metrics").text, processes.run("callouts", "export").stdout]
    shown += [str(client.api(path)) for path in paths]
    assert '"path": "/salesforce/outbound"' in processes.log
    for secret in (key, credential, INGEST_TOKEN, OPERATOR_TOKEN, sim.org.client_secret, *sim.org.sessions):
        assert not [text for text in shown if secret in text]
