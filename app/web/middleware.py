"""The limits on every request's body."""

import asyncio
import time
from contextlib import AsyncExitStack

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 10 * 2**20
# Any number of bodies up to this size are read at once. Salesforce's usual messages are far smaller.
SMALL_BODY = 256 * 2**10
# How many larger bodies are in memory at once, by their greatest size. Each size has a queue of its own, so
# a full outbound message does not wait behind the largest bodies.
SLOTS = {2 * 2**20: 8, MAX_BODY: 4}
# Seconds that a body may wait for a slot.
SLOT_WAIT = 30.0
# Seconds allowed for the whole body, and between two parts of it. Salesforce gives up after about 20 s.
BODY_DEADLINE, BODY_SILENCE = 15.0, 5.0

_CLOSE = {"Connection": "close"}
# These check a token or a session before they read. The others take small forms, as the login does.
_TAKE_LARGE_BODIES = ("/salesforce/", "/api/", "/reports/compare")


class BodyLimits:
    """Limits a body's size, how long it may take to arrive, and how many large ones are in memory.

    The limits apply while the route reads the body. So the route checks the token first, and nothing
    past a limit is kept in memory. A body that waits for a slot is not read, which holds its sender back.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._slots = {size: asyncio.Semaphore(count) for size, count in SLOTS.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit = MAX_BODY if scope["path"].startswith(_TAKE_LARGE_BODIES) else SMALL_BODY
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        deadline = time.monotonic() + BODY_DEADLINE
        size, more = 0, True

        async def limited() -> Message:
            nonlocal size, more, deadline
            if not more:
                return await receive()
            _refuse_if_over(limit, declared)
            message = await _next_part(receive, deadline)
            was_small = size <= SMALL_BODY
            size += len(message.get("body", b""))
            more = message.get("more_body", False)
            _refuse_if_over(limit, size)
            if was_small and size > SMALL_BODY:
                # The wait is ours, so it does not count against the sender.
                deadline += await self._take_slot(declared or limit, until_answered)
            return message

        async with AsyncExitStack() as until_answered:
            await self._app(scope, limited, send)

    async def _take_slot(self, size: int, stack: AsyncExitStack) -> float:
        """Hold a slot until `stack` closes, and return the seconds waited for it."""
        began = time.monotonic()
        slots = next(slots for greatest, slots in self._slots.items() if size <= greatest)
        try:
            async with asyncio.timeout(SLOT_WAIT):
                await stack.enter_async_context(slots)
        except TimeoutError:
            raise HTTPException(503, "too many large bodies are arriving", {"Retry-After": "5"}) from None
        return time.monotonic() - began


async def _next_part(receive: Receive, deadline: float) -> Message:
    try:
        async with asyncio.timeout(min(BODY_SILENCE, deadline - time.monotonic())):
            return await receive()
    except TimeoutError:
        raise HTTPException(408, "the body arrived too slowly", _CLOSE) from None


def _refuse_if_over(limit: int, size: int) -> None:
    if size > limit:
        raise HTTPException(413, f"the body is larger than {limit / 2**20:g} MiB")
