"""One HTTP exchange with the workforce API or its token endpoint. Nothing here retries or redirects."""

import asyncio
import ssl
import zlib
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import cast

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport, HttpxAiohttpClient

from app.core.errors import RelayError
from app.core.tracing import untraced
from app.workforce.replies import CHECK_CERTIFICATE, Fault, Outcome
from app.workforce.tls import handshake_alert

MAX_REPLY = 64 * 1024
MAX_COMPRESSIONS = 3
# Seconds after which connections are replaced, so that they follow a DNS name that has moved.
RENEW_AFTER = 120
# zlib's formats for each Content-Encoding. Servers send "deflate" with or without zlib's header.
_WBITS = {"gzip": [16 + zlib.MAX_WBITS], "deflate": [zlib.MAX_WBITS, -zlib.MAX_WBITS]}

HEADERS = {"User-Agent": "caserelay", "Accept": "application/json", "Accept-Encoding": "identity"}

# The transport reports a connection that dropped after sending as a ConnectError too. Only its cause
# tells whether the request can have arrived.
_NEVER_SENT = (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError, aiohttp.ConnectionTimeoutError)


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: bytes  # decompressed, and cut to MAX_REPLY
    retry_after: str | None
    seconds: float  # for this exchange alone, without a login before it


class NoResponse(RelayError):
    def __init__(self, outcome: Outcome, message: str, fault: Fault | None = None) -> None:
        super().__init__(message)
        self.outcome, self.fault = outcome, fault


class ConnectionBroke(NoResponse):
    pass


class Endpoint:
    """Uses httpx's transport without its client, which would add two thirds to the CPU time."""

    def __init__(self, url: httpx.URL, tls: ssl.SSLContext, timeout: float) -> None:
        self.url, self._timeout = url.copy_with(userinfo=b""), timeout
        # A span shows the URL, and a query string may hold a credential.
        self._tracing = untraced if self.url.query else nullcontext
        # Shorter than the whole timeout, so that an unreachable host gives "no connection", not `unknown`.
        self._extensions = {"timeout": {"connect": timeout * 0.9}}
        proxy = _proxy(self.url, tls)
        self._new_transport = partial(AiohttpTransport, tls, proxy=proxy, client=partial(_session, tls))
        self._transport, self._retired = self._new_transport(), self._new_transport()
        self._renew_at: float | None = None

    async def send(self, request: httpx.Request) -> Response:
        """Raises `NoResponse`, which says whether the request can have arrived."""
        try:
            async with asyncio.timeout(self._timeout):
                return await self._exchange(request)
        except TimeoutError:
            message = f"no complete reply within {self._timeout:g} s"
            raise NoResponse(Outcome.UNKNOWN, message) from None
        except Exception as error:
            raise _no_response(error.__cause__ or error) from None

    async def close(self) -> None:
        await self._transport.aclose()
        await self._retired.aclose()

    async def _renew_connections(self, now: float) -> None:
        """The old transport is closed one period later, when its last request has ended."""
        is_due = self._renew_at is not None and now >= self._renew_at
        if is_due or self._renew_at is None:
            self._renew_at = now + max(RENEW_AFTER, self._timeout)
        if is_due:
            unused, self._retired, self._transport = self._retired, self._transport, self._new_transport()
            await unused.aclose()

    async def _exchange(self, request: httpx.Request) -> Response:
        clock = asyncio.get_running_loop().time
        began = clock()
        await self._renew_connections(began)
        request.read()
        request.extensions = self._extensions
        # Set the encodings, or httpx decodes every header to guess them, which is slow.
        request.headers.encoding = "ascii"
        with self._tracing():
            response = await self._transport.handle_async_request(request)
        response.headers.encoding = "latin-1"
        body = await _read(cast(httpx.AsyncByteStream, response.stream))
        codings = response.headers.get_list("Content-Encoding", split_commas=True)
        for coding in reversed(codings[:MAX_COMPRESSIONS]):
            body = _decompress(body, coding)
        return Response(response.status_code, body, response.headers.get("Retry-After"), clock() - began)


def basic_authorization(username: str, password: str) -> str:
    request = next(httpx.BasicAuth(username, password).auth_flow(httpx.Request("POST", "")))
    return request.headers["Authorization"]


def _proxy(url: httpx.URL, tls: ssl.SSLContext) -> httpx.Proxy | None:
    """The proxy that httpx chooses from the environment. No error quotes it, since it may hold a password."""
    try:
        proxy = cast(AiohttpTransport, HttpxAiohttpClient(verify=tls)._transport_for_url(url)).proxy
    except (ValueError, httpx.InvalidURL):
        raise RelayError(
            "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY must look like http://HOST:PORT (SOCKS is not supported), "
            "and NO_PROXY must list host names or addresses, without IPv6 ranges or brackets"
        ) from None
    if proxy and proxy.url.scheme not in ("http", "https"):
        raise RelayError(
            f"SOCKS proxies are not supported: set {url.scheme.upper()}_PROXY to an HTTP proxy, "
            f"or add {url.host} to NO_PROXY"
        )
    return proxy


def _no_response(cause: BaseException) -> NoResponse:
    if alert := handshake_alert(cause):
        message = f"no connection: the TLS handshake was refused ({alert}); {CHECK_CERTIFICATE}"
        return NoResponse(Outcome.ERROR, message, Fault.CREDENTIALS)
    if _closed_before_writing(cause):
        message = f"no connection: the server closed it at once; if it uses TLS, {CHECK_CERTIFICATE}"
        return NoResponse(Outcome.ERROR, message, Fault.CREDENTIALS)
    if isinstance(cause, _NEVER_SENT):
        # Give only the type of a proxy error or a timeout: its text has a URL, which may hold a password.
        detail = cause if isinstance(cause, aiohttp.ClientConnectorError) else type(cause).__name__
        is_untrusted = isinstance(cause, aiohttp.ClientConnectorCertificateError)
        return NoResponse(
            Outcome.ERROR, f"no connection: {detail}", Fault.UNTRUSTED if is_untrusted else None
        )
    # Give only the error's type: its text may quote the reply, and so the secret key.
    return ConnectionBroke(Outcome.UNKNOWN, f"the connection broke: {type(cause).__name__}")


def _closed_before_writing(error: BaseException) -> bool:
    """The body goes in one write, so none of it has left. A quick refusal in TLS 1.3 ends this way."""
    return any(
        isinstance(each, aiohttp.ClientConnectionResetError) and "closing transport" in str(each)
        for each in (error, error.__cause__)
    )


class _AnyReason(aiohttp.ClientResponse):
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
        response_class=_AnyReason,
        # At the default of 8 KB, a long cookie would turn every success into a retry.
        max_line_size=MAX_REPLY,
        max_field_size=MAX_REPLY,
    )


async def _read(stream: httpx.AsyncByteStream) -> bytes:
    body = b""
    try:
        async for chunk in stream:
            body += chunk
            if len(body) >= MAX_REPLY:
                break
    finally:
        await stream.aclose()
    return body[:MAX_REPLY]


def _decompress(body: bytes, coding: str) -> bytes:
    """Undo one compression, or none if it is of an unknown kind. httpx's decoders have no size limit."""
    for wbits in _WBITS.get(coding.lower(), ()):
        with suppress(zlib.error):
            return zlib.decompressobj(wbits).decompress(body, MAX_REPLY)
    return body
