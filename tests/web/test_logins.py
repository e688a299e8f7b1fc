import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from app.auth.access import Role
from app.web import logins
from tests.support.events import closed
from tests.support.marks import on_sqlite
from tests.support.relay import OPERATOR_TOKEN
from tests.support.waiting import until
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


def test_the_wait_doubles_to_a_limit_and_is_forgotten():
    failures = logins.Failures()
    assert [failures.add(second) for second in range(11)] == [0] * 5 + [0.25, 0.5, 1, 2, 4, 4]
    assert {failures.add(11) for _ in range(2000)} == {4}
    assert failures.add(11 + logins.FORGET_AFTER) == 0


@on_sqlite
@pytest.mark.parametrize("by_form", [False, True], ids=["bearer", "console"])
def test_wrong_tokens_wait_and_hold_up_nobody_else(start_relay, monkeypatch, by_form):
    held, released = [], []

    async def hold(seconds):
        held.append(seconds)
        while not released:
            await asyncio.sleep(0.01)

    monkeypatch.setattr(logins, "sleep", hold)
    monkeypatch.setattr(logins, "FREE_FAILURES", 0)
    monkeypatch.setattr(logins, "MAX_WAITING", 3)
    relay = start_relay(work=False)
    named = create_token(relay, "ann", Role.OPERATOR)

    def log_in(token):
        with Console(relay.url) as console:
            return console.log_in(token).status_code if by_form else status_with(relay, token)

    with ThreadPoolExecutor() as pool:
        try:
            wrong = [pool.submit(log_in, "crt_wrong") for _ in range(3)]
            until(lambda: len(held) == 3)
            assert [log_in(token) for token in ("wrong", named, OPERATOR_TOKEN)] == [429, 200, 200]
            assert relay.push(closed(1))
            assert not any(each.done() for each in wrong)
        finally:
            released.append(True)
    assert held == [0.25, 0.5, 1]
    assert {each.result() for each in wrong} == {403 if by_form else 401}
