"""The routes that Salesforce calls. Each answers only after its events are committed (G1)."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from html import escape
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from app.core.cases import CaseChange
from app.db import DatabaseUnavailable
from app.intake import read_json, read_outbound
from app.trigger import refusals
from app.web.auth import require_ingest_token
from app.web.middleware import SMALL_BODY
from app.web.problems import ProblemDetails, documented

_XML = "text/xml; charset=utf-8"
_ENVELOPE = (
    '<?xml version="1.0" encoding="UTF-8"?>'
    '<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/">'
    "<soapenv:Body>{}</soapenv:Body></soapenv:Envelope>"
)
ACK = _ENVELOPE.format(
    '<notificationsResponse xmlns="http://soap.sforce.com/2005/09/outbound"><Ack>true</Ack>'
    "</notificationsResponse>"
).encode()
_FAULT = _ENVELOPE.format(
    "<soapenv:Fault><faultcode>soapenv:{code}</faultcode><faultstring>{text}</faultstring></soapenv:Fault>"
)
_REFUSALS = documented(400, 401, 403, 408, 413, 503)
_FAULTS = {
    status: {"content": {"text/xml": {}}, "description": f"A SOAP fault. {refusal['description']}"}
    for status, refusal in _REFUSALS.items()
}

# An outbound message names its org in its first few hundred bytes.
START_BYTES, START_SECONDS = 4096, 0.5

router = APIRouter(prefix="/salesforce", tags=["inbound"])


class IntakeCounts(BaseModel):
    """What became of the changes in a request. An event with many record ids is one change for each."""

    received: int
    queued: int = Field(0, description="Closures that found a free slot")
    waiting: int = Field(0, description="Closures that start when a slot frees")
    held: int = Field(0, description="Closures whose agent is not known yet")
    lookup: int = Field(0, description="Incomplete changes, whose Case will be read from the org")
    duplicate: int = 0
    ignored: int = 0
    unreadable: int = 0


def _takes(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {
        "requestBody": {"required": True, "content": {media_type: {"schema": schema}}},
        "security": [{"ingestToken": []}, {"HTTPBearer": []}],
    }


@router.post("/outbound/", include_in_schema=False)
@router.post(
    "/outbound",
    response_class=Response,
    responses={200: {"content": {"text/xml": {}}, "description": "`<Ack>true</Ack>`"}, **_FAULTS},
    openapi_extra=_takes("text/xml", {"type": "string"}),
)
async def outbound_message(request: Request) -> Response:
    """A SOAP outbound message."""
    await _ingest(request, read_outbound)
    return Response(ACK, media_type=_XML)


@router.post("/events/", include_in_schema=False)
@router.post(
    "/events", responses=_REFUSALS, openapi_extra=_takes("application/json", {"type": ["object", "array"]})
)
async def events(request: Request) -> IntakeCounts:
    """A change event, an Apex `{"new", "old", "userId"}` webhook or a Case record; or an array of them."""
    results = await _ingest(request, read_json)
    return IntakeCounts(received=len(results), **Counter(map(str, results)))


def serves(request: Request) -> bool:
    return request.scope.get("endpoint") in (outbound_message, events)


async def refuse(request: Request, problem: ProblemDetails) -> Response:
    await _note_refusal(request, problem)
    if request.scope["endpoint"] is events:
        return problem.as_json()
    # A parser's message may quote the body, and XML cannot hold control characters.
    text = "".join(character if character.isprintable() else " " for character in problem.detail)
    fault = _FAULT.format(code="Client" if problem.status < 500 else "Server", text=escape(text, quote=False))
    return Response(fault, problem.status, problem.headers, _XML)


async def _note_refusal(request: Request, problem: ProblemDetails) -> None:
    """Health counts our org's messages only: not a scanner's, nor those of a sandbox that has our URL."""
    service = request.app.state.service
    if problem.status == 401:
        is_ours = service.settings.salesforce_org_id[:15].encode() in await _start_of_body(request)
    else:
        is_ours = problem.status in (400, 408, 413, 500)
    if is_ours:
        with suppress(DatabaseUnavailable):
            cause = f"HTTP {problem.status}: {problem.detail}"
            await asyncio.to_thread(refusals.note_refused, service.db, cause)


async def _start_of_body(request: Request) -> bytes:
    """A sender without a token gets little of our time and memory."""
    start = b""
    with suppress(TimeoutError, HTTPException, ClientDisconnect):
        async with asyncio.timeout(START_SECONDS):
            async for part in request.stream():
                start += part
                if len(start) >= START_BYTES:
                    break
    return start[:START_BYTES]


async def _ingest(request: Request, read: Callable[[bytes, str], list[CaseChange]]) -> list[str]:
    service = request.app.state.service
    require_ingest_token(request, service)
    body, org_id = await request.body(), service.settings.salesforce_org_id
    inbox = request.app.state.inbox
    if len(body) <= SMALL_BODY:
        return list(await inbox.submit(read(body, org_id)))
    # Parsed off the event loop. The result is many times the body's size, so only a few are in memory.
    async with request.app.state.large_bodies:
        changes = await asyncio.to_thread(read, body, org_id)
        return list(await inbox.submit(changes))
