"""Tokens and limits. A refused request stores nothing."""

import json
import socket

import httpx
import pytest
from sqlalchemy import text

from app.simulator import outbound_message
from app.web import middleware
from tests.support.events import ORG, case_id, change_event, closed
from tests.support.relay import INGEST_TOKEN, OPERATOR_TOKEN


def anonymous(relay, method, path, token=None, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.request(
        method, relay.url + path, headers=headers, timeout=60, verify=False, **options
    ).status_code


def test_each_token_is_accepted_only_on_its_own_routes(start_relay):
    relay = start_relay(ingest_token=f"{INGEST_TOKEN}, the+next+ingest+token")
    for token in (None, "wrong", OPERATOR_TOKEN):
        assert anonymous(relay, "POST", "/salesforce/events", token, json=closed(1)) == 401
        assert anonymous(relay, "POST", f"/salesforce/outbound?token={token or 'é'}", content="<") == 401
    for token in (None, "crt_wrong", INGEST_TOKEN):
        assert anonymous(relay, "GET", "/metrics", token) == 401
        assert anonymous(relay, "POST", "/api/v1/callouts/resend", token, content="{") == 401
    assert anonymous(relay, "GET", f"/api/v1/stats?token={OPERATOR_TOKEN}") == 401
    assert relay.api("events")["items"] == []

    assert anonymous(relay, "POST", "/salesforce/events?token=the+next+ingest+token", json=closed(1)) == 200
    assert [anonymous(relay, "GET", path) for path in ("/healthz", "/readyz", "/docs")] == [200] * 3


def test_refusals(relay):
    too_large = b" " * (10 * 2**20 + 1)
    refused = [
        relay.ingest("outbound", content=outbound_message("00Dxx0000001gPFEAY", [closed(1)])),
        relay.ingest("events", json=[closed(1), closed(2, organizationId="00Dxx0000001gPF")]),
        relay.ingest("outbound", content=outbound_message(ORG, [closed(1)])[:-20]),
        relay.ingest("events", content=json.dumps([closed(1), closed(2)])[:-9]),
        relay.ingest("events", content=too_large),
        relay.ingest("events", content=iter([too_large])),
        relay.post("/api/v1/callouts/resend", content=iter([too_large])),
    ]
    assert [reply.status_code for reply in refused] == [403, 403, 400, 400, 413, 413, 413]
    assert all(reply.json()["detail"] and "Ack" not in reply.text for reply in refused)
    assert relay.api("events")["items"] == []


@pytest.mark.parametrize(("length", "status"), [(100, 408), (10**12, 413)])
def test_a_body_that_never_comes_is_refused(relay, monkeypatch, length, status):
    monkeypatch.setattr(middleware, "BODY_SILENCE", 0.1)
    head = f"POST /salesforce/events?token={INGEST_TOKEN} HTTP/1.1\r\nContent-Length: {length}\r\n\r\n["
    with socket.create_connection(("127.0.0.1", relay.base_url.port), timeout=30) as connection:
        connection.sendall(head.encode())
        assert connection.recv(12).decode() == f"HTTP/1.1 {status}"


def test_a_commit_that_fails_is_never_acknowledged(start_relay):
    relay = start_relay(work=False)
    with relay.service.db.write() as tx:
        tx.execute(text("ALTER TABLE events RENAME TO elsewhere"))
    reply = relay.ingest("outbound", content=outbound_message(ORG, [closed(1)]))
    assert (reply.is_server_error, "Ack" in reply.text, relay.callouts()) == (True, False, [])
    assert reply.status_code == 503 or reply.headers["Connection"] == "close"


def test_an_event_with_many_ids_is_taken_whole(start_relay):
    relay = start_relay(work=False)
    assert relay.push(change_event(map(case_id, range(15_000)))) == {"queued": 50, "waiting": 14_950}
    assert relay.count("pending") == 15_000
