"""What holds for every console route: the session, the CSRF token and the headers."""

import hmac
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from app.auth import access
from app.auth.access import SignedOnPerson
from app.core.wording import sentence
from app.db.shown import AlreadyDone
from app.web.console.page_context import PageContext, csrf_token
from app.web.console.rendering import url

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


class OpenRoute(APIRoute):
    """Needs no session."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            ctx = request.state.page = PageContext(request)
            try:
                response = await self.admit(ctx) or await handle(request)
            except AlreadyDone as repeat:
                back = ctx.parent_page or "/"
                response = await run_in_threadpool(ctx.after_action, back, sentence(str(repeat)))
            finally:
                # Deletes an uploaded file, also one that was refused.
                await request.close()
            return secured(response)

        return guarded

    async def admit(self, ctx: PageContext) -> Response | None:
        """Return None to let the request through. To refuse it, return a response or raise."""
        return None


class ConsoleRoute(OpenRoute):
    """GET needs a session. A POST needs an operator's, and its CSRF token."""

    viewers_may_post = False

    async def admit(self, ctx: PageContext) -> Response | None:
        request = ctx.request
        ctx.person = await run_in_threadpool(logged_in, ctx)
        if not ctx.person:
            if request.method != "GET":
                return ctx.redirect("/login", "Your session had ended, so nothing was done.")
            here = request.scope["path"] + (f"?{request.query_params}" if request.query_params else "")
            return ctx.redirect(url("/login", next=here if here != "/" else None))
        if request.method == "GET":
            return None
        if not await is_own_form(request, ctx.session):
            raise HTTPException(403, "the form is out of date or from another site; reload it and try again")
        if not self.viewers_may_post:
            require_operator(ctx)
        return None


class ViewerRoute(ConsoleRoute):
    """For a form that a viewer may post too: the comparison, and logging out."""

    viewers_may_post = True


def require_operator(ctx: PageContext) -> None:
    if not ctx.may_act:
        raise HTTPException(403, f"{ctx.actor} is a viewer, and cannot change anything")


def logged_in(ctx: PageContext) -> SignedOnPerson | None:
    if not ctx.session:
        return None
    with ctx.db.read() as tx:
        return access.session_person(tx, ctx.settings, ctx.session)


async def is_own_form(request: Request, cookie: str) -> bool:
    # The CSRF token is not enough: a sibling subdomain can set the cookie that it is derived from.
    # It cannot forge Sec-Fetch-Site.
    if not cookie or request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
        return False
    form = await request.form(max_files=1, max_fields=20)
    offered = str(form.get("csrf", "")).encode(errors="replace")
    return hmac.compare_digest(offered, csrf_token(cookie).encode())


def secured(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    return response
