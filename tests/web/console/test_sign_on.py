"""Against oidc-provider-mock, a provider that we did not write."""

import base64
import hashlib
import html
import re
import time
from urllib.parse import urlencode

import flask
import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from app.auth import oidc as client
from app.core.errors import RelayError
from tests.support.marks import on_sqlite
from tests.support.provider import ANN, SECRET
from tests.support.relay import as_settings, environment
from tests.support.waiting import free_port
from tests.web.console.conftest import text_of


@pytest.fixture
def relay(start_relay, oidc):
    return start_relay(work=False, **oidc)


def way_back(provider, console, claims, begin="/login/sso?next=/audit", **form):
    """Sign on at the provider, and return the address that it sends the browser to."""
    console.put(f"{provider.url}/users/u1", json=claims).raise_for_status()
    address = console.get(begin, follow_redirects=False).headers["Location"]
    return httpx.URL(
        console.post(address, data={"sub": "u1"} | form, follow_redirects=False).headers["Location"]
    )


def who(response):
    found = re.search(r"Audit / (.*) Log out", text_of(response))
    return found and found[1]


@on_sqlite
def test_roles_come_from_verified_addresses_and_groups(provider, relay, open_console):
    for claims, expected in [
        (ANN, "ann@example.com"),
        (
            {"email": "bo@example.com", "email_verified": True, "groups": ["support"]},
            "bo@example.com (viewer)",
        ),
        ({"email": "ann@example.com", "groups": "support"}, "sso:u1 (viewer)"),
        ({"preferred_username": "cy", "groups": [{}, "support", "On call"]}, "sso:u1 (cy)"),
        ({"groups": ["team@example.com"]}, "sso:u1"),
        ({"email": "ann@example.com"}, None),
        (ANN | {"email_verified": False}, None),
        (ANN | {"email_verified": "false"}, None),
        (ANN | {"email": "\u212aim@example.com"}, None),
        (ANN | {"email": "eve@example.com", "groups": ["ann@example.com", "supporters"]}, None),
        (ANN | {"email": "team@example.com"}, None),
        (ANN | {"email": "group:team@example.com"}, None),
        (ANN | {"email": "support"}, None),
    ]:
        console = open_console(relay)
        landed = console.get(way_back(provider, console, claims))
        assert who(landed) == expected, claims
        if expected is None:
            assert (landed.status_code, "is not listed" in text_of(landed)) == (403, True)
            assert "kim@" not in landed.text
            assert console.get("/").url.path == "/login"


def asked(console, link="/login/sso"):
    """What the provider is asked for."""
    return httpx.URL(console.get(link, follow_redirects=False).headers["Location"]).params


def link_on(page):
    return html.unescape(re.search(r'href="([^"]*/login/sso[^"]*)"', page.text)[1])


@on_sqlite
def test_each_providers_form_of_a_group_gets_in_and_a_refusal_logs_what_came(
    provider, start_relay, oidc, open_console, logged
):
    object_id = "0f3c2b9e-5d41-4a7c-9b1e-6c8d2e7f4a10"
    by_group = start_relay(work=False, **oidc | {"oidc_operators": f"{object_id},/ops"})
    by_role = start_relay(work=False, **oidc | {"oidc_groups_claim": "roles"})
    for relay, claims, expected in [
        (by_group, {"groups": [object_id]}, "sso:u1"),
        (by_group, {"groups": ["/ops"]}, "sso:u1"),
        (by_group, {"groups": ["/sales/ops"]}, None),
        (by_role, {"roles": ["On call"]}, "sso:u1"),
        (by_role, {"roles": ["Guest"], "groups": ["On call"]}, None),
    ]:
        console = open_console(relay)
        assert who(console.get(way_back(provider, console, claims))) == expected, claims
    refusals = [line["groups"] for line in logged if line["event"] == "console.login_refused"]
    assert refusals == [["/sales/ops"], ["Guest"]]


