"""Single sign-on: to the provider, and back.

It begins with a link, because `form-action 'self'` also forbids a form's redirect to another site. The
provider sends the browser back with a GET, which carries our SameSite=Lax cookie.
"""

import asyncio
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Query, Response

from app.auth import access, oidc
from app.logs import log
from app.web.console.guard import OpenRoute, logged_in
from app.web.console.login import local_path, login_form, redirect_with_session
from app.web.console.page_context import CurrentPage, PageContext

# Holds the secret of each sign-on under way, with the page to return to. Each tab may have one.
ATTEMPT_COOKIE = "caserelay_sign_on"
ATTEMPT_SECONDS, MAX_ATTEMPTS = 15 * 60, 8
PROVIDER_SECONDS = 20

router = APIRouter(route_class=OpenRoute)
# Its own threads, so that a provider that hangs holds up no other page.
_provider_threads = ThreadPoolExecutor(8, "sign-on")


@router.get("/login/sso")
async def begin(
    ctx: CurrentPage, target: Annotated[str, Query(alias="next")] = "/", another_account: bool = False
) -> Response:
    return await _ask_provider(ctx, target, lambda: _begin(ctx, target, another_account))


@router.get(oidc.CALLBACK_PATH)
async def finish(ctx: CurrentPage) -> Response:
    attempt, target = _find_attempt(ctx, ctx.request.query_params.get("state", ""))
    return await _ask_provider(ctx, target, lambda: _finish(ctx, target, attempt))


async def _ask_provider(ctx: PageContext, target: str, ask: Callable[[], Response]) -> Response:
    try:
        async with asyncio.timeout(PROVIDER_SECONDS):
            return await asyncio.wrap_future(_provider_threads.submit(ask))
    except TimeoutError:
        status, cause = 503, "the provider is not answering"
    except oidc.SignOnRefused as refusal:
        status = 503 if isinstance(refusal, oidc.ProviderUnavailable) else 403
        cause = ctx.service.redact.known(str(refusal))
    log.warning("console.login_refused", cause=cause)
    return login_form(ctx, target, status, f"Sign-on failed: {cause}.")


def _begin(ctx: PageContext, target: str, another_account: bool) -> Response:
    attempt = _attempt(ctx, secrets.token_urlsafe(32))
    address = oidc.authorization_url(ctx.settings, attempt, another_account)
    response = Response(status_code=303, headers={"Location": address})
    under_way = [(attempt.secret, local_path(target)), *parse_qsl(ctx.cookie(ATTEMPT_COOKIE))]
    ctx.set_cookie(response, ATTEMPT_COOKIE, urlencode(under_way[:MAX_ATTEMPTS]), ATTEMPT_SECONDS)
    return response


def _finish(ctx: PageContext, target: str, attempt: oidc.SignOnAttempt | None) -> Response:
    # The Back button, or a second tab.
    if logged_in(ctx):
        return ctx.redirect(local_path(target))
    identity = oidc.identify(ctx.settings, attempt, ctx.request.query_params)
    if access.role_of(identity.principals, ctx.settings) is None:
        return _refuse_person(ctx, target, identity)
    with ctx.db.write() as tx:
        session = access.open_person_session(tx, ctx.settings, identity.name, identity.principals)
    log.info("console.login", person=identity.name)
    return redirect_with_session(ctx, session, target)


def _attempt(ctx: PageContext, secret: str) -> oidc.SignOnAttempt:
    return oidc.SignOnAttempt(secret, f"{ctx.public_url}{oidc.CALLBACK_PATH}")


def _find_attempt(ctx: PageContext, state: str) -> tuple[oidc.SignOnAttempt | None, str]:
    for secret, target in parse_qsl(ctx.cookie(ATTEMPT_COOKIE)):
        if (attempt := _attempt(ctx, secret)).has_state(state):
            return attempt, target
    return None, "/"


def _refuse_person(ctx: PageContext, target: str, identity: oidc.Identity) -> Response:
    cause = f"{identity.name} is not listed as an operator or a viewer"
    if identity.has_group_overage:
        cause += (
            ". They are in too many groups for the provider to send any (a group overage); "
            "have it send app roles, or only the groups that are assigned to this application"
        )
    else:
        cause += ", nor is any group of theirs"
    if identity.address is None:
        cause += ". The provider does not vouch for their address"
    log.warning("console.login_refused", cause=cause, groups=identity.groups)
    return login_form(ctx, target, 403, f"Sign-on failed: {cause}.", another_account=True)
