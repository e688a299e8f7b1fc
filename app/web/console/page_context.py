"""The context of one console request: who is logged in, and how to answer with a page or a redirect."""

import hashlib
import hmac
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import Depends, Form, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from app.auth.access import Person, Role
from app.db.shown import Outdated, Shown
from app.service import Service
from app.web.api import MAX_ID
from app.web.console.rendering import templates

SESSION_COOKIE, NOTICE_COOKIE = "caserelay_session", "caserelay_notice"


def csrf_token(cookie: str) -> str:
    """An HMAC of the cookie: another site cannot compute it, and it does not reveal the cookie."""
    return hmac.new(cookie.encode(), b"csrf", hashlib.sha256).hexdigest()


@dataclass
class PageContext:
    request: Request
    service: Service
    person: Person | None = None

    @property
    def session(self) -> str:
        return self.request.cookies.get(SESSION_COOKIE, "")

    @property
    def may_act(self) -> bool:
        return self.person is not None and self.person.role is Role.OPERATOR

    @property
    def actor(self) -> str:
        assert self.person, "only a route that needs a session has an actor"
        return self.person.name

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        notice = unquote(self.request.cookies.get(NOTICE_COOKIE, ""))
        org = self.service.settings.salesforce_url
        common = {
            "person": self.person,
            "may_act": self.may_act,
            "csrf": csrf_token(self.session),
            "notice": notice,
            "zone": self.service.settings.timezone,
            "org_url": org and str(org).rstrip("/"),
        }
        response = HTMLResponse(templates.get_template(f"{template}.html").render(common | values), status)
        if notice:
            response.delete_cookie(NOTICE_COOKIE)
        return response

    def redirect(self, path: str, notice: str = "") -> Response:
        """Redirect, so that a reload repeats no action. The next page shows `notice` once."""
        response = RedirectResponse(path, 303)
        if notice:
            self.set_cookie(response, NOTICE_COOKIE, quote(notice), max_age=60)
        return response

    def set_cookie(self, response: Response, name: str, value: str, max_age: int | None = None) -> None:
        forwarded = self.request.headers.get("X-Forwarded-Proto", "").partition(",")[0].strip().lower()
        secure = "https" in (self.request.scope["scheme"], forwarded)
        response.set_cookie(name, value, max_age, secure=secure, httponly=True, samesite="lax")


async def _page_context(request: Request) -> PageContext:
    ctx: PageContext = request.state.page_context
    return ctx


def _shown(shown: Annotated[str, Form()] = "") -> Shown:
    if not shown:
        raise Outdated("nothing was done, because the form is out of date; reload its page and try again")
    return Shown.parse(shown)


# Every action's route takes this: what the page showed when its form was sent.
WasShown = Annotated[Shown, Depends(_shown)]
CurrentPage = Annotated[PageContext, Depends(_page_context)]
Cursor = Annotated[int | None, Query(ge=0, le=MAX_ID)]
