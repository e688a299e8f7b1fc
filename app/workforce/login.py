"""OAuth 2 client credentials (RFC 6749, 4.4). All the requests of a process share one access token."""

import asyncio
import json
import re
import ssl
from collections.abc import Callable
from typing import Any
from urllib.parse import quote_plus

import httpx

from app.core.errors import RelayError
from app.core.redaction import Redactor
from app.settings import PREFIX, Settings
from app.workforce.endpoint import HEADERS, Endpoint, NoResponse, basic_authorization
from app.workforce.replies import Fault

# A token is renewed when this share of its life is left, or this many seconds if that is less.
MARGIN_SHARE, MAX_MARGIN = 0.25, 60
# Seconds, for a token that comes without `expires_in`. If it ends sooner, a 401 or 403 drops it.
ASSUMED_LIFETIME = 300

_UNAVAILABLE = (429, 502, 503, 504)
_CHECK_URL = f"{PREFIX}WORKFORCE_TOKEN_URL"
_CHECK_ALL = (
    f"{_CHECK_URL}, {PREFIX}WORKFORCE_CLIENT_ID, {PREFIX}WORKFORCE_CLIENT_SECRET, {PREFIX}WORKFORCE_SCOPE "
    f"and {PREFIX}WORKFORCE_TOKEN_FIELDS"
)


class LoginFailed(RelayError):
    def __init__(self, cause: str, settings: str, fault: Fault) -> None:
        super().__init__(f"login failed: {cause}; check {settings}")
        self.fault = fault


class Login:
    def __init__(
        self, settings: Settings, tls: ssl.SSLContext, redact: Redactor, clock: Callable[[], float]
    ) -> None:
        url = httpx.URL(str(settings.workforce_token_url))
        self._endpoint = Endpoint(url, tls, settings.workforce_timeout)
        self._requests = _token_requests(settings, self._endpoint.url, redact)
        self._redact, self._clock = redact, clock
        self._token: str | None = None
        self._renew_at = 0.0
        self._fetching: asyncio.Task[str] | None = None

    def drop(self, refused: str) -> None:
        """The next request gets a new token, unless one has come since."""
        if self._token == refused:
            self._token = None

    async def token(self) -> str:
        """The token to send. Raises `LoginFailed`."""
        if self._clock() >= self._renew_at:
            self._token = None
        if self._token:
            return self._token
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch())
        # Shielded, since other requests wait for the same task.
        return await asyncio.shield(self._fetching)

    async def close(self) -> None:
        if self._fetching:
            self._fetching.cancel()
            await asyncio.gather(self._fetching, return_exceptions=True)
        await self._endpoint.close()

    async def _fetch(self) -> str:
        refusals, fault = [], Fault.TOKEN_ENDPOINT
        for request in self._requests:
            asked_at = self._clock()
            status, answer = await self._ask(request)
            token = answer.get("access_token")
            if 200 <= status < 300 and isinstance(token, str) and re.fullmatch(r"[!-~]+", token):
                self._redact.learn(token, "workforce")
                lifetime = _lifetime(answer)
                self._token = token
                self._renew_at = asked_at + lifetime - min(lifetime * MARGIN_SHARE, MAX_MARGIN)
                self._requests = [request, *(other for other in self._requests if other is not request)]
                return token
            refusals.append(self._refusal(status, answer))
            if status in (400, 401, 403):
                fault = Fault.CREDENTIALS
            if status in _UNAVAILABLE:
                break
        raise LoginFailed(", then ".join(dict.fromkeys(refusals)), _CHECK_ALL, fault)

    async def _ask(self, request: httpx.Request) -> tuple[int, dict[str, Any]]:
        try:
            response = await self._endpoint.send(request)
            answer = json.loads(response.body)
        except NoResponse as error:
            raise LoginFailed(
                self._redact(str(error), limit=300), _CHECK_URL, error.fault or Fault.TOKEN_ENDPOINT
            ) from None
        except (ValueError, RecursionError):
            answer = None
        return response.status, answer if isinstance(answer, dict) else {}

    def _refusal(self, status: int, answer: dict[str, Any]) -> str:
        # Quote only the standard error fields: any other may hold a token.
        said = [answer[name] for name in ("error", "error_description") if isinstance(answer.get(name), str)]
        cause = " ".join(self._redact(": ".join(said), limit=200).split())
        return f"HTTP {status} ({cause or 'no usable access_token'})"


def _token_requests(settings: Settings, url: httpx.URL, redact: Redactor) -> list[httpx.Request]:
    """The ways to present the client's secret, in the order to try them. Token endpoints differ."""
    assert settings.workforce_client_id and settings.workforce_client_secret
    client_id, secret = settings.workforce_client_id, settings.workforce_client_secret.get_secret_value()
    form = {"grant_type": "client_credentials", **settings.workforce_token_fields}
    if settings.workforce_scope:
        form["scope"] = settings.workforce_scope
    # The RFC has both parts URL-encoded inside Basic authentication, but many servers do not decode them.
    encoded = basic_authorization(quote_plus(client_id), quote_plus(secret))
    requests = []
    for basic in dict.fromkeys([encoded, basic_authorization(client_id, secret)]):
        redact.learn(basic.removeprefix("Basic "), "workforce client")
        requests.append(httpx.Request("POST", url, data=form, headers=HEADERS | {"Authorization": basic}))
    with_secret = form | {"client_id": client_id, "client_secret": secret}
    return [*requests, httpx.Request("POST", url, data=with_secret, headers=HEADERS)]


def _lifetime(answer: dict[str, Any]) -> float:
    try:
        seconds = float(answer["expires_in"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return ASSUMED_LIFETIME
    return seconds if seconds > 0 else ASSUMED_LIFETIME
