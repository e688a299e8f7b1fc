"""Logging in with a token or a one-time link, and logging out."""

import re
import secrets
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Response

from app.auth import access
from app.logs import log
from app.web.console.guard import OpenRoute, ViewerRoute, is_own_form, logged_in
from app.web.console.page_context import SESSION_COOKIE, CurrentPage, PageContext, csrf_token

# There is no session before login, so the login form's CSRF token is derived from this cookie.
LOGIN_COOKIE = "caserelay_login"
# A path on this site. With a second slash, a backslash or a control character, a redirect could leave it,
# and with a dot segment it could leave PUBLIC_URL's path.
_LOCAL_PATH = re.compile(r"(?![^?]*/(?:\.|%2[eE]))/(?!/)[\w/.?=&%+~-]*", re.ASCII)

router = APIRouter(route_class=OpenRoute)


async def _is_own_form(ctx: CurrentPage) -> bool:
    return await is_own_form(ctx.request, ctx.cookie(LOGIN_COOKIE))


@router.get("/login")
def login_page(
    ctx: CurrentPage, ticket: str = "", target: Annotated[str, Query(alias="next")] = "/"
) -> Response:
    # Check this before the ticket, or someone else's login link could replace the user's session.
    if logged_in(ctx):
        return ctx.redirect(local_path(target))
    if not ticket:
        return login_form(ctx, target)
    with ctx.db.write() as tx:
        session = access.redeem(tx, ticket)
    if not session:
        return login_form(ctx, target, 403, "That link has been used or has expired.")
    return redirect_with_session(ctx, session, target)


@router.post("/login")
def log_in(
    ctx: CurrentPage,
    own_form: Annotated[bool, Depends(_is_own_form)],
    token: Annotated[str, Form()] = "",
    target: Annotated[str, Form(alias="next")] = "/",
) -> Response:
    if not own_form:
        return login_form(ctx, target, 403, "The form was out of date, or cookies are blocked. Try again.")
    person = access.identify(ctx.db, ctx.settings, token)
    if not person or person.role is access.Role.METRICS:
        log.warning("console.login_refused")
        return login_form(ctx, target, 403, "That is not an operator or viewer token, or it has expired.")
    with ctx.db.write() as tx:
        session = access.open_session(tx, token)
    log.info("console.login", person=person.name)
    return redirect_with_session(ctx, session, target)


def log_out(ctx: CurrentPage) -> Response:
    with ctx.db.write() as tx:
        access.close_session(tx, ctx.session)
    response = ctx.redirect("/login", "You are logged out.")
    ctx.delete_cookie(response, SESSION_COOKIE)
    return response


router.add_api_route("/logout", log_out, methods=["POST"], route_class_override=ViewerRoute)


def login_form(
    ctx: PageContext, target: str, status: int = 200, error: str = "", another_account: bool = False
) -> Response:
    nonce = ctx.cookie(LOGIN_COOKIE) or secrets.token_urlsafe(32)
    settings = ctx.settings
    # At PUBLIC_URL, so that the sign-on's cookie is on the host that the provider returns to.
    sign_on = f"{settings.public_url or ''}/login/sso" if settings.oidc_issuer else None
    response = ctx.render(
        "login",
        status,
        csrf=csrf_token(nonce),
        target=local_path(target),
        error=error,
        sign_on=sign_on,
        another_account=another_account,
    )
    if nonce != ctx.cookie(LOGIN_COOKIE):
        ctx.set_cookie(response, LOGIN_COOKIE, nonce)
    return response


def redirect_with_session(ctx: PageContext, session: str, target: str) -> Response:
    response = ctx.redirect(local_path(target))
    ctx.set_cookie(response, SESSION_COOKIE, session, int(access.SESSION_LIFETIME.total_seconds()))
    return response


def local_path(target: str) -> str:
    return target if _LOCAL_PATH.fullmatch(target) else "/"
