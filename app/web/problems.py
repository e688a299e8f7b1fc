"""Turns an error into a refusal: one sentence, and the status that the error's type stands for."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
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
    503: "The database is unavailable, or too many large bodies are arriving",
}


class Refusal(BaseModel):
    detail: str


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": _MEANINGS[status]} for status in statuses}


class ProblemDetails(NamedTuple):
    status: int
    detail: str
    headers: Mapping[str, str] | None = None

    def as_json(self) -> JSONResponse:
        return JSONResponse({"detail": self.detail}, self.status, self.headers)


# The errors that `describe` tells apart. The server also logs any that is only an `Exception`.
ERRORS = (HTTPException, RelayError, RequestValidationError, ClientDisconnect, Exception)


def describe(request: Request, error: Exception) -> ProblemDetails:
    redact = request.app.state.service.redact
    match error:
        case HTTPException():
            return ProblemDetails(error.status_code, error.detail, error.headers)
        case RelayError():
            status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
            detail = redact(str(error))
            log.warning("http.refused", status=status, cause=detail)
            if isinstance(error, DatabaseUnavailable):
                # Hide the cause: it names hosts and users, and /readyz needs no token.
                return ProblemDetails(503, "the database is unavailable", {"Retry-After": "5"})
            return ProblemDetails(status, detail)
        case RequestValidationError():
            return ProblemDetails(422, redact(_invalid(error)))
        case ClientDisconnect():
            return ProblemDetails(400, "the body was cut short")
    # The server closes the connection next, so tell the client not to reuse it.
    return ProblemDetails(
        500, "an unexpected error; the service's log has the cause", {"Connection": "close"}
    )


def _invalid(error: RequestValidationError) -> str:
    if isinstance(error.body, bytes):
        return "send the body as JSON, with Content-Type: application/json"
    return "; ".join(
        f"{'.'.join(map(str, cause['loc'][1:])) or 'body'}: {_message(cause)}" for cause in error.errors()[:5]
    )


def _message(cause: Mapping[str, Any]) -> str:
    if cause["type"] == "extra_forbidden":
        return "there is no such parameter or field; /docs lists those that this route takes"
    return str(cause["msg"]).removeprefix("Value error, ")
