"""Tokens and limits. A refused request stores nothing."""

import json
import socket
from contextlib import ExitStack

import httpx
import pytest
from lxml import etree
from sqlalchemy import text

from app.simulator import outbound_message
from app.web import middleware
from tests.support.events import ORG, case_id, change_event, closed
from tests.support.marks import on_sqlite
from tests.support.relay import INGEST_TOKEN, OPERATOR_TOKEN
from tests.support.waiting import until


def fault(reply):
    """The code and the text of a SOAP fault."""
    assert reply.headers["Content-Type"].startswith("text/xml")
    found = etree.fromstring(reply.content).find("{*}Body/{http://schemas.xmlsoap.org/soap/envelope/}Fault")
    return found.findtext("faultcode"), found.findtext("faultstring")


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
    for reply in refused:
        assert fault(reply)[1] if reply.url.path.endswith("outbound") else reply.json()["detail"]
        assert "Ack" not in reply.text
    assert relay.api("events")["items"] == []


@on_sqlite
@pytest.mark.parametrize("slash", ["", "/"])
def test_the_soap_route_answers_in_soap_and_a_trailing_slash_is_accepted(start_relay, slash):
    relay, path = start_relay(work=False), f"outbound{slash}"
    refused = {
        400: relay.ingest(path, content=b'<a xmlns="&lt;\x7f&amp; ">'),
        401: relay.post(f"/salesforce/{path}"),
        405: relay.get(f"/salesforce/{path}"),
        413: relay.ingest(path, content=b" " * (middleware.MAX_BODY + 1)),
    }
    for status, reply in refused.items():
        assert (reply.status_code, fault(reply)[0]) == (status, "soapenv:Client")
    assert (refused[401].headers["WWW-Authenticate"], refused[405].headers["Allow"]) == ("Bearer", "POST")
    assert "<Ack>true" in relay.ingest(path, content=outbound_message(ORG, [closed(1)])).text
    assert relay.ingest(f"events{slash}", json=closed(2)).json()["queued"] == 1


@on_sqlite
def test_slow_large_bodies_hold_up_only_their_own_size(start_relay, monkeypatch):
    for name, seconds in {"SLOT_WAIT": 0.05, "BODY_SILENCE": 600, "BODY_DEADLINE": 600}.items():
        monkeypatch.setattr(middleware, name, seconds)
    relay = start_relay(work=False)
    head = f"POST /salesforce/events?token={INGEST_TOKEN} HTTP/1.1\r\nContent-Length: {3 * 2**20}\r\n\r\n"

    def post(padding):
        return relay.ingest("events", content=json.dumps(closed(1)) + " " * padding).status_code

    with ExitStack() as stalled:

        def stall_another():
            connection = socket.create_connection(("127.0.0.1", relay.base_url.port), timeout=30)
            stalled.enter_context(connection).sendall(head.encode() + b" " * (middleware.SMALL_BODY + 1))
            return post(3 * 2**20) == 503

        until(stall_another)
        assert (post(0), post(2**20)) == (200, 200)
    until(lambda: post(3 * 2**20) == 200)


@on_sqlite
def test_the_login_form_takes_no_large_body(relay):
    assert relay.post("/login", data={"token": "x" * middleware.SMALL_BODY}).status_code == 413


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
    assert fault(reply)[0] == "soapenv:Server"
    assert reply.status_code == 503 or reply.headers["Connection"] == "close"


def test_an_event_with_many_ids_is_taken_whole(start_relay):
    relay = start_relay(work=False)
    assert relay.push(change_event(map(case_id, range(15_000)))) == {"queued": 50, "waiting": 14_950}
    assert relay.count("pending") == 15_000
