import os
import re
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from select import select

import certifi
import pytest
from cryptography.hazmat.primitives import serialization

from app.core.errors import RelayError
from app.salesforce.client.session import OrgSession
from app.simulator import Simulator
from app.simulator.certificates import Certificates
from tests.support.relay import ROOT
from tests.support.waiting import until
from tests.workforce.calls import check, configured, post


@pytest.fixture
def certificates(tmp_path, monkeypatch):
    certificates = Certificates(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))
    return certificates


def files(certificate, key):
    return {"workforce_cert_file": certificate, "workforce_private_key_file": key}


def test_the_certificate_is_shown_to_the_api_and_the_token_endpoint(certificates, tmp_path):
    both = tmp_path / "both.pem"
    both.write_bytes(certificates.client.read_bytes() + certificates.client_key.read_bytes())
    with Simulator(certificates=certificates) as sim:
        sim.gateway.token_seconds = 60
        assert [post(sim).outcome, post(sim, **files(both, None)).outcome] == ["success"] * 2
        assert post(sim, **files(None, None)).error.startswith("login failed: no connection")


def test_the_server_is_verified(certificates, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with Simulator(certificates=certificates) as sim:
        reply = post(sim)
    assert reply.outcome == "error"
    assert "CERTIFICATE_VERIFY_FAILED" in reply.error


def test_the_manuals_bundle_keeps_the_public_authorities_for_salesforce(certificates, tmp_path, monkeypatch):
    def authorities(file):
        return set(ssl.create_default_context(cafile=file).get_ca_certs(binary_form=True))

    (command,) = re.findall(r"`(cat .*bundle\.pem)`", (ROOT / "docs/settings.md").read_text())
    (tmp_path / "ours.pem").write_bytes(certificates.authority.read_bytes())
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    subprocess.run(command, shell=True, cwd=tmp_path, check=True)

    with Simulator(certificates=certificates) as sim, OrgSession(*configured(sim)) as org:
        for name, keeps_public in (("ours.pem", False), ("bundle.pem", True)):
            for variable in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"):
                monkeypatch.setenv(variable, str(tmp_path / name))
            assert post(sim).outcome == "success"
            trusted = org.merge_environment_settings(sim.org.url, {}, None, None, None)["verify"]
            assert (authorities(certifi.where()) <= authorities(trusted)) == keeps_public


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_refused_certificate_is_an_error_not_a_possible_double(certificates, tmp_path_factory, version):
    stranger = Certificates(tmp_path_factory.mktemp("stranger"))
    certificates.max_version = version
    with Simulator(certificates=certificates) as sim:
        for refused in ((None, None), stranger.issue("client"), certificates.issue("expired", days=-1)):
            reply = post(sim, **files(*refused))
            assert (reply.outcome, reply.api_at_fault) == ("error", True)
            with pytest.raises(RelayError, match="CASERELAY_WORKFORCE_CERT_FILE"):
                check(sim, **files(*refused))
        assert sim.workforce.requests == []

        sim.workforce.drop_rate = 1
        assert post(sim).outcome == "unknown"


def test_a_server_may_ask_for_the_certificate_after_the_handshake(sim, certificates):
    """As Apache does in TLS 1.3, when only one location needs a certificate."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificates.authority)
    context.load_cert_chain(*certificates.issue("gateway"))
    context.verify_mode, context.post_handshake_auth = ssl.CERT_REQUIRED, True

    class Location(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            with suppress(ssl.SSLError):
                self.connection.verify_client_post_handshake()
                self.connection.do_handshake()
                self.connection.setblocking(False)
                until(self.has_certificate)
            self.send_response(204 if self.connection.getpeercert() else 403)
            self.end_headers()

        def has_certificate(self):
            with suppress(ssl.SSLWantReadError):
                self.connection.recv()
            with suppress(ValueError):
                return self.connection.getpeercert()

    with HTTPServer(("127.0.0.1", 0), Location) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/closures"
        reply = post(sim, workforce_url=url, **files(certificates.client, certificates.client_key))
    assert (reply.outcome, reply.status_code) == ("success", 204)


def test_unusable_files_are_refused_in_one_line(sim, certificates, tmp_path):
    encrypted = tmp_path / "encrypted.key"
    encrypted.write_bytes(
        serialization.load_pem_private_key(certificates.client_key.read_bytes(), None).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(b"passphrase"),
        )
    )
    for certificate, key, cause in [
        (certificates.client, encrypted, "encrypted"),
        (certificates.client, certificates.issue("other")[1], "matches"),
        (certificates.client, None, "matches"),
        (__file__, certificates.client_key, "PEM"),
    ]:
        with pytest.raises(RelayError, match=f"^The client certificate .*{cause}.*PRIVATE_KEY_FILE$"):
            post(sim, **files(certificate, key))


def test_the_login_and_the_closure_go_through_a_proxys_tunnel(certificates, monkeypatch):
    tunnels = []

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            tunnels.append(self.request.recv(4096))
            port = int(tunnels[-1].split()[1].split(b":")[1])
            with socket.create_connection(("127.0.0.1", port)) as server, suppress(ConnectionError):
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {server: self.request, self.request: server}
                while True:
                    source = select(list(other), [], [])[0][0]
                    if not (data := source.recv(65536)):
                        return
                    other[source].sendall(data)

    with (
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy,
        Simulator(certificates=certificates) as sim,
    ):
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HTTPS_PROXY", f"http://user:password@127.0.0.1:{proxy.server_address[1]}")
        sim.gateway.token_seconds = 60
        reply = post(sim)
        proxy.shutdown()
    assert reply.outcome == "success"
    assert [b"Basic dXNlcjpwYXNzd29yZA==" in each for each in tunnels] == [True, True]
