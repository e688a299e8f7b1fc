"""Tokens on requests. They are checked before any of the body is read."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from app.auth import access
from app.auth.access import Role
from app.service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _actor(request: Request) -> str:
    return str(request.state.person.name)


CurrentService = Annotated[Service, Depends(_service)]
Actor = Annotated[str, Depends(_actor)]


class OperatorRoute(APIRoute):
    """GET needs a viewer or operator token. Every other method needs an operator token."""

    readers: tuple[Role, ...] = (Role.VIEWER, Role.OPERATOR)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            service = request.app.state.service
            person = await run_in_threadpool(access.identify, service.db, service.settings, _bearer(request))
            if not person:
                raise _unauthorized("an operator token is needed, as a bearer token that has not expired")
            if person.role not in self.readers:
                raise HTTPException(403, f"the token {person.name} may only read /metrics")
            if request.method != "GET" and person.role is not Role.OPERATOR:
                raise HTTPException(403, f"the token {person.name} is a viewer's, and cannot change anything")
            if request.method != "GET" and request.query_params:
                # Refuse query parameters: an ignored `?dry_run=true` would run the action.
                raise HTTPException(422, "an action takes its options in the JSON body, not in the URL")
            request.state.person = person
            return await handle(request)

        return guarded


class MetricsRoute(OperatorRoute):
    readers = tuple(Role)


def require_ingest_token(request: Request, service: Service) -> None:
    # An outbound message cannot set headers, so the token may be in the URL. An unescaped "+" there is
    # decoded as a space, so that spelling is tried too.
    in_url = request.query_params.get("token", "")
    offered = filter(None, (in_url, _bearer(request), in_url.replace(" ", "+")))
    if not any(access.is_one_of(token, service.settings.ingest_token) for token in offered):
        raise _unauthorized("an ingest token is needed, as ?token= or as a bearer token")


def _bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def _unauthorized(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
