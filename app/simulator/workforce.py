"""The workforce API: one Case a request, a fresh key for each, and no deduplication.

The outcome of a request is decided when it arrives. As with a real server, an accepted request stays
accepted even if the client disconnects before the reply.
"""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from random import Random
from typing import Any, Literal
from urllib.parse import parse_qsl

from aiohttp import web

from app.simulator.faults import drop, hang
from app.simulator.org import Clock

_BOUNDARY = re.compile(r'boundary="?([^";]+)')
_PART = re.compile(r'; *name="?([^";\r]+).*?\r\n\r\n(.*)\r\n', re.DOTALL)

Silence = Literal["hang", "drop"]


@dataclass(frozen=True)
class Reply:
    """`body` defaults to the API's usual body for the status. Sending it takes `drip_seconds`."""

    status: int = 200
    body: bytes | str | dict[str, Any] | None = None
    headers: Mapping[str, str] | None = None
    drip_seconds: float = 0


@dataclass(slots=True)
class Request:
    case_id: str | None
    agent_id: str | None
    idempotency_key: str | None
    headers: Mapping[str, str]
    arrived_at: datetime
    arrived_monotonic: float = field(default_factory=time.monotonic)
    status: int | None = None  # None until it is answered.
    accepted: bool = False
    secret_key: str | None = None


def _failure(status: int, error: str) -> Reply:
    return Reply(status, {"success": False, "error": error})


def _form(content_type: str, text: str) -> dict[str, Any]:
    if content_type.startswith("multipart/form-data") and (boundary := _BOUNDARY.search(content_type)):
        # aiohttp's multipart reader is too slow for a load test.
        parts = map(_PART.search, text.split(f"--{boundary[1]}")[1:-1])
        return {part[1]: part[2] for part in parts if part}
    if content_type.startswith("application/x-www-form-urlencoded"):
        return dict(parse_qsl(text))
    try:
        body = json.loads(text) if content_type.startswith("application/json") else None
    except ValueError:
        return {}
    return (
        {name: value for name, value in body.items() if isinstance(value, str)}
        if isinstance(body, dict)
        else {}
    )


class Workforce:
    def __init__(self, seed: int, clock: Clock) -> None:
        self.url = ""  # Set when the server starts.
        self.latency = 0.0
        self.error_rate = 0.0
        self.hang_rate = 0.0
        self.drop_rate = 0.0
        self.capacity: int | None = None
        self.failing_ids: set[str] = set()
        self.outage: Literal["500", "503", "hang", "drop"] | None = None
        self.requests: list[Request] = []
        self.accepted: list[Request] = []
        self.peak = 0
        self.on_taken_up: Callable[[], None] = lambda: None  # Called when a request starts to be served.
        self._clock = clock
        self._dice = Random(f"workforce {seed}")
        self._script: deque[Reply] = deque()
        self._serving: dict[asyncio.Transport, Request] = {}
        self._holding = False

    @property
    def open_requests(self) -> list[Request]:
        # Skip disconnected clients: their handlers are cancelled only a moment later.
        return [request for transport, request in self._serving.copy().items() if not transport.is_closing()]

    @property
    def in_flight(self) -> int:
        return len(self.open_requests)

    def script(self, *replies: Reply) -> None:
        """Answer the next requests with these replies. They override outages and error rates."""
        self._script.extend(replies)

    def hold(self) -> None:
        """Delay every reply until `release` is called."""
        self._holding = True

    def release(self) -> None:
        self._holding = False

    async def handle(self, http: web.BaseRequest) -> web.StreamResponse:
        if http.method != "POST":
            return web.Response(status=405, headers={"Allow": "POST"})
        transport = http.transport
        form = _form(http.headers.get("Content-Type", ""), (await http.read()).decode(errors="replace"))
        key = http.headers.get("Idempotency-Key")
        request = Request(form.get("id"), form.get("agentid"), key, http.headers, self._clock())
        self.requests.append(request)
        if transport is None or (self.capacity is not None and self.in_flight >= self.capacity):
            return await self._answer(http, request, _failure(503, "Too busy"))
        fate = self._decide(request)
        self._serving[transport] = request
        if len(self._serving) > self.peak:
            self.peak = max(self.peak, self.in_flight)
        self.on_taken_up()
        try:
            while self._holding:
                await asyncio.sleep(0.01)
            if self.latency:
                await asyncio.sleep(self.latency)
            if isinstance(fate, Reply):
                return await self._answer(http, request, fate)
            await (hang() if fate == "hang" else drop(http))
        finally:
            self._serving.pop(transport, None)

    def _decide(self, request: Request) -> Reply | Silence:
        if self._script:
            return self._scripted(request, self._script.popleft())
        if self.outage == "hang" or self.outage == "drop":
            return self.outage
        if self.outage:
            return _failure(int(self.outage), "Service unavailable")
        if not (request.case_id and request.agent_id):
            return _failure(500, "id and agentid are required")
        if request.case_id in self.failing_ids or self._dice.random() < self.error_rate:
            return _failure(500, "Could not process the Case")
        body = self._accept(request)
        luck = self._dice.random()
        if luck < self.hang_rate:
            return "hang"
        return "drop" if luck < self.hang_rate + self.drop_rate else Reply(200, body)

    def _scripted(self, request: Request, reply: Reply) -> Reply:
        body, succeeds = reply.body, 200 <= reply.status < 300
        if body is None:
            body = self._accept(request) if succeeds else _failure(reply.status, "Scripted failure").body
        elif succeeds and isinstance(body, dict) and body.get("success") is True:
            self._take(request, body.get("secretKey"))
        return Reply(reply.status, body, reply.headers, reply.drip_seconds)

    def _accept(self, request: Request) -> dict[str, Any]:
        self._take(request, f"simkey-{self._dice.getrandbits(128):032x}")
        return {"success": True, "secretKey": request.secret_key}

    def _take(self, request: Request, secret_key: str | None) -> None:
        request.accepted, request.secret_key = True, secret_key
        self.accepted.append(request)

    async def _answer(self, http: web.BaseRequest, request: Request, reply: Reply) -> web.StreamResponse:
        body = json.dumps(reply.body) if isinstance(reply.body, dict) else reply.body or b""
        content = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": "application/json", **(reply.headers or {})}
        request.status = reply.status
        if not reply.drip_seconds:
            return web.Response(status=reply.status, body=content, headers=headers)
        response = web.StreamResponse(status=reply.status, headers=headers)
        response.content_length = len(content)
        with suppress(ConnectionError):
            await response.prepare(http)
            for byte in content:
                await asyncio.sleep(reply.drip_seconds / len(content))
                await response.write(bytes([byte]))
        return response
