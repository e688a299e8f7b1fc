"""The workforce API: one Case a request, a fresh key for each, and by default no deduplication.

The outcome of a request is decided when it arrives. As with a real server, an accepted request stays
accepted even if the client disconnects before the reply.
"""

import asyncio
import csv
import io
import json
import re
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from random import Random
from typing import Any, Literal
from urllib.parse import parse_qsl

from aiohttp import web

from app.simulator.faults import drop, hang
from app.simulator.org import Clock

_BOUNDARY = re.compile(r'boundary="?([^";]+)')
_PART = re.compile(r'; *name="([^"]*).*?\r\n\r\n(.*)', re.DOTALL)

KEY = "$SECRET_KEY"  # In a reply's body, this stands for the key of the accepted request.

Silence = Literal["hang", "drop"]


@dataclass(frozen=True)
class Reply:
    """`body` defaults to the API's usual body for the status.

    The reply starts after `delay_seconds`, and sending it takes `drip_seconds`. With `accepts`, the API
    counts the closure whatever the reply says.
    """

    status: int = 200
    body: bytes | str | dict[str, Any] | None = None
    headers: Mapping[str, str] | None = None
    drip_seconds: float = 0
    delay_seconds: float = 0
    accepts: bool = False


@dataclass(slots=True)
class Request:
    case_id: str | None
    agent_id: str | None
    idempotency_key: str | None
    headers: Mapping[str, str]
    arrived_at: datetime
    fields: dict[str, str]
    body: bytes
    arrived_monotonic: float  # By the clock of the event loop that serves it.
    status: int | None = None  # None until it is answered.
    answered_at: datetime | None = None
    reply: bytes = b""
    accepted: bool = False
    secret_key: str | None = None


@dataclass
class _FirstUse:
    """The first request under an Idempotency-Key. It runs to its end even if its client disconnects."""

    body: bytes
    reply: Reply
    ends_monotonic: float


def _failure(status: int, error: str) -> Reply:
    return Reply(status, {"success": False, "error": error})


def _content(reply: Reply, request: Request) -> bytes:
    body = reply.body
    if body is None and 200 <= reply.status < 300:
        body = {"success": True, "secretKey": KEY}
    elif body is None:
        body = {"success": False, "error": "Scripted failure"}
    if isinstance(body, bytes):
        return body
    text = json.dumps(body) if isinstance(body, dict) else body
    return text.replace(KEY, str(request.secret_key)).encode()


