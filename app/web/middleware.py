"""What applies to every request: limits on its body, and a line in the log."""

import asyncio
import re
import time

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.logs import log

MAX_BODY = 10 * 1024 * 1024
# Seconds allowed for the whole body, and between two parts of it. Salesforce gives up after about 20 s.
BODY_DEADLINE, BODY_SILENCE = 15.0, 5.0

_CLOSE = {"Connection": "close"}
_PLAIN_PATH = re.compile(r"[\w/.-]{0,100}")
_PROBES = ("/healthz", "/readyz", "/metrics")


class BodyLimits:
    """Limits a body's size and how long it may take to arrive.

    The limits apply while the route reads the body. So the route checks the token first, and nothing
    past the limit is kept in memory.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        declared = int(dict(scope.get("headers", ())).get(b"content-length", 0))
        deadline = time.monotonic() + BODY_DEADLINE
        size = 0
        more = scope["type"] == "http"

        async def limited() -> Message:
            nonlocal size, more
            if not more:
                return await receive()
            if declared <= MAX_BODY:
                try:
                    async with asyncio.timeout(min(BODY_SILENCE, deadline - time.monotonic())):
                        message = await receive()
                except TimeoutError:
                    raise HTTPException(408, "the body arrived too slowly", _CLOSE) from None
                size += len(message.get("body", b""))
                more = message.get("more_body", False)
            if max(declared, size) > MAX_BODY:
                raise HTTPException(413, f"the body is larger than {MAX_BODY // 2**20} MiB")
            return message

        await self._app(scope, limited, send)


class AccessLog:
    """Replaces uvicorn's access log, which prints the query string and with it the ingest token."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.monotonic()

        async def logged(message: Message) -> None:
            await send(message)
            if message["type"] == "http.response.start":
                quiet = scope["path"] in _PROBES and message["status"] == 200
                # A mistyped URL may have its token in the path.
                path = scope["app"].state.service.redact.known(scope["path"])
                (log.debug if quiet else log.info)(
                    "http.request",
                    method=scope["method"],
                    path=_PLAIN_PATH.findall(path)[0],
                    status=message["status"],
                    duration_ms=round((time.monotonic() - began) * 1000),
                )

        await self._app(scope, receive, logged)
