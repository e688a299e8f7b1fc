"""Single sign-on: to the provider, and back.

It begins with a link, because `form-action 'self'` also forbids a form's redirect to another site. The
provider sends the browser back with a GET, which carries our SameSite=Lax cookie.
"""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypeVar
from urllib.parse import quote, unquote

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from app import oidc
from app.auth import access
from app.logs import log
from app.web.console.guard import OpenRoute, logged_in
from app.web.console.login import local_path, login_form, redirect_with_session
from app.web.console.page_context import CurrentPage, PageContext

T = TypeVar("T")

# Holds the attempt's secret, and the page to return to.
ATTEMPT_COOKIE = "caserelay_sign_on"
ATTEMPT_SECONDS = 15 * 60
PROVIDER_SECONDS = 20

router = APIRouter(route_class=OpenRoute)
# Its own threads, so that a provider that hangs holds up no other page.
_provider_threads = ThreadPoolExecutor(8, "sign-on")


@router.get("/login/sso")
async def begin(ctx: CurrentPage, target: Annotated[str, Query(alias="next")] = "/") -> Response:
    attempt = _attempt(ctx, secrets.token_urlsafe(32))
    try:
        address = await _ask_provider(lambda: oidc.authorization_url(ctx.service.settings, attempt))
    except oidc.SignOnRefused as refusal:
        return _refuse(ctx, target, refusal)
    response = Response(status_code=303, headers={"Location": address})
    cookie = f"{attempt.secret}.{quote(local_path(target), safe='')}"
    ctx.set_cookie(response, ATTEMPT_COOKIE, cookie, ATTEMPT_SECONDS)
    return response


@router.get(oidc.CALLBACK_PATH)
async def finish(ctx: CurrentPage) -> Response:
    secret, _, quoted_target = ctx.cookie(ATTEMPT_COOKIE).partition(".")
    attempt, target = _attempt(ctx, secret), unquote(quoted_target)
    # The Back button, or a second tab.
    if not secret and await run_in_threadpool(logged_in, ctx) is not None:
        return ctx.redirect("/")
    try:
        answer = ctx.request.query_params
        identity = await _ask_provider(lambda: oidc.identify(ctx.service.settings, attempt, answer))
        session = await run_in_threadpool(_open_session, ctx, identity)
    except oidc.SignOnRefused as refusal:
        return _refuse(ctx, target, refusal)
    log.info("console.login", person=identity.name)
    response = redirect_with_session(ctx, session, target)
    ctx.delete_cookie(response, ATTEMPT_COOKIE)
    return response


def _attempt(ctx: PageContext, secret: str) -> oidc.Attempt:
    return oidc.Attempt(secret, f"{ctx.public_url}{oidc.CALLBACK_PATH}")


async def _ask_provider(ask: Callable[[], T]) -> T:
    try:
        async with asyncio.timeout(PROVIDER_SECONDS):
            return await asyncio.wrap_future(_provider_threads.submit(ask))
    except TimeoutError:
        raise oidc.ProviderUnavailable("the provider is not answering") from None


def _open_session(ctx: PageContext, identity: oidc.Identity) -> str:
    settings = ctx.service.settings
    if access.role_of(identity.principals, settings) is None:
        why = "" if identity.has_verified_address else ", and the provider has not verified their address"
        raise oidc.SignOnRefused(
            f"{identity.name} is not listed as an operator or a viewer, nor is any group of theirs{why}"
        )
    with ctx.service.db.write() as tx:
        return access.open_person_session(tx, settings, identity.name, identity.principals)


def _refuse(ctx: PageContext, target: str, refusal: oidc.SignOnRefused) -> Response:
    cause = ctx.service.redact.known(str(refusal))
    log.warning("console.login_refused", cause=cause)
    status = 503 if isinstance(refusal, oidc.ProviderUnavailable) else 403
    return login_form(ctx, target, status, f"Sign-on failed: {cause}.")
