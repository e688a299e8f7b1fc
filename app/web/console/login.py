"""Logging in with a token or a one-time link, and logging out."""

import re
import secrets
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Response

from app.auth import access
from app.logs import log
from app.web.console.guard import OpenRoute, SessionRoute, is_own_form, logged_in
from app.web.console.page_context import SESSION_COOKIE, CurrentPage, PageContext, csrf_token

# There is no session before login, so the login form's CSRF token is derived from this cookie.
LOGIN_COOKIE = "caserelay_login"
# A path on this site. With a second slash, a backslash or a control character, a redirect could leave it.
_LOCAL_PATH = re.compile(r"/(?!/)[\w/.?=&%+~-]*", re.ASCII)

router = APIRouter(route_class=OpenRoute)


async def _is_own_form(ctx: CurrentPage) -> bool:
    return await is_own_form(ctx.request, ctx.request.cookies.get(LOGIN_COOKIE, ""))


@router.get("/login")
def login_page(
    ctx: CurrentPage, ticket: str = "", target: Annotated[str, Query(alias="next")] = "/"
) -> Response:
    # Check this before the ticket, or someone else's login link could replace the user's session.
    if logged_in(ctx):
        return ctx.redirect(_local_path(target))
    if not ticket:
        return _form(ctx, target)
    with ctx.service.db.write() as tx:
        session = access.redeem(tx, ticket)
    if not session:
        return _form(ctx, target, 403, "That link has been used or has expired.")
    return _redirect_with_session(ctx, session, target)


@router.post("/login")
def log_in(
    ctx: CurrentPage,
    own_form: Annotated[bool, Depends(_is_own_form)],
    token: Annotated[str, Form()] = "",
    target: Annotated[str, Form(alias="next")] = "/",
) -> Response:
    service = ctx.service
    if not own_form:
        return _form(ctx, target, 403, "The form was out of date, or cookies are blocked. Try again.")
    if not (person := access.identify(service.db, service.settings, token)):
        log.warning("console.login_refused")
        return _form(ctx, target, 403, "That is not an operator or viewer token.")
    with service.db.write() as tx:
        session = access.open_session(tx, token)
    log.info("console.login", person=person.name)
    return _redirect_with_session(ctx, session, target)


def log_out(ctx: CurrentPage) -> Response:
    with ctx.service.db.write() as tx:
        access.close_session(tx, ctx.session)
    response = ctx.redirect("/login", "You are logged out.")
    response.delete_cookie(SESSION_COOKIE)
    return response


router.add_api_route("/logout", log_out, methods=["POST"], route_class_override=SessionRoute)


def _form(ctx: PageContext, target: str, status: int = 200, error: str = "") -> Response:
    nonce = ctx.request.cookies.get(LOGIN_COOKIE) or secrets.token_urlsafe(32)
    response = ctx.render("login", status, csrf=csrf_token(nonce), target=_local_path(target), error=error)
    if nonce != ctx.request.cookies.get(LOGIN_COOKIE):
        ctx.set_cookie(response, LOGIN_COOKIE, nonce)
    return response


def _redirect_with_session(ctx: PageContext, session: str, target: str) -> Response:
    response = ctx.redirect(_local_path(target))
    ctx.set_cookie(response, SESSION_COOKIE, session, int(access.SESSION_LIFETIME.total_seconds()))
    return response


def _local_path(target: str) -> str:
    return target if _LOCAL_PATH.fullmatch(target) else "/"
