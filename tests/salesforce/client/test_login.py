"""Logging in, and staying logged in."""

from contextlib import ExitStack

import pytest
import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from app.core.redaction import Redactor
from app.salesforce.client.errors import OrgError
from app.salesforce.client.org import Org
from tests.support.relay import as_settings, environment

PEM = serialization.Encoding.PEM


@pytest.fixture
def connect(sim):
    def make(**settings):
        org = Org(as_settings(environment(sim, "sqlite:///unused.db", org=True, **settings)), Redactor())
        stack.callback(org.close)
        return org

    with ExitStack() as stack:
        yield make


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048)


def jwt_settings(sim, key, folder, encryption=None):
    private = key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, encryption or serialization.NoEncryption()
    )
    (folder / "key.pem").write_bytes(private)
    sim.org.jwt_public_key = key.public_key().public_bytes(
        PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    return {"salesforce_username": sim.org.username, "salesforce_private_key_file": folder / "key.pem"}


def statuses(org):
    return len(list(org.query("SELECT Id FROM CaseStatus")))


def test_any_401_leads_to_a_new_login_also_for_a_plugin(connect, sim):
    org = connect()
    for ask in (statuses, lambda org: org.client().query("SELECT Id FROM CaseStatus")["totalSize"]):
        statuses(org)
        logins = sim.org.logins
        sim.org.reject_sessions()
        assert (ask(org), sim.org.logins) == (7, logins + 1)


def test_an_org_that_refuses_every_session_is_not_asked_for_ever(connect, sim):
    class Everything(set):
        def __contains__(self, token):
            return True

    sim.org.rejected_sessions = Everything()
    with pytest.raises(OrgError, match=r"401 \(INVALID_AUTH_HEADER\) even after a new login"):
        statuses(connect())
    assert sim.org.logins == 3


def test_a_netrc_does_not_replace_our_login(connect, folder, monkeypatch):
    (folder / "netrc").write_text("machine 127.0.0.1 login someone password something\n")
    monkeypatch.setenv("NETRC", str(folder / "netrc"))
    assert statuses(connect()) == 7


@pytest.mark.parametrize("is_sandbox", [True, False])
def test_the_audience_fits_the_org(connect, sim, key, folder, is_sandbox):
    sim.org.is_sandbox = is_sandbox
    assert statuses(connect(**jwt_settings(sim, key, folder))) == 7


def test_the_sandbox_login_host_is_used_for_the_login_alone(connect, sim, key, folder):
    asked = []

    class ToSimulator(requests.adapters.HTTPAdapter):
        def send(self, request, **options):
            _, _, host, path = request.url.split("/", 3)
            asked.append(host)
            request.url = f"{sim.org.url}/{path}"
            return super().send(request, **options)

    org = connect(salesforce_url="https://test.salesforce.com", **jwt_settings(sim, key, folder))
    org.session.mount("https://", ToSimulator())
    assert statuses(org) == 7
    assert asked == ["test.salesforce.com", sim.org.url.removeprefix("http://")]


def test_an_encrypted_key_is_named(connect, sim, key, folder):
    org = connect(**jwt_settings(sim, key, folder, serialization.BestAvailableEncryption(b"passphrase")))
    with pytest.raises(OrgError, match="SALESFORCE_PRIVATE_KEY_FILE is encrypted"):
        statuses(org)
