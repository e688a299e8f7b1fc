import socket
from contextlib import ExitStack

import httpx
import pytest

from tests.support.events import closed
from tests.support.marks import on_sqlite
from tests.support.nginx import nginx
from tests.support.relay import INGEST_TOKEN
from tests.support.waiting import free_port

CODE = "a-sign-on-code"
WITH_SECRETS = [
    f"/caserelay/salesforce/outbound?token={INGEST_TOKEN}",
    f"/caserelay/salesforce/events&token={INGEST_TOKEN}",
    f"/caserelay/salesforce/outbound%3Ftoken={INGEST_TOKEN}",
    f"/caserelay/login/callback?code={CODE}",
    f"/caserelay/outbound?token={INGEST_TOKEN}",
    f"/salesforce/outbound?token={INGEST_TOKEN}",
]


def client_of(port):
    return httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=False, trust_env=False, timeout=60)


def assert_no_secret_is_logged(folder):
    logs = "".join(path.read_text() for path in folder.glob("*.log"))
    assert "/caserelay/salesforce/" in logs
    assert INGEST_TOKEN not in logs
    assert CODE not in logs


@on_sqlite
def test_events_arrive_under_the_path(start_relay, folder):
    port = free_port()
    relay = start_relay(work=False, public_url=f"https://127.0.0.1:{port}/caserelay")
    with nginx(folder, port, relay.base_url.port), client_of(port) as client:
        # Large enough for nginx to warn that it buffers the body in a file.
        events = [closed(number) for number in range(1, 200)]
        assert client.post(f"/caserelay/salesforce/events?token={INGEST_TOKEN}", json=events).is_success
        assert client.get("/caserelay", follow_redirects=True).url.path == "/caserelay/login"
    assert relay.count("pending") == len(events)
    assert_no_secret_is_logged(folder)


@pytest.mark.parametrize("status", [502, 504], ids=["down", "times out"])
def test_a_failure_is_logged_without_the_token(folder, status):
    port, service_port = free_port(), free_port()
    with ExitStack() as stack:
        if status == 504:
            stack.enter_context(socket.create_server(("127.0.0.1", service_port)))
        stack.enter_context(nginx(folder, port, service_port, read_timeout="50ms"))
        client = stack.enter_context(client_of(port))
        assert [client.post(path).status_code for path in WITH_SECRETS] == [status] * 4 + [404] * 2
        assert client.get("/caserelay/callouts").status_code == status
    assert_no_secret_is_logged(folder)
    assert f'"POST /caserelay/salesforce/outbound" {status}' in (folder / "caserelay.access.log").read_text()
    assert "GET /caserelay/callouts" in (folder / "caserelay.error.log").read_text()