@on_sqlite
def test_a_group_overage_is_named(provider, stranger):
    overage = {"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "unused"}}}
    assert "overage" in text_of(stranger.get(way_back(provider, stranger, overage)))


@on_sqlite
def test_scopes_can_be_set_and_a_refused_one_names_the_setting(provider, start_relay, oidc, open_console):
    provider.changes["/.well-known/openid-configuration"] = lambda reply: (
        reply | {"scopes_supported": ["openid", "groups"]}
    )
    console = open_console(start_relay(work=False, **oidc))
    request = asked(console)
    assert request["scope"] == "openid email profile groups"
    refused = console.get("/login/callback", params={"error": "invalid_scope", "state": request["state"]})
    assert "CASERELAY_OIDC_SCOPES" in text_of(refused)
    for typed in ("openid email", "email,openid", "email"):
        console = open_console(start_relay(work=False, oidc_scopes=typed, **oidc))
        assert asked(console)["scope"] == "openid email"


@on_sqlite
def test_google_vouches_only_for_gmail_and_workspace_addresses(
    provider, start_relay, oidc, open_console, monkeypatch
):
    monkeypatch.setattr(client, "GOOGLE", provider.url)
    relay = start_relay(work=False, **oidc | {"oidc_operators": "ann@example.com,ann@gmail.com"})
    for claims, expected in [
        (ANN | {"hd": "example.com"}, "ann@example.com"),
        (ANN | {"email": "ann@gmail.com"}, "ann@gmail.com"),
        (ANN, None),
    ]:
        console = open_console(relay)
        assert who(landed := console.get(way_back(provider, console, claims))) == expected
    assert asked(console, link_on(landed))["prompt"] == "select_account"


@on_sqlite
def test_a_refused_person_can_choose_another_account(provider, stranger):
    assert "prompt" not in asked(stranger, link_on(stranger.get("/login")))
    refused = stranger.get(way_back(provider, stranger, ANN | {"email": "ann@example.org"}))
    assert asked(stranger, link_on(refused))["prompt"] == "login"
    assert stranger.get(way_back(provider, stranger, ANN, link_on(refused))).url.path == "/audit"


@on_sqlite
@pytest.mark.parametrize("order", [("/audit", "/chains"), ("/chains", "/audit")])
def test_two_tabs_each_return_to_their_own_page(provider, stranger, order):
    backs = {path: way_back(provider, stranger, ANN, f"/login/sso?next={path}") for path in sorted(order)}
    assert tuple(stranger.get(backs[path]).url.path for path in order) == order


def test_a_session_follows_the_settings(start_relay, oidc, provider, stranger):
    assert stranger.get(way_back(provider, stranger, ANN)).url.path == "/audit"
    for change, expected in [
        ({"oidc_operators": "On call"}, "ann@example.com (viewer)"),
        ({"oidc_operators": "On call", "oidc_viewers": "support"}, None),
        ({"oidc_issuer": f"{provider.url}/other"}, None),
    ]:
        restarted = start_relay(work=False, **oidc | change)
        assert who(stranger.get(f"{restarted.url}/audit")) == expected


@on_sqlite
def test_an_answer_counts_once_and_only_in_its_own_browser(provider, relay, open_console, stranger, logged):
    other = open_console(relay)
    way_back(provider, other, ANN)
    back = way_back(provider, stranger, ANN)
    cookie = {"Cookie": f"caserelay_sign_on={stranger.cookies['caserelay_sign_on']}"}
    for console in (other, open_console(relay)):
        assert "another browser" in text_of(console.get(back))
    assert who(stranger.get(back)) == "ann@example.com"
    assert "invalid_grant" in text_of(other.get(back, headers=cookie))
    assert "access_denied" in text_of(other.get(way_back(provider, other, ANN, action="deny")))
    assert back.params["code"] not in str(logged)


@on_sqlite
def test_the_verifier_matches_the_challenge(provider, stranger):
    """The provider ignores PKCE, so it is checked here."""
    sent = {}
    provider.changes["/oauth2/token"] = lambda reply: sent.update(flask.request.form) or reply
    address = httpx.URL(stranger.get("/login/sso", follow_redirects=False).headers["Location"])
    stranger.post(address, data={"sub": "u1"})
    digest = hashlib.sha256(sent["code_verifier"].encode()).digest()
    assert address.params["code_challenge_method"] == "S256"
    assert address.params["code_challenge"] == base64.urlsafe_b64encode(digest).decode().rstrip("=")
    assert sent["code_verifier"] not in str(address)


@on_sqlite
def test_the_id_token_is_checked(provider, relay, open_console):
    key, unknown_key = (rsa.generate_private_key(65537, 2048) for _ in range(2))
    published = jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
    provider.changes["/jwks"] = lambda _: {"keys": [published | {"kid": "k"}]}

    def sign_on(key=key, algorithm="RS256", **changed):
        def sign_again(reply):
            claims = jwt.decode(reply["id_token"], options={"verify_signature": False}) | changed
            return reply | {"id_token": jwt.encode(claims, key, algorithm, {"kid": "k"})}

        provider.changes["/oauth2/token"] = sign_again
        console = open_console(relay)
        return text_of(console.get(way_back(provider, console, ANN)))

    assert "Log out" in sign_on()
    for wrong in (
        {"key": unknown_key},
        {"key": None, "algorithm": "none"},
        {"iss": f"{provider.url}/other"},
        {"key": "a secret that anyone could choose", "algorithm": "HS256"},
        {"aud": "another-client"},
        {"aud": ["caserelay", "another-client"], "azp": "another-client"},
        {"exp": int(time.time()) - 600},
        {"nonce": "another"},
    ):
        assert "ID token is not valid" in sign_on(**wrong), wrong


@on_sqlite
def test_claims_that_the_id_token_lacks_come_from_userinfo(provider, relay, open_console):
    for sub, expected in (("u1", "ann@example.com"), ("someone else", None)):
        provider.changes["/userinfo"] = lambda _, sub=sub: ANN | {"sub": sub}
        console = open_console(relay)
        assert who(console.get(way_back(provider, console, {}))) == expected


@on_sqlite
def test_a_providers_fault_is_explained_without_its_text(provider, stranger, logged):
    def echo(_):
        return {
            "error": "invalid_client",
            "error_description": f"{SECRET} {urlencode(flask.request.form)}",
        }, 401

    for path, change, status in [
        ("/oauth2/token", echo, 403),
        ("/oauth2/token", lambda reply: {"access_token": "x", "token_type": "Bearer"}, 403),
        ("/oauth2/token", lambda _: ("<h1>Down</h1>", 502), 503),
        ("/jwks", lambda _: [], 503),
        ("/.well-known/openid-configuration", lambda _: "<h1>Welcome</h1>", 503),
        ("/.well-known/openid-configuration", lambda reply: reply | {"issuer": f"{provider.url}/x"}, 403),
    ]:
        provider.changes = {}
        back = way_back(provider, stranger, ANN)
        provider.changes = {path: change}
        refused = stranger.get(back)
        assert (refused.status_code, "Sign-on failed" in refused.text) == (status, True), text_of(refused)
        assert [text for text in (SECRET, back.params["code"]) if text in f"{refused.text}{logged}"] == []


@on_sqlite
def test_tokens_work_while_the_provider_is_down_and_doctor_says_so(
    start_relay, oidc, open_console, caserelay
):
    relay = start_relay(work=False, **oidc | {"oidc_issuer": f"http://127.0.0.1:{free_port()}"})
    console = open_console(relay)
    assert "cannot be reached" in text_of(console.get("/login/sso"))
    assert who(console.log_in()) == "operator"
    for values, result in ((relay.values, "fault"), (relay.values | oidc, "ok")):
        findings = caserelay(values, "doctor", "--json").json()
        assert [each["result"] for each in findings if each["check"] == "sign-on"] == [result]


def test_settings_that_cannot_work_are_refused(sim, oidc):
    for change, cause in [
        ({"oidc_issuer": "http://login.invalid"}, "must be https"),
        ({"oidc_client_secret": None}, "needs all of"),
        ({"oidc_operators": "", "oidc_viewers": ""}, "nobody gets in"),
        ({"oidc_viewers": "*@example.com"}, "not one whole address"),
        ({"oidc_viewers": "a@example.com b@example.com"}, "with commas"),
        ({"public_url": "relay.invalid/ops"}, "whole address"),
        ({"public_url": "https://relay.invalid/a;b"}, "its path"),
        ({"public_url": "https://relay.invalid/?a=b"}, "query"),
    ]:
        with pytest.raises(RelayError, match=cause):
            as_settings(environment(sim, "sqlite:///unused.db", **oidc | change))


@on_sqlite
def test_a_role_in_the_id_token_is_enough_when_userinfo_is_unreachable(
    provider, start_relay, oidc, open_console
):
    unreachable = {"userinfo_endpoint": f"http://127.0.0.1:{free_port()}/userinfo"}
    provider.changes["/.well-known/openid-configuration"] = lambda reply: reply | unreachable
    relay = start_relay(work=False, **oidc | {"oidc_groups_claim": "roles"})
    for roles, status, expected in ((["On call"], 200, "sso:u1"), ([], 503, None)):
        console = open_console(relay)
        landed = console.get(way_back(provider, console, {"roles": roles}))
        assert (landed.status_code, who(landed)) == (status, expected)


@on_sqlite
def test_entra_ids_address_for_every_tenant_is_named(provider, stranger):
    issuer = {"issuer": "https://login.microsoftonline.com/{tenantid}/v2.0"}
    provider.changes["/.well-known/openid-configuration"] = lambda reply: reply | issuer
    assert "Put your own tenant's id in place of" in text_of(stranger.get("/login/sso"))


@on_sqlite
def test_an_apps_own_signing_key_is_found(provider, stranger):
    def for_app(reply):
        return reply | {"jwks_uri": f"{reply['jwks_uri']}?appid=caserelay"} if flask.request.args else reply

    def sign_again(reply):
        claims = jwt.decode(reply["id_token"], options={"verify_signature": False})
        return reply | {"id_token": jwt.encode(claims, key, "RS256", {"kid": "own"})}

    key = rsa.generate_private_key(65537, 2048)
    own = {"keys": [jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "own"}]}
    provider.changes["/.well-known/openid-configuration"] = for_app
    provider.changes["/jwks"] = lambda reply: own if flask.request.args.get("appid") else reply
    provider.changes["/oauth2/token"] = sign_again
    assert who(stranger.get(way_back(provider, stranger, ANN))) == "ann@example.com"


