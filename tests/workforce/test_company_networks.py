"""A company's own certificate authority, and an API whose DNS name moves."""

import asyncio
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import uvloop

from app.auth import oidc
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org
from app.workforce import endpoint
from tests.workforce.calls import FIELDS, configured, connected, post


class Answer(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.connections.add(self.client_address)
        self.send_response(202)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Answer) as running:
        running.connections = set()
        yield running
        running.shutdown()


def start(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()


@pytest.fixture
def url(server, tmp_path):
    """Its authority has no key usage, which Python 3.13 asks for by default."""
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    for command in (
        f"req -x509 {new_key} -keyout ca.key -out ca.pem -subj /CN=authority",
        f"req {new_key} -keyout server.key -out server.csr -subj /CN=server",
        "x509 -req -in server.csr -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names -out server.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    start(server)
    return f"https://127.0.0.1:{server.server_port}"


def errors(sim, url):
    """What the workforce API's client, Salesforce's client and sign-on each make of the server."""
    sign_on = {
        "oidc_issuer": url,
        "oidc_client_id": "a",
        "oidc_client_secret": "a-secret",
        "oidc_viewers": "c",
    }
    settings, redact = configured(sim, org=True, salesforce_url=url, **sign_on)
    org = Org(settings, redact)
    with pytest.raises(OrgError) as of_org:
        org.call(lambda client: client)
    org.close()
    with pytest.raises(oidc.SignOnRefused) as of_provider:
        oidc.check(settings)
    return [post(sim, workforce_url=url).error or "", str(of_org.value), str(of_provider.value)]


def test_a_plain_authority_is_trusted_on_every_python_and_only_when_it_is_named(
    sim, server, url, tmp_path, monkeypatch
):
    assert [error for error in errors(sim, url) if "unable to get local issuer" not in error] == []
    assert server.connections == set()

    for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
        monkeypatch.setenv(variable, str(tmp_path / "ca.pem"))
    assert not any("certificate" in error for error in errors(sim, url))
    assert len(server.connections) >= 3

    other_name = url.replace("127.0.0.1", "localhost")
    assert all("mismatch" in error for error in errors(sim, other_name))


def test_busy_connections_are_renewed_so_that_they_follow_the_dns(sim, server, monkeypatch):
    async def send_steadily():
        settings = {"workforce_url": f"http://127.0.0.1:{server.server_port}", "workforce_timeout": 1}
        async with connected(sim, **settings) as workforce:
            outcomes = {(await workforce.post(FIELDS, "key")).outcome for _ in range(5)}
            assert len(server.connections) == 1
            async with asyncio.timeout(30):
                while len(server.connections) < 3:
                    outcomes.add((await workforce.post(FIELDS, "key")).outcome)
                    await asyncio.sleep(0.05)
        return outcomes

    monkeypatch.setattr(endpoint, "RENEW_AFTER", 1)
    start(server)
    assert uvloop.run(send_steadily()) == {"success"}
