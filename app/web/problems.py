"""Every refusal is `{"detail": "one sentence"}`, with the status that the error's type stands for."""

from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from app.core.errors import Conflict, NotFound, RelayError
from app.db import DatabaseUnavailable
from app.intake import Refused, TooLarge, WrongOrg
from app.logs import log

# The most specific type comes first.
_STATUSES = {
    WrongOrg: 403,
    TooLarge: 413,
    Refused: 400,
    NotFound: 404,
    Conflict: 409,
    DatabaseUnavailable: 503,
}
_MEANINGS = {
    400: "The body cannot be read",
    401: "The token is missing or wrong",
    403: "The event is from another org, or the token is read-only",
    404: "There is no callout or chain with that id",
    408: "The body arrived too slowly",
    409: "The action does not apply in the present state",
    413: "The body is past a limit",
    422: "A parameter or field is wrong",
    503: "The database is unavailable",
}


class Refusal(BaseModel):
    detail: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": _MEANINGS[status]} for status in statuses}


def status_of(error: RelayError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)


def install(app: FastAPI) -> None:
    @app.exception_handler(RelayError)
    async def refuse(request: Request, error: RelayError) -> JSONResponse:
        detail = request.app.state.service.redact(str(error))
        log.warning("http.refused", status=status_of(error), cause=detail)
        if isinstance(error, DatabaseUnavailable):
            # Hide the cause: it names hosts and users, and /readyz needs no token.
            return JSONResponse({"detail": "the database is unavailable"}, 503, {"Retry-After": "5"})
        return JSONResponse({"detail": detail}, status_of(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        if isinstance(error.body, bytes):
            return JSONResponse({"detail": "send the body as JSON, with Content-Type: application/json"}, 422)
        causes = (
            f"{'.'.join(map(str, cause['loc'][1:])) or 'body'}: {cause['msg'].removeprefix('Value error, ')}"
            for cause in error.errors()[:5]
        )
        return JSONResponse({"detail": request.app.state.service.redact("; ".join(causes))}, 422)

    @app.exception_handler(ClientDisconnect)
    async def disconnected(request: Request, error: ClientDisconnect) -> JSONResponse:
        return JSONResponse({"detail": "the body was cut short"}, 400)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> JSONResponse:
        # The server logs the error next and closes the connection, so tell the client not to reuse it.
        detail = "an unexpected error; the service's log has the cause"
        return JSONResponse({"detail": detail}, 500, {"Connection": "close"})
