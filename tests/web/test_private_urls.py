"""What tracing sees of a request's URL."""

import pytest
from fastapi import FastAPI

from app.auth import access
from tests.support.events import closed
from tests.support.marks import on_sqlite
from tests.support.relay import INGEST_TOKEN, OPERATOR_TOKEN

pytestmark = on_sqlite


@pytest.fixture
def traced(monkeypatch):
    """The URLs as they reach the app. FastAPI's own tracing and OpenTelemetry's both read them there."""
    seen, call = [], FastAPI.__call__

    async def recording(app, scope, receive, send):
        if app.title == "caserelay":
            seen.append((scope["path"], scope["raw_path"].decode(), scope["query_string"].decode()))
        await call(app, scope, receive, send)

    monkeypatch.setattr(FastAPI, "__call__", recording)
    return seen


def test_routes_get_the_query_string_and_tracing_does_not(traced, relay):
    with relay.service.db.write() as tx:
        ticket = access.open_session(tx, OPERATOR_TOKEN)
    traced.clear()
    assert relay.post(f"/salesforce/events?token={INGEST_TOKEN}", json=closed(1)).status_code == 200
    assert relay.get(f"/login?ticket={ticket}").status_code == 303
    assert traced == [("/salesforce/events", "/salesforce/events", ""), ("/login", "/login", "")]


def test_a_secret_in_a_mistyped_url_is_hidden_too(traced, relay):
    traced.clear()
    for url in (
        f"/salesforce/outbound?Token={INGEST_TOKEN}",
        f"/salesforce/outbound&token={INGEST_TOKEN}",
        f"/salesforce/outbound/{INGEST_TOKEN}",
        "/login%3Fticket=a-ticket-for-tests",
    ):
        assert relay.post(url).is_client_error
    assert len(traced) == 4
    assert "for-tests" not in str(traced)
