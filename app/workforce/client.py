"""The client of the workforce API. One call is one request: nothing here retries or follows a redirect."""

import asyncio
import json
import ssl
import time
from base64 import b64encode
from functools import partial
from typing import cast
from urllib.parse import urlencode

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport
from requests.utils import get_environ_proxies, select_proxy

from app.core.redaction import Redactor
from app.settings import Settings
from app.workforce.replies import Outcome, Reply, ReplyRules, Sign, read_reply

MAX_REPLY = 64 * 1024

# Ids are letters and digits, so they can never hold the boundary and need no escaping.
_BOUNDARY = "caserelay-form-boundary"
_PART = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="{{}}"\r\n\r\n{{}}\r\n'
_CONTENT_TYPES = {
    "multipart": f"multipart/form-data; boundary={_BOUNDARY}",
    "urlencoded": "application/x-www-form-urlencoded",
    "json": "application/json",
}
# The transport reports a connection that dropped after sending as a ConnectError too. Only its cause
# tells whether the request can have arrived.
_NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError, aiohttp.ConnectionTimeoutError)


class Workforce:
    """Uses httpx's transport without its client, whose cookies and redirects would double the CPU time."""

    def __init__(self, settings: Settings, redact: Redactor) -> None:
        self._encoding, self._timeout = settings.workforce_encoding, settings.workforce_timeout
        self._redact = redact
        self._rules = ReplyRules(settings.workforce_key_field, settings.workforce_success)
        url = httpx.URL(str(settings.workforce_url))
        self._url = url.copy_with(userinfo=b"")
        self._headers = httpx.Headers(
            {
                "User-Agent": "caserelay",
                "Accept": "application/json",
                "Accept-Encoding": "identity",
                "Content-Type": _CONTENT_TYPES[self._encoding],
            }
        )
        if url.userinfo:
            login = b64encode(f"{url.username}:{url.password}".encode()).decode()
            self._headers["Authorization"] = f"Basic {login}"
        self._headers.update(settings.workforce_headers)
        # Shorter than the whole timeout, so that an unreachable host gives "no connection", not `unknown`.
        self._extensions = {"timeout": {"connect": self._timeout * 0.9}}

        proxy = select_proxy(str(self._url), get_environ_proxies(str(self._url)))
        self._transport = AiohttpTransport(
            proxy=httpx.Proxy(proxy if "://" in proxy else f"http://{proxy}") if proxy else None,
            client=partial(_session, httpx.create_ssl_context()),
        )

    async def post(self, fields: dict[str, str], idempotency_key: str) -> Reply:
        began = time.monotonic()
        try:
            async with asyncio.timeout(self._timeout):
                reply = await self._exchange(fields, idempotency_key)
        except TimeoutError:
            reply = Reply(Outcome.UNKNOWN, Sign.SLOW, f"no complete reply within {self._timeout:g} s")
        except Exception as error:
            reply = self._reply_for_error(error)
        reply.duration_ms = round((time.monotonic() - began) * 1000)
        return reply

    async def close(self) -> None:
        await self._transport.aclose()

    async def _exchange(self, form: dict[str, str], idempotency_key: str) -> Reply:
        content = httpx.ByteStream(self._encode(form).encode())
        request = httpx.Request(
            "POST", self._url, stream=content, headers=self._headers, extensions=self._extensions
        )
        request.read()
        # Set the encoding, or httpx decodes every header to guess it, which is slow.
        request.headers.encoding = "ascii"
        request.headers["Idempotency-Key"] = idempotency_key
        response = await self._transport.handle_async_request(request)
        response.headers.encoding = "latin-1"
        body = await _read(response)
        return read_reply(
            response.status_code, body, response.headers.get("Retry-After"), self._redact, self._rules
        )

    def _encode(self, form: dict[str, str]) -> str:
        if self._encoding == "multipart":
            return "".join([_PART.format(*field) for field in form.items()]) + f"--{_BOUNDARY}--\r\n"
        return json.dumps(form) if self._encoding == "json" else urlencode(form)

    def _reply_for_error(self, error: Exception) -> Reply:
        cause = error.__cause__
        if isinstance(cause, _NEVER_SENT):
            # Give only the type of a proxy error or a timeout: its text has a URL, which may hold a password.
            detail = cause if isinstance(cause, aiohttp.ClientConnectorError) else type(cause).__name__
            return Reply(Outcome.ERROR, Sign.DOWN, self._redact(f"no connection: {detail}", limit=300))
        # Give only the error's type: its text may quote the reply, and so the secret key.
        return Reply(Outcome.UNKNOWN, Sign.FAILING, f"the connection broke: {type(cause or error).__name__}")


class _Response(aiohttp.ClientResponse):
    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        await super().start(connection)
        # The transport fails on a reason phrase that is not UTF-8, which would turn a success into a retry.
        self.reason = None
        return self


def _session(tls: ssl.SSLContext) -> aiohttp.ClientSession:
    # Close idle connections before the server does. If it closes one just as we reuse it, the attempt's
    # outcome is `unknown`.
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=1.5, ssl=tls)
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        response_class=_Response,
        # At the default of 8 KB, a long cookie would turn every success into a retry.
        max_line_size=MAX_REPLY,
        max_field_size=MAX_REPLY,
    )


async def _read(response: httpx.Response) -> bytes:
    stream, body = cast(httpx.AsyncByteStream, response.stream), b""
    try:
        # Read the raw stream unless the reply is compressed, because the decoding iterator is much slower.
        chunks = response.aiter_bytes() if "Content-Encoding" in response.headers else stream
        async for chunk in chunks:
            body += chunk
            if len(body) >= MAX_REPLY:
                break
    finally:
        await stream.aclose()
    return body[:MAX_REPLY]
