import re

from app.auth import access
from app.auth.access import Role
from app.web.console import bulk, callouts, chains, logs, overview
from app.web.console.page_context import SESSION_COOKIE
from tests.support.marks import on_sqlite
from tests.support.relay import INGEST_TOKEN, OPERATOR_TOKEN
from tests.web.console.conftest import create_token, fail, text_of

pytestmark = on_sqlite


def paths(method):
    found = [
        re.sub(r"{\w+_id}", "1", route.path).replace("{name}", "resend")
        for part in (overview, callouts, bulk, chains, logs)
        for route in part.router.routes
        if method in route.methods
    ]
    assert found
    return found


def test_everything_needs_a_session(relay, stranger):
    stranger.headers["Authorization"] = f"Bearer {OPERATOR_TOKEN}"
    for method in ("GET", "POST"):
        for path in paths(method):
            assert stranger.request(method, path).url.path == "/login", path
    assert relay.api("audit")["items"] == []


def test_only_an_operator_or_viewer_token_logs_in(stranger):
    for token in ("", "wrong", INGEST_TOKEN, "crt_\x00"):
        refused = stranger.log_in(token)
        assert refused.status_code == 403
        assert "not an operator or viewer token" in text_of(refused)
    assert stranger.log_in().url.path == "/"


def test_the_cookie_is_secure_behind_https(relay, open_console):
    def attributes(**headers):
        client = open_console(relay)
        form = {"csrf": client.csrf("/login"), "token": OPERATOR_TOKEN}
        cookie = client.post("/login", data=form, headers=headers, follow_redirects=False).headers[
            "Set-Cookie"
        ]
        return set(cookie.split("; ")) & {"HttpOnly", "SameSite=lax", "Secure"}

    assert attributes() == {"HttpOnly", "SameSite=lax"}
    assert attributes(**{"X-Forwarded-Proto": "https, http"}) == {"HttpOnly", "SameSite=lax", "Secure"}


def test_login_returns_to_the_page_that_was_asked_for(stranger):
    landed = stranger.press("/callouts?state=failed&since=2026-03-04 09:15", "Log in", token=OPERATOR_TOKEN)
    assert (landed.url.path, dict(landed.url.params)) == (
        "/callouts",
        {"state": "failed", "since": "2026-03-04 09:15"},
    )


def test_login_never_leads_to_another_site(console):
    for target in (
        "//other.invalid",
        "https://other.invalid",
        "/\\other.invalid",
        "/\t/other.invalid",
        "/\n",
    ):
        redirect = console.get("/login", params={"next": target}, follow_redirects=False)
        assert redirect.headers["Location"] == "/"


def test_a_login_form_from_elsewhere_is_refused(relay, open_console, stranger):
    form = {"token": OPERATOR_TOKEN, "csrf": open_console(relay).csrf("/login")}
    assert stranger.post("/login", data=form).status_code == 403
    assert stranger.post("/login", data=form).status_code == 403
    form["csrf"] = stranger.csrf("/login")
    assert stranger.post("/login", data=form, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert SESSION_COOKIE not in stranger.cookies


def test_a_link_logs_in_once(relay, open_console, stranger):
    with relay.service.db.write() as tx:
        link = f"/login?ticket={access.open_session(tx, OPERATOR_TOKEN)}"
    assert stranger.get(link).url.path == "/"
    assert stranger.get(link).url.path == "/"
    assert "has been used" in text_of(open_console(relay).get(link))


def test_a_post_needs_its_own_sessions_csrf_token(relay, console, stranger):
    stranger.log_in()
    for path in [*paths("POST"), "/logout"]:
        for form in ({}, {"csrf": "é"}, {"csrf": stranger.csrf()}):
            assert console.post(path, data=form).status_code == 403, path
    assert relay.api("audit")["items"] == []


def test_a_viewer_looks_but_cannot_act(relay, sim, stranger, viewer_token):
    page = fail(relay, sim, 1)
    stranger.log_in(viewer_token)
    for path in ("/", page, "/callouts?state=failed", "/chains"):
        assert stranger.page(path).xpath("//form[@method='post']/@action") == ["/logout"]
        assert "/bulk/" not in stranger.get(path).text
    for path in paths("POST"):
        refused = stranger.post(path, data={"csrf": stranger.csrf()})
        assert (refused.status_code, "cannot change anything" in text_of(refused)) == (403, True)
    assert stranger.press("/", "Log out").url.path == "/login"


def test_logout_revocation_and_time_each_end_a_session(relay, console, stranger, clock):
    session = console.cookies[SESSION_COOKIE]
    console.press("/", "Log out")
    assert console.get("/", headers={"Cookie": f"{SESSION_COOKIE}={session}"}).url.path == "/login"

    assert stranger.log_in(create_token(relay, "night shift", Role.OPERATOR)).url.path == "/"
    with relay.service.db.write() as tx:
        access.revoke_token(tx, "night shift", "test")
    assert stranger.get("/").url.path == "/login"

    assert console.log_in().url.path == "/"
    clock.advance(hours=13)
    assert console.get("/").url.path == "/login"


def test_the_api_takes_no_session_and_does_not_list_the_console(console):
    as_bearer = {"Authorization": f"Bearer {console.cookies[SESSION_COOKIE]}"}
    for path in ("/api/v1/stats", "/metrics"):
        assert console.get(path).status_code == console.get(path, headers=as_bearer).status_code == 401
    assert not {"/", "/login", "/callouts"} & set(console.get("/openapi.json").json()["paths"])


def test_every_reply_has_the_security_headers(console, stranger):
    replies = [console.get(path) for path in (*paths("GET"), "/nowhere")]
    for reply in [*replies, stranger.get("/login"), stranger.get("/", follow_redirects=False)]:
        policy = reply.headers["Content-Security-Policy"]
        assert {"default-src 'none'", "frame-ancestors 'none'", "form-action 'self'"} < set(
            policy.split("; ")
        )
        assert "unsafe" not in policy
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert reply.headers["Referrer-Policy"] == "no-referrer"
        assert reply.headers["Cache-Control"] == "no-store"