@on_sqlite
def test_an_issuer_that_is_only_part_of_ours_is_refused(provider, stranger):
    def sign_again(reply):
        claims = jwt.decode(reply["id_token"], options={"verify_signature": False})
        return reply | {"id_token": jwt.encode(claims | {"iss": claims["iss"][:-3]}, key, "RS256")}

    key = rsa.generate_private_key(65537, 2048)
    provider.changes["/jwks"] = lambda _: {
        "keys": [jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)]
    }
    provider.changes["/oauth2/token"] = sign_again
    assert "InvalidIssuerError" in text_of(stranger.get(way_back(provider, stranger, ANN)))


@on_sqlite
def test_the_groups_claim_may_be_a_path(provider, start_relay, oidc, open_console):
    relay = start_relay(work=False, **oidc | {"oidc_groups_claim": "realm_access.roles"})
    nested = {"realm_access": {"roles": ["On call"]}}
    for claims, expected in (
        (nested, "sso:u1"),
        (nested | {"realm_access.roles": ["support"]}, "sso:u1 (viewer)"),
        ({"realm_access": "On call"}, None),
    ):
        console = open_console(relay)
        assert who(console.get(way_back(provider, console, claims))) == expected


@on_sqlite
def test_a_provider_may_take_the_secret_only_in_the_form(provider, stranger):
    provider.refuses_basic = True
    assert who(stranger.get(way_back(provider, stranger, ANN))) == "ann@example.com"
