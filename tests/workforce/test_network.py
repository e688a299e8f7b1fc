"""TLS and proxies, against servers of the test's own."""

import asyncio
import ssl
from datetime import timedelta
from ipaddress import ip_address

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from app.core.redaction import Redactor
from app.core.times import utcnow
from app.simulator import Reply
from app.workforce.client import Workforce
from tests.support.events import AGENT_A, case_id
from tests.support.relay import as_settings, environment
from tests.support.waiting import free_port


@pytest.fixture
def certificate(tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=loopback")
    day = timedelta(days=1)
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, utcnow() - day, utcnow() + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (path := tmp_path / "loopback.pem").write_bytes(private + signed.public_bytes(pem))
    return path


def exchange(sim, url, port, tls=None):
    """Post to `url` while a server listens on `port`. Return the reply, and what the server was sent."""
    seen = []

    async def answer(request):
        seen.append((request.raw_path, dict(await request.post())))
        # As a server in Latin-1 says it.
        request.transport.write(
            b'HTTP/1.1 200 R\xe9ussi\r\nContent-Length: 27\r\n\r\n{"success": true, "m": "\xe9"}'
        )
        request.transport.close()
        return web.Response()

    async def run():
        runner = web.ServerRunner(web.Server(answer))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port, ssl_context=tls).start()
        client = Workforce(as_settings(environment(sim, "sqlite:///unused", workforce_url=url)), Redactor())
        try:
            return await client.post(case_id(1), AGENT_A, "key")
        finally:
            await client.close()
            await runner.cleanup()

    return asyncio.run(run()), seen


def test_tls_is_verified_against_the_environments_authorities(sim, certificate, monkeypatch):
    tls, port = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), free_port()
    tls.load_cert_chain(certificate)
    reply, seen = exchange(sim, f"https://127.0.0.1:{port}/", port, tls)
    assert (reply.outcome, seen) == ("error", [])
    assert "CERTIFICATE_VERIFY_FAILED" in reply.error

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    reply, seen = exchange(sim, f"https://127.0.0.1:{port}/", port, tls)
    assert (reply.outcome, seen) == ("success", [("/", {"id": case_id(1), "agentid": AGENT_A})])


def test_the_environments_proxy_is_used_unless_excepted(sim, monkeypatch):
    port = free_port()
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{port}")
    _, seen = exchange(sim, sim.workforce.url, port)
    assert ([path for path, _ in seen], sim.workforce.requests) == ([sim.workforce.url], [])

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    _, seen = exchange(sim, sim.workforce.url, port)
    assert (seen, len(sim.workforce.requests)) == ([], 1)


def test_a_long_header_does_not_spoil_a_success(sim):
    sim.workforce.script(Reply(headers={"Content-Security-Policy": "x" * 20_000}))
    reply, _ = exchange(sim, sim.workforce.url, free_port())
    assert reply.outcome == "success"


def test_credentials_in_the_address_are_sent(sim):
    exchange(sim, sim.workforce.url.replace("//", "//user:p%40ss@"), free_port())
    assert sim.workforce.requests[0].headers["Authorization"] == "Basic dXNlcjpwQHNz"
