"""What holds for every console route: the session, the CSRF token, the headers, and errors as pages."""

import hmac
import re
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from app.auth import access
from app.auth.access import Person
from app.core.errors import RelayError
from app.db import DatabaseUnavailable
from app.db.shown import AlreadyDone
from app.logs import log
from app.web.console.page_context import PageContext, csrf_token
from app.web.console.rendering import url, words
from app.web.problems import status_of

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_TITLES = {
    403: "That is not allowed",
    404: "Not found",
    409: "That cannot be done now",
    503: "The database is unavailable",
}
# Finds the callout's or chain's page in an action's path.
_PARENT_PAGE = re.compile(r"(/(?:callouts|chains)/[0-9]+)/")
_NO_PAGE = "there is no page at this address"
_DATABASE_UNAVAILABLE = (
    "Nothing can be shown or sent until it is back. Events are not acknowledged meanwhile, "
    "and what is stored is kept. The service's log has the cause"
)


class OpenRoute(APIRoute):
    """Needs no session."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            ctx = request.state.page_context = PageContext(request, request.app.state.service)
            try:
                response = await self.admit(ctx) or await handle(request)
            except AlreadyDone as repeat:
                notice = f"{str(repeat)[0].upper()}{str(repeat)[1:]}."
                response = await run_in_threadpool(ctx.after_action, _parent_page(ctx) or "/", notice)
            except (RelayError, HTTPException, RequestValidationError) as error:
                response = _error_page(ctx, error)
            finally:
                # Deletes an uploaded file, also one that was refused.
                await request.close()
            return _secured(response)

        return guarded

    async def admit(self, ctx: PageContext) -> Response | None:
        """Return None to let the request through. To refuse it, return a response or raise."""
        return None


class SessionRoute(OpenRoute):
    """Needs a session, and for a POST its CSRF token."""

    max_files = 0

    async def admit(self, ctx: PageContext) -> Response | None:
        request = ctx.request
        ctx.person = await run_in_threadpool(logged_in, ctx)
        if not ctx.person:
            if request.method != "GET":
                return ctx.redirect("/login", "Your session had ended, so nothing was done.")
            here = request.scope["path"] + (f"?{request.query_params}" if request.query_params else "")
            return ctx.redirect(url("/login", next=here if here != "/" else None))
        if request.method != "GET" and not await is_own_form(request, ctx.session, self.max_files):
            raise HTTPException(403, "the form is out of date or from another site; reload it and try again")
        return None


class UploadRoute(SessionRoute):
    """Its form may have a file. It is for what changes nothing, so a viewer may post it."""

    max_files = 1


class ConsoleRoute(SessionRoute):
    """GET needs a viewer's or an operator's session. Every other method needs an operator's."""

    async def admit(self, ctx: PageContext) -> Response | None:
        refusal = await super().admit(ctx)
        if not refusal and ctx.request.method != "GET":
            require_operator(ctx)
        return refusal


def require_operator(ctx: PageContext) -> None:
    if not ctx.may_act:
        raise HTTPException(403, f"{ctx.actor} is a viewer, and may only look")


def logged_in(ctx: PageContext) -> Person | None:
    if not ctx.session:
        return None
    with ctx.service.db.read() as tx:
        return access.session_person(tx, ctx.service.settings, ctx.session)


async def is_own_form(request: Request, cookie: str, max_files: int = 0) -> bool:
    # The CSRF token is not enough: a sibling subdomain can set the cookie that it is derived from.
    # It cannot forge Sec-Fetch-Site.
    if not cookie or request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
        return False
    form = await request.form(max_files=max_files, max_fields=20)
    offered = str(form.get("csrf", "")).encode(errors="replace")
    return hmac.compare_digest(offered, csrf_token(cookie).encode())


async def no_such_route(request: Request, error: Exception) -> Response:
    """Answer a browser with an error page, and any other client with JSON."""
    assert isinstance(error, HTTPException)
    for_programs = request.scope["path"].startswith(("/api/", "/salesforce/"))
    if for_programs or "text/html" not in request.headers.get("Accept", ""):
        return await http_exception_handler(request, error)
    ctx = PageContext(request, request.app.state.service)
    response = ctx.render("error", error.status_code, title=_TITLES[404], message=_NO_PAGE)
    response.headers.update(error.headers or {})
    return _secured(response)


def _error_page(ctx: PageContext, error: RelayError | HTTPException | RequestValidationError) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RelayError):
        status, message = status_of(error), ctx.service.redact(str(error))
        log.warning("http.refused", status=status, cause=message)
        if isinstance(error, DatabaseUnavailable):
            # Hide the cause: it names hosts and users, and this page is shown without a session.
            message = _DATABASE_UNAVAILABLE
    else:
        status, message = _invalid_request(error)
    title = _TITLES.get(status, "That was not understood")
    back = _parent_page(ctx) if status != 404 else None
    return ctx.render("error", status, title=title, message=message, back=back)


def _parent_page(ctx: PageContext) -> str | None:
    parent = _PARENT_PAGE.match(ctx.request.scope["path"])
    return parent[1] if parent else None


def _invalid_request(error: RequestValidationError) -> tuple[int, str]:
    cause = error.errors()[0]
    if cause["loc"][0] == "path":
        return 404, _NO_PAGE
    return 422, f"{words(cause['loc'][-1])}: {cause['msg'].removeprefix('Value error, ')}"


def _secured(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response
