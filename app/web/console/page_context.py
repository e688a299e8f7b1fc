"""One console request: who is logged in, and how to answer with a page, a file or a redirect."""

import hashlib
import hmac
import io
import re
from collections.abc import Iterable
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import Depends, Form, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse
from pydantic import BaseModel
from starlette.requests import cookie_parser

from app.auth.access import Role, SignedOnPerson
from app.db.audit import MAX_REASON
from app.db.shown import Outdated, Shown
from app.operations import exports
from app.operations.notes import PAUSED
from app.service import Service
from app.web.api import MAX_ID
from app.web.console.rendering import templates

SESSION_COOKIE, NOTICE_COOKIE = "caserelay_session", "caserelay_notice"
# Finds where PUBLIC_URL's path belongs in a page. Users' text cannot match, since its quotes are escaped.
_BEFORE_LOCAL_ADDRESS = re.compile(r'\s(?:href|src|action|formaction)="(?=/)')


def csrf_token(cookie: str) -> str:
    """An HMAC of the cookie: another site cannot compute it, and it does not reveal the cookie."""
    return hmac.new(cookie.encode(), b"csrf", hashlib.sha256).hexdigest()


class PageContext:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.service: Service = request.app.state.service
        self.db, self.settings = self.service.db, self.service.settings
        self.person: SignedOnPerson | None = None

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
        return self.settings.public_url or f"{scheme}://{self.request.url.netloc}"

    @property
    def parent_page(self) -> str | None:
        """The callout's or chain's page, if this is an action on one."""
        parent = re.match(r"(/(?:callouts|chains)/[0-9]+)/", self.request.scope["path"])
        return parent[1] if parent else None

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        notice = unquote(self.cookie(NOTICE_COOKIE))
        org = self.settings.salesforce_url
        common = {
            "person": self.person,
            "may_act": self.may_act,
            "csrf": csrf_token(self.session),
            "notice": notice,
            "zone": self.settings.timezone,
            "deadline": self.settings.deadline,
            "org_url": org and str(org).rstrip("/"),
        }
        page = templates.get_template(f"{template}.html").render(common | values)
        page = _BEFORE_LOCAL_ADDRESS.sub(lambda found: found[0] + self.settings.public_path, page)
        response = HTMLResponse(page, status)
        if notice:
            self.delete_cookie(response, NOTICE_COOKIE)
        return response

    def download(self, name: str, model: type[BaseModel], rows: Iterable[BaseModel]) -> Response:
        """CSV or a workbook, as the file's name says."""
        zone, headers = self.settings.timezone, {"Content-Disposition": f'attachment; filename="{name}"'}
        if name.endswith(".csv"):
            parts = exports.for_download(exports.csv_lines(model, rows, zone))
            return StreamingResponse(parts, 200, headers, "text/csv")
        file = io.BytesIO()
        exports.write_workbook(file, model, rows, zone)
        return Response(file.getvalue(), 200, headers, exports.WORKBOOK_TYPE)

    def redirect(self, path: str, notice: str = "") -> Response:
        """Redirect, so that a reload repeats no action. The next page shows `notice` once."""
        response = RedirectResponse(self.settings.public_path + path, 303)
        if notice:
            self.set_cookie(response, NOTICE_COOKIE, quote(notice), max_age=60)
        return response

    def after_action(self, path: str, *sentences: str) -> Response:
        """Redirect with a notice of what was done, which also tells of a pause."""
        with self.db.read() as tx:
            paused = [PAUSED] if tx.gate.paused else []
        return self.redirect(path, " ".join([*sentences, *paused]))

    def cookie(self, name: str) -> str:
        """Of two with one name, the first: it has the longer path. Starlette would keep the last."""
        pairs = ";".join(self.request.headers.getlist("Cookie")).split(";")
        return cookie_parser(";".join(reversed(pairs))).get(name, "")

    def set_cookie(self, response: Response, name: str, value: str, max_age: int | None = None) -> None:
        path = self.settings.public_path or "/"
        response.set_cookie(
            name, value, max_age, path=path, secure=self._is_https, httponly=True, samesite="lax"
        )

    def delete_cookie(self, response: Response, name: str) -> None:
        self.set_cookie(response, name, "", max_age=0)

    @property
    def _is_https(self) -> bool:
        configured = (self.settings.public_url or "").partition(":")[0]
        forwarded = self.request.headers.get("X-Forwarded-Proto", "").partition(",")[0].strip().lower()
        return "https" in (self.request.scope["scheme"], forwarded, configured)


async def _page_context(request: Request) -> PageContext:
    ctx: PageContext = request.state.page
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
