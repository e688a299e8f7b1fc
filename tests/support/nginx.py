"""A real nginx on loopback, with examples/nginx.conf. Only its addresses, files and timeout are replaced."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.relay import ROOT
from tests.support.waiting import until

_NEW_CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 "
    "-keyout tls.key -out tls.crt"
)


@contextmanager
def nginx(folder, port, service_port, read_timeout="60s"):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("nginx is not installed")
    subprocess.run(_NEW_CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)
    example = (ROOT / "examples/nginx.conf").read_text()
    for theirs, ours in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "127.0.0.1:8000": f"127.0.0.1:{service_port}",
        "/etc/caserelay": str(folder),
        "/var/log/nginx": str(folder),
        "proxy_read_timeout 60s": f"proxy_read_timeout {read_timeout}",
    }.items():
        assert theirs in example
        example = example.replace(theirs, ours)
    temporary = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log main.error.log warn; events {}\n"
        f"http {{ access_log main.access.log; {temporary}\n{example} }}"
    )
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf"]) as process:
        try:
            until(lambda: process.poll() is not None or _listens(port))
            assert process.poll() is None
            yield
        finally:
            process.terminate()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
