import asyncio
from base64 import b64encode
from datetime import timedelta
from urllib.parse import quote_plus

import httpx
import pytest

from app.core.errors import RelayError
from app.core.redaction import Redactor
from app.core.times import utcnow
from app.simulator import Reply, Simulator
from tests.support.waiting import free_port
from tests.workforce.calls import FIELDS, check, connected, post


@pytest.fixture
def gateway(sim):
    sim.gateway.token_seconds = 5
    return sim.gateway


async def post_many(workforce, count=10):
    replies = await asyncio.gather(*(workforce.post(FIELDS, f"key-{n}") for n in range(count)))
    return {reply.outcome for reply in replies}


@pytest.mark.parametrize(
    ("expires_in", "refused"), [(5, 0), ("5", 0), (5.0, 0), (None, 20), ("soon", 20), ([], 20), (0, 20)]
)
def test_requests_share_a_token_which_is_renewed_in_time_if_its_life_is_known(expires_in, refused):
    now = [utcnow()]

    async def run():
        async with connected(sim) as workforce:
            for _ in range(6):
                if await post_many(workforce) != {"success"}:
                    assert await post_many(workforce) == {"success"}
                now[0] += timedelta(seconds=3)

    with Simulator(clock=lambda: now[0]) as sim:
        sim.gateway.token_seconds, sim.gateway.token_reply = 5, {"expires_in": expires_in}
        asyncio.run(run())
    assert (sim.gateway.token_requests, sim.gateway.refused, len(sim.workforce.accepted)) == (3, refused, 60)


def test_a_token_is_renewed_while_it_is_still_valid():
    now = [utcnow()]

    async def run():
        async with connected(sim) as workforce:
            await post_many(workforce)
            now[0] += timedelta(seconds=4)
            await post_many(workforce)

    with Simulator(clock=lambda: now[0]) as sim:
        sim.gateway.token_seconds = 5
        asyncio.run(run())
    assert (len(sim.gateway.tokens), sim.gateway.refused) == (2, 0)


@pytest.mark.parametrize(("secret_in", "tries"), [("basic", 1), ("unencoded basic", 2), ("form", 3)])
def test_the_way_to_send_the_secret_is_found_once(sim, gateway, secret_in, tries):
    gateway.secret_in, gateway.scope, gateway.token_seconds = secret_in, "cases.write other", 3600

    async def run():
        async with connected(sim, workforce_scope=gateway.scope) as workforce:
            assert await post_many(workforce) == {"success"}
            gateway.revoke_tokens()
            assert (await workforce.post({"id": "1", "agentid": "2"}, "key")).status_code == 401
            assert await post_many(workforce) == {"success"}

    asyncio.run(run())
    assert (gateway.token_requests, len(sim.workforce.accepted)) == (tries + 1, 20)


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_token_is_dropped_and_the_repeat_is_an_attempt_of_its_own(world, status):
    gateway = world.sim.gateway
    gateway.token_seconds = 3600
    login = {"workforce_client_id": gateway.client_id, "workforce_client_secret": gateway.client_secret}
    token_url = world.workforce.url.replace("/closed-cases", httpx.URL(gateway.token_url).path)
    world.start(org=False, workforce_token_url=token_url, **login)
    world.workforce.script(Reply(status))
    [case] = world.close_cases()
    world.let_pass(seconds=10)
    assert [attempt["status_code"] for attempt in world.callout(case)["attempts"]] == [status, 200]
    assert len({request.headers["Authorization"] for request in world.workforce.requests}) == 2


def test_the_token_request_can_name_an_audience(sim, gateway):
    gateway.audience = "https://workforce.example/api"
    assert "WORKFORCE_TOKEN_FIELDS" in post(sim).error
    assert post(sim, workforce_token_fields=f'{{"audience": "{gateway.audience}"}}').outcome == "success"


def test_a_401_is_one_request_and_shows_no_token(sim, gateway):
    gateway.token_seconds = 0
    reply = post(sim)
    assert (reply.outcome, reply.status_code, gateway.refused) == ("error", 401, 1)
    assert "Invalid token: ***" in reply.response
    assert "simtoken" not in repr(reply)


def test_a_wrong_secret_fails_all_waiting_requests_at_once_and_shows_nowhere(sim, gateway):
    secret = "wrong secret/+&"

    async def run():
        async with connected(sim, workforce_client_secret=secret) as workforce:
            return await asyncio.gather(*(workforce.post(FIELDS, "key") for _ in range(10)))

    reply, *_ = asyncio.run(run())
    assert (reply.outcome, reply.api_at_fault, gateway.token_requests) == ("error", True, 3)
    assert reply.error.startswith("login failed: HTTP 401 (invalid_client")
    assert "CASERELAY_WORKFORCE_CLIENT_SECRET" in reply.error
    for spelling in (secret, quote_plus(secret)):
        assert spelling not in reply.error
        assert b64encode(f"{gateway.client_id}:{spelling}".encode()).decode() not in reply.error


@pytest.mark.parametrize(
    "answer",
    [
        Reply(200, "<html>unlabelled-token</html>"),
        Reply(200, {"token": "unlabelled-token"}),
        Reply(200, {"access_token": "unlabelled-token\r\nX: 1"}),
        Reply(200, {"access_token": 7}),
        Reply(200, "[" * 50_000),
        Reply(302, "", {"Location": "/"}),
        Reply(504),
    ],
)
def test_a_reply_without_a_token_is_an_error(sim, answer):
    sim.workforce.script(answer, answer)
    login = {"workforce_client_id": "client", "workforce_client_secret": "secret"}
    reply = post(sim, workforce_token_url=sim.workforce.url, **login)
    assert (reply.outcome, reply.api_at_fault, reply.status_code) == ("error", True, None)
    assert reply.error.startswith(f"login failed: HTTP {answer.status}")
    assert "unlabelled" not in reply.error


@pytest.mark.parametrize("outage", ["hang", "drop"])
def test_a_silent_token_endpoint_is_never_unknown(sim, outage):
    sim.workforce.outage = outage
    login = {"workforce_client_id": "client", "workforce_client_secret": "secret"}
    reply = post(sim, workforce_token_url=sim.workforce.url, workforce_timeout=0.1, **login)
    assert (reply.outcome, reply.api_at_fault) == ("error", True)
    assert reply.error.startswith("login failed: ")


def test_short_lived_tokens_do_not_unmask_the_orgs():
    redact = Redactor()
    redact.learn("token-of-the-org")
    for number in range(100):
        redact.learn(f"workforce/{number}", "workforce")
    assert redact(r"token-of-the-org workforce\/99 workforce%2F99") == "*** *** ***"


def test_the_check_logs_in_and_sends_no_closure(sim, gateway):
    check(sim)
    assert (len(gateway.tokens), sim.workforce.requests) == (1, [])
    with pytest.raises(RelayError, match=r"^login failed: .*invalid_scope"):
        check(sim, workforce_scope="other")
    with pytest.raises(RelayError, match=r"^no connection"):
        check(sim, workforce_url=f"http://127.0.0.1:{free_port()}/")
