"""The client of the workforce API. One call is one request."""

import asyncio
import time
from collections.abc import Callable
from hashlib import sha256

import httpx

from app.core.errors import RelayError
from app.core.fields import read_from_org
from app.core.redaction import Redactor
from app.settings import PREFIX, Settings
from app.workforce.endpoint import (
    HEADERS,
    ConnectionBroke,
    Endpoint,
    NoResponse,
    Response,
    basic_authorization,
)
from app.workforce.login import Login, LoginFailed
from app.workforce.replies import CHECK_CERTIFICATE, Outcome, Reply, ReplyRules, read_reply
from app.workforce.tls import tls_context

_BOUNDARY = "caserelay-form-boundary"
# What a proxy or a gateway answers when it does not reach the API.
_NOT_REACHED = (407, 502, 503, 504)
# A shorter value would be found in a reply by chance.
_SHORTEST_MASKED = 4


class WorkforceClient:
    """Raises `RelayError` if the client certificate or the environment's proxy cannot be used."""

    def __init__(
        self, settings: Settings, redact: Redactor, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._encoding, self._redact = settings.workforce_encoding, redact
        self._rules = ReplyRules(settings.workforce_key_field, settings.workforce_success)
        self._personal = read_from_org(settings.workforce_fields)
        url, tls = httpx.URL(str(settings.workforce_url)), tls_context(settings)
        self._endpoint = Endpoint(url, tls, settings.workforce_timeout)
        self._login = Login(settings, tls, redact, clock) if settings.workforce_token_url else None
        self._headers = httpx.Headers(HEADERS, encoding="ascii")
        if url.userinfo:
            self._headers["Authorization"] = basic_authorization(url.username, url.password)
        self._headers.update(settings.workforce_headers)

    async def post(self, fields: dict[str, str], idempotency_key: str) -> Reply:
        # The event loop's clock is the one that the timeout goes by.
        clock = asyncio.get_running_loop().time
        began = clock()
        # A reply is kept for longer than the request's values are, and an error may quote them.
        personal = [fields[name] for name in self._personal if len(fields.get(name, "")) >= _SHORTEST_MASKED]
        try:
            response = await self._send(self._request(fields, idempotency_key))
            reply = read_reply(
                response.status,
                response.body,
                response.retry_after,
                self._redact,
                self._rules,
                personal,
                response.seconds,
            )
        except LoginFailed as error:
            reply = Reply(Outcome.ERROR, str(error), fault=error.fault)
        except NoResponse as error:
            reply = Reply(error.outcome, self._redact(str(error), limit=300), fault=error.fault)
        except Exception as error:
            # Give only the error's type: its text may quote the reply, and so the secret key.
            reply = Reply(Outcome.UNKNOWN, f"the reply cannot be read: {type(error).__name__}")
        reply.duration_ms = round((clock() - began) * 1000)
        return reply

    async def probe(self) -> int:
        """Log in and reach the API without a closure. Return the reply's status, or raise `RelayError`."""
        # A request, not only a connection: in TLS 1.3 a refused certificate shows on the first read.
        request = httpx.Request("OPTIONS", self._endpoint.url, headers=self._headers)
        try:
            response = await self._send(request)
        except NoResponse as error:
            # Some servers refuse a certificate by closing the connection without an alert.
            broke = isinstance(error, ConnectionBroke) and request.url.scheme == "https"
            raise RelayError(self._redact(f"{error}; {CHECK_CERTIFICATE}" if broke else str(error))) from None
        if response.status in _NOT_REACHED:
            raise RelayError(f"HTTP {response.status}: check {PREFIX}WORKFORCE_URL and the proxy, if any")
        return response.status

    async def close(self) -> None:
        if self._login:
            await self._login.close()
        await self._endpoint.close()

    def _request(self, fields: dict[str, str], idempotency_key: str) -> httpx.Request:
        # UTF-8 has no lone surrogates, such as half of a truncated emoji.
        fields = {name: value.encode(errors="replace").decode() for name, value in fields.items()}
        url, headers = self._endpoint.url, self._headers.copy()
        headers["Idempotency-Key"] = idempotency_key
        if self._encoding == "json":
            return httpx.Request("POST", url, headers=headers, json=fields)
        if self._encoding == "urlencoded":
            return httpx.Request("POST", url, headers=headers, data=fields)
        headers["Content-Type"] = f"multipart/form-data; boundary={_boundary(fields)}"
        parts = {name: (None, value) for name, value in fields.items()}
        return httpx.Request("POST", url, headers=headers, files=parts)

    async def _send(self, request: httpx.Request) -> Response:
        if not self._login:
            return await self._endpoint.send(request)
        token = await self._login.token()
        request.headers["Authorization"] = f"Bearer {token}"
        response = await self._endpoint.send(request)
        # The reply may echo the token, and a slow one may come after the redactor has dropped it.
        self._redact.learn(token, "workforce")
        if response.status in (401, 403):
            self._login.drop(token)
        return response


async def check(settings: Settings, redact: Redactor) -> int:
    """For `doctor`; see `Workforce.probe`."""
    workforce = WorkforceClient(settings, redact)
    try:
        return await workforce.probe()
    finally:
        await workforce.close()


def _boundary(fields: dict[str, str]) -> str:
    """A boundary that is in no field. It is never random: a repeat must have the same bytes."""
    text = "".join([*fields, *fields.values()])
    return sha256(text.encode()).hexdigest() if _BOUNDARY in text else _BOUNDARY