def _form(content_type: str, text: str) -> dict[str, Any]:
    if content_type.startswith("multipart/form-data") and (boundary := _BOUNDARY.search(content_type)):
        # aiohttp's multipart reader is too slow for a load test.
        parts = map(_PART.search, f"\r\n{text}".split(f"\r\n--{boundary[1]}")[1:-1])
        return {part[1]: part[2] for part in parts if part}
    if content_type.startswith("application/x-www-form-urlencoded"):
        return dict(parse_qsl(text, keep_blank_values=True))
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
        self.case_field, self.agent_field = "id", "agentid"  # The two fields that a request must have.
        self.success = Reply()  # The reply to every accepted closure.
        self.idempotent = False  # Follow the IETF draft on the Idempotency-Key header.
        self.replays_errors = False  # If idempotent, store a 5xx under its key too.
        self.latency = 0.0
        self.latency_spread = 0.0  # Each reply takes up to this many seconds longer, at random.
        self.turn_seconds = 0.0  # It starts on one request in this time, and queues the rest.
        self.busy_rate = 0.0  # The share of requests that get a 503 at once.
        self.error_rate = 0.0
        self.hang_rate = 0.0
        self.drop_rate = 0.0
        self.capacity: int | None = None
        self.failing_ids: set[str] = set()
        self.outage: Literal["403", "404", "410", "422", "429", "500", "502", "503"] | Silence | None = None
        self.requests: list[Request] = []
        self.accepted: list[Request] = []
        self.peak = 0
        self.on_taken_up: Callable[[], None] = lambda: None  # Called when a request starts to be served.
        self._clock = clock
        self._dice = Random(f"workforce {seed}")
        self._script: deque[Reply] = deque()
        self._serving: dict[asyncio.Transport, Request] = {}
        self._first_uses: dict[str, _FirstUse] = {}
        self._holding = False
        self._next_turn = 0.0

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

    def export(self) -> str:
        """The rows that it has stored, as CSV. To plant a difference, change `accepted` first."""
        rows = [(each.arrived_at.isoformat(), each.case_id, each.agent_id) for each in self.accepted]
        text = io.StringIO()
        csv.writer(text).writerows([("Received", "Ticket", "Employee"), *rows])
        return text.getvalue()

    def hold(self) -> None:
        """Delay every reply until `release` is called."""
        self._holding = True

    def release(self) -> None:
        self._holding = False

    async def handle(self, http: web.BaseRequest) -> web.StreamResponse:
        if http.method != "POST":
            return web.Response(status=405, headers={"Allow": "POST"})
        transport = http.transport
        body = await http.read()
        form = _form(http.headers.get("Content-Type", ""), body.decode(errors="replace"))
        key = http.headers.get("Idempotency-Key")
        case_id, agent_id = form.get(self.case_field), form.get(self.agent_field)
        arrived = asyncio.get_running_loop().time()
        request = Request(case_id, agent_id, key, http.headers, self._clock(), form, body, arrived)
        self.requests.append(request)
        if transport is None or self._is_busy():
            return await self._answer(http, request, _failure(503, "Too busy"))
        if first := self._first_uses.get(key or ""):
            return await self._answer(http, request, self._repeat(request, first))
        fate, seconds = self._decide(request), self._seconds_to_reply(arrived)
        if self.idempotent and key:
            self._remember(key, request, fate, seconds)
        self._serving[transport] = request
        if len(self._serving) > self.peak:
            self.peak = max(self.peak, self.in_flight)
        self.on_taken_up()
        try:
            while self._holding:
                await asyncio.sleep(0.01)
            if seconds:
                await asyncio.sleep(seconds)
            if isinstance(fate, Reply):
                return await self._answer(http, request, fate)
            await (hang() if fate == "hang" else drop(http))
        finally:
            self._serving.pop(transport, None)

    def _is_busy(self) -> bool:
        if self.capacity is not None and self.in_flight >= self.capacity:
            return True
        return bool(self.busy_rate) and self._dice.random() < self.busy_rate

    def _seconds_to_reply(self, arrived: float) -> float:
        """A request keeps its turn in the queue even if its client disconnects."""
        turn = max(arrived, self._next_turn) if self.turn_seconds else arrived
        self._next_turn = turn + self.turn_seconds
        extra = self._dice.uniform(0, self.latency_spread) if self.latency_spread else 0
        return turn - arrived + self.latency + extra

    def _decide(self, request: Request) -> Reply | Silence:
        if self._script:
            return self._scripted(request, self._script.popleft())
        if self.outage == "hang" or self.outage == "drop":
            return self.outage
        if self.outage:
            return _failure(
                int(self.outage), "Invalid request" if self.outage == "422" else "Service unavailable"
            )
        if not (request.case_id and request.agent_id):
            return _failure(500, f"{self.case_field} and {self.agent_field} are required")
        if request.case_id in self.failing_ids or self._dice.random() < self.error_rate:
            return _failure(500, "Could not process the Case")
        reply = self._accept(request, self.success)
        luck = self._dice.random()
        if luck < self.hang_rate:
            return "hang"
        return "drop" if luck < self.hang_rate + self.drop_rate else reply

    def _scripted(self, request: Request, reply: Reply) -> Reply:
        body, succeeds = reply.body, 200 <= reply.status < 300
        if reply.accepts or (succeeds and body is None):
            return self._accept(request, reply)
        if succeeds and isinstance(body, dict) and body.get("success") is True:
            self._take(request, body.get("secretKey"))
        return reply

    def _remember(self, key: str, request: Request, fate: Reply | Silence, seconds: float) -> None:
        reply = fate if isinstance(fate, Reply) else self.success
        ends = request.arrived_monotonic + seconds + reply.delay_seconds
        if request.accepted and reply.status >= 500 and not self.replays_errors:
            reply = Reply()  # The error was a gateway's. The API behind it stored its success.
        if request.accepted or (self.replays_errors and reply.status >= 500):
            stored = replace(reply, body=_content(reply, request), delay_seconds=0)
            self._first_uses[key] = _FirstUse(request.body, stored, ends)

    def _repeat(self, request: Request, first: _FirstUse) -> Reply:
        if request.body != first.body:
            return _failure(422, "This Idempotency-Key was used with another body")
        if self._holding or request.arrived_monotonic < first.ends_monotonic:
            return _failure(409, "A request with this Idempotency-Key is still running")
        return first.reply

    def _accept(self, request: Request, reply: Reply) -> Reply:
        self._take(request, f"simkey-{self._dice.getrandbits(128):032x}")
        return reply

    def _take(self, request: Request, secret_key: str | None) -> None:
        request.accepted, request.secret_key = True, secret_key
        self.accepted.append(request)

    async def _answer(self, http: web.BaseRequest, request: Request, reply: Reply) -> web.StreamResponse:
        if reply.delay_seconds:
            await asyncio.sleep(reply.delay_seconds)
        content = _content(reply, request)
        headers = {"Content-Type": "application/json", **(reply.headers or {})}
        request.status, request.answered_at, request.reply = reply.status, self._clock(), content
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
