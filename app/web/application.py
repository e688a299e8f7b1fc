"""Builds the ASGI app."""

import asyncio
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.types import ASGIApp

from app.service import Service
from app.web import api, console, inbound, probes, problems, urls
from app.web.console import error_page
from app.web.inbox import Inbox
from app.web.middleware import BodyLimits

_INGEST_TOKEN = {"type": "apiKey", "in": "query", "name": "token"}


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        # Declared by hand: the inbound routes check the token themselves, because a FastAPI dependency
        # takes longer than parsing an event.
        document["components"]["securitySchemes"]["ingestToken"] = _INGEST_TOKEN
        return document


def create_app(service: Service) -> ASGIApp:
    public_path = service.settings.public_path
    app = _App(
        title="caserelay",
        summary="Relays Salesforce Case closures to a workforce-planning API.",
        version=version("caserelay"),
        servers=[{"url": public_path}] if public_path else None,
        # FastAPI's own pages load scripts from a CDN. The console serves /docs.
        docs_url=None,
        redoc_url=None,
        # A redirect would carry the token into a Location header, and Salesforce follows none.
        redirect_slashes=False,
    )
    app.state.service = service
    app.state.inbox = Inbox(service)
    app.state.large_bodies = asyncio.Semaphore(2)
    if service.settings.ingest_token:
        app.include_router(inbound.router)
    for router in (api.router, probes.router, probes.metrics_router):
        app.include_router(router)
    console.install(app, service.settings)
    for error in problems.ERRORS:
        app.add_exception_handler(error, _refuse)
    app.add_middleware(BodyLimits)
    app.add_middleware(urls.restoring, public_path)
    return urls.hiding(app, service.redact)


async def _refuse(request: Request, error: Exception) -> Response:
    """Every refusal is answered here, whatever raised it, in the form that its sender reads."""
    problem = problems.describe(request, error)
    if inbound.serves(request):
        return await inbound.refuse(request, problem)
    if error_page.is_wanted(request, problem):
        return error_page.render(request, error, problem)
    return problem.as_json()
