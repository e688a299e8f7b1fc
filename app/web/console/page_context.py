"""The context of one console request: who is logged in, and how to answer with a page or a redirect."""

import hashlib
import hmac
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import Depends, Form, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.requests import cookie_parser

from app.auth.access import Person, Role
from app.db.audit import MAX_REASON
from app.db.shown import Outdated, Shown
from app.operations.plans import PAUSED
from app.service import Service
from app.web.api import MAX_ID
from app.web.console.rendering import templates
from app.web.public_path import add_to_addresses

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
        return self.cookie(SESSION_COOKIE)

    @property
    def may_act(self) -> bool:
        return self.person is not None and self.person.role is Role.OPERATOR

    @property
    def actor(self) -> str:
        assert self.person, "only a route that needs a session has an actor"
        return self.person.name

    @property
    def public_url(self) -> str:
        """PUBLIC_URL, or else the address that the browser used."""
        scheme = "https" if self._is_https else "http"
        return self.service.settings.public_url or f"{scheme}://{self.request.url.netloc}"

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        notice = unquote(self.cookie(NOTICE_COOKIE))
        org = self.service.settings.salesforce_url
        common = {
            "person": self.person,
            "may_act": self.may_act,
            "csrf": csrf_token(self.session),
            "notice": notice,
            "zone": self.service.settings.timezone,
            "org_url": org and str(org).rstrip("/"),
        }
        page = templates.get_template(f"{template}.html").render(common | values)
        response = HTMLResponse(add_to_addresses(page, self.service.settings.public_path), status)
        if notice:
            self.delete_cookie(response, NOTICE_COOKIE)
        return response

    def redirect(self, path: str, notice: str = "") -> Response:
        """Redirect, so that a reload repeats no action. The next page shows `notice` once."""
        response = RedirectResponse(self.service.settings.public_path + path, 303)
        if notice:
            self.set_cookie(response, NOTICE_COOKIE, quote(notice), max_age=60)
        return response

    def after_action(self, path: str, *sentences: str) -> Response:
        """Redirect with a notice of what was done, which also tells of a pause."""
        with self.service.db.read() as tx:
            paused = [PAUSED] if tx.gate.paused else []
        return self.redirect(path, " ".join([*sentences, *paused]))

    def cookie(self, name: str) -> str:
        """Of two with one name, the first: it has the longer path. Starlette would keep the last."""
        pairs = ";".join(self.request.headers.getlist("Cookie")).split(";")
        return cookie_parser(";".join(reversed(pairs))).get(name, "")

    def set_cookie(self, response: Response, name: str, value: str, max_age: int | None = None) -> None:
        path = self.service.settings.public_path or "/"
        response.set_cookie(
            name, value, max_age, path=path, secure=self._is_https, httponly=True, samesite="lax"
        )

    def delete_cookie(self, response: Response, name: str) -> None:
        self.set_cookie(response, name, "", max_age=0)

    @property
    def _is_https(self) -> bool:
        configured = (self.service.settings.public_url or "").partition(":")[0]
        forwarded = self.request.headers.get("X-Forwarded-Proto", "").partition(",")[0].strip().lower()
        return "https" in (self.request.scope["scheme"], forwarded, configured)


async def _page_context(request: Request) -> PageContext:
    ctx: PageContext = request.state.page_context
    return ctx


def _shown(shown: Annotated[str, Form()] = "") -> Shown:
    if not shown:
        raise Outdated("nothing was done, because the form is out of date; reload its page and try again")
    return Shown.parse(shown)


# Every action's route takes this: what the page showed when its form was sent.
WasShown = Annotated[Shown, Depends(_shown)]
Reason = Annotated[str, Form(max_length=MAX_REASON)]
CurrentPage = Annotated[PageContext, Depends(_page_context)]
Cursor = Annotated[int | None, Query(ge=0, le=MAX_ID)]
