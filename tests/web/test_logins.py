import re
from datetime import datetime, timedelta

from app.auth.access import Role
from tests.support.marks import on_sqlite
from tests.web.console.conftest import Console, create_token


def status_with(relay, token):
    return relay.get("/api/v1/stats", headers={"Authorization": f"Bearer {token}"}).status_code


def test_an_expired_token_and_its_sessions_stop_working(start_relay, caserelay, clock):
    relay = start_relay(work=False, timezone="Asia/Tokyo")
    day = (clock() + timedelta(days=3)).date()
    created = caserelay(relay.values, "tokens", "create", "temp", "--expires", day, "--json").json()
    assert created["expires_at"] == f"{day - timedelta(days=1)}T15:00:00Z"
    clock.advance(seconds=(datetime.fromisoformat(created["expires_at"]) - clock()).total_seconds() - 3600)
    with Console(relay.url) as console:
        assert (console.log_in(created["token"]).url.path, status_with(relay, created["token"])) == ("/", 200)
        clock.advance(hours=1)
        assert (console.get("/").url.path, status_with(relay, created["token"])) == ("/login", 401)
        assert console.log_in(created["token"]).status_code == 403


@on_sqlite
def test_commands_show_and_check_the_expiry(start_relay, caserelay, clock):
    clock.advance(days=-2)
    relay = start_relay(work=False)
    create_token(relay, "old", Role.VIEWER, clock() + timedelta(days=1))
    create_token(relay, "lasting", Role.VIEWER)
    for command in (("tokens", "list"), ("restore",)):
        rows = caserelay(relay.values, *command).out.splitlines()[-2:]
        assert [(row.split()[0], row.split()[-1]) for row in rows] == [
            ("lasting", "valid"),
            ("old", "expired"),
        ]
    for typed, cause in (("today", "expired already"), ("3/4/2090", "could be"), ("", "not a date")):
        assert cause in caserelay(relay.values, "tokens", "create", "new", "--expires", typed).err


@on_sqlite
def test_a_metrics_token_reads_the_metrics_and_nothing_else(start_relay, caserelay):
    relay = start_relay(work=False)
    token = caserelay(relay.values, "tokens", "create", "prometheus", "--role", "metrics").out.strip()
    with Console(relay.url) as console:
        assert console.log_in(token).status_code == 403
        console.headers["Authorization"] = f"Bearer {token}"
        assert "caserelay_workers" in console.get("/metrics").text
        assert console.get("/").url.path == "/login"
        answers = {
            console.request(method, re.sub(r"{\w+}", "1", path)).status_code
            for path, methods in console.get("/openapi.json").json()["paths"].items()
            for method in methods
            if path.startswith("/api/")
        }
    assert answers == {403}
