"""From a recorded closure to the workforce API's reply."""

import gzip
import json
from datetime import datetime, timedelta

import pytest

from app.simulator import Reply
from tests.support.events import AGENT_A, case_id, closed
from tests.support.marks import on_sqlite
from tests.support.waiting import free_port, until


def first_attempt(relay):
    until(lambda: (attempts := relay.api("callouts/1")["attempts"]) and attempts[0]["outcome"])
    return relay.api("callouts/1")


def seconds_to_retry(callout):
    due, began = callout["next_attempt_at"], callout["attempts"][-1]["started_at"]
    return (datetime.fromisoformat(due) - datetime.fromisoformat(began)) / timedelta(seconds=1)


@pytest.mark.parametrize(
    ("encoding", "media_type"),
    [
        ("multipart", "multipart/form-data"),
        ("urlencoded", "application/x-www-form-urlencoded"),
        ("json", "application/json"),
    ],
)
def test_the_request(start_relay, sim, encoding, media_type):
    relay = start_relay(workforce_encoding=encoding, workforce_headers='{"X-Api-Key": "let-me-in"}')
    relay.push(closed(1))
    relay.wait_for("delivered")
    (request,) = sim.workforce.requests
    assert (request.case_id, request.agent_id) == (case_id(1), AGENT_A)
    assert request.headers["Content-Type"].startswith(media_type)
    assert request.headers["X-Api-Key"] == "let-me-in"


def test_every_request_has_an_attempt_and_the_same_idempotency_key(relay, sim):
    sim.workforce.script(
        Reply(500), Reply(307, headers={"Location": sim.workforce.url}), Reply(200, "<html>")
    )
    relay.push(closed(1))
    relay.wait_for("delivered")
    attempts = relay.api("callouts/1")["attempts"]
    assert [(a["number"], a["status_code"], a["outcome"]) for a in attempts] == [
        (1, 500, "error"),
        (2, 307, "error"),
        (3, 200, "unknown"),
        (4, 200, "success"),
    ]
    assert len(sim.workforce.requests) == 4
    assert len({request.idempotency_key for request in sim.workforce.requests}) == 1


def test_the_attempt_is_stored_before_the_request_leaves(relay, sim):
    sim.workforce.hold()
    relay.push(closed(1))
    until(lambda: sim.workforce.in_flight)
    assert [attempt["outcome"] for attempt in relay.api("callouts/1")["attempts"]] == [None]


def test_a_rejection_is_final(relay, sim):
    sim.workforce.script(Reply(422, {"success": False, "error": "no such agent"}))
    relay.push(closed(1))
    callout = first_attempt(relay)
    assert (callout["state"], callout["next_attempt_at"]) == ("failed", None)
    assert callout["reason"] == "HTTP 422: no such agent"


@pytest.mark.parametrize("fault", ["hang", "drop", "drip"])
@on_sqlite
def test_a_request_that_may_have_arrived_is_unknown(world, fault):
    world.start(org=False, retry_delays="600")
    if fault == "drip":
        world.workforce.script(Reply(200, drip_seconds=60))
    else:
        world.workforce.outage = fault
    [case] = world.close_cases()
    world.let_pass(seconds=31)
    callout = world.callout(case)
    assert (callout["state"], callout["attempts"][0]["outcome"]) == ("retrying", "unknown")


def test_a_refused_connection_is_a_plain_error(start_relay):
    relay = start_relay(
        workforce_url=f"http://127.0.0.1:{free_port()}/?key=in-the-address", retry_delays="600"
    )
    relay.push(closed(1))
    (attempt,) = first_attempt(relay)["attempts"]
    assert (attempt["outcome"], attempt["status_code"]) == ("error", None)
    assert attempt["error"].startswith("no connection")
    assert "in-the-address" not in attempt["error"]


def test_delays_grow_and_retry_after_is_obeyed(start_relay, sim, clock):
    relay = start_relay(retry_delays="100,1000")
    sim.workforce.script(Reply(500), Reply(500), Reply(500), Reply(429, headers={"Retry-After": "99999"}))
    relay.push(closed(1))
    for number, (least, most) in enumerate([(80, 150), (800, 1230), (800, 1230), (3600, 3630)], 1):
        until(lambda n=number: (c := relay.api("callouts/1"))["attempt_count"] == n and not c["sending"])
        assert least <= seconds_to_retry(relay.api("callouts/1")) <= most
        clock.advance(seconds=most)
    relay.wait_for("delivered")


def test_a_callout_is_overdue_after_the_deadline(start_relay, sim, clock):
    relay = start_relay(retry_delays=str(2 * 86400))
    sim.workforce.failing_ids.add(case_id(1))
    relay.push(closed(1))
    relay.wait_for("retrying")
    assert relay.api("stats")["overdue"] == 0
    clock.advance(hours=25)
    assert relay.api("stats")["overdue"] == 1


def test_a_long_pause_fails_nothing(start_relay, sim, clock):
    relay = start_relay(retry_delays="600")
    sim.workforce.script(Reply(500), Reply(500))
    relay.push(closed(1))
    relay.wait_for("retrying")
    relay.act("pause")
    clock.advance(days=10)
    relay.act("resume")
    until(lambda: (callout := relay.api("callouts/1"))["attempt_count"] == 2 and not callout["sending"])
    assert relay.api("callouts/1")["state"] == "retrying"


def test_a_reply_that_is_compressed_unasked_is_still_read(relay, sim):
    sim.workforce.script(Reply(200, gzip.compress(b'{"success": true}'), {"Content-Encoding": "gzip"}))
    relay.push(closed(1))
    assert first_attempt(relay)["state"] == "delivered"


def test_any_reply_can_be_stored(relay, sim):
    awkward = {"success": False, "error": "nul \x00 and half a pair \ud800"}
    odd_key = {"success": True, "secretKey": "k\x00\ud800"}
    sim.workforce.script(
        Reply(500, b"\x00\xff" * 500_000), Reply(500, json.dumps(awkward)), Reply(200, odd_key)
    )
    relay.push(closed(1))
    relay.wait_for("delivered")
    sizes = [len(attempt["response"].encode()) for attempt in relay.api("callouts/1")["attempts"]]
    assert len(sizes) == 3
    assert max(sizes) <= 2048
