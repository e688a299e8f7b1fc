"""Keeps the secrets in request URLs from tracing, which records each URL (G8).

A query string may hold the ingest token, a login ticket or a sign-on code, and a mistyped URL has them in its
path. Tracing attaches itself around the app's middleware. So the URL is hidden outside the app, and the first
middleware puts it back.
"""

import re

from fastapi import FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from app.core.redaction import Redactor

_HIDDEN = "caserelay.url"
_AFTER_PLAIN_PATH = re.compile(r"[^\w/.-].*", re.ASCII | re.DOTALL)


def with_private_urls(app: FastAPI, redact: Redactor) -> ASGIApp:
    app.add_middleware(_restoring)

    async def hide(scope: Scope, receive: Receive, send: Send) -> None:
        path = _AFTER_PLAIN_PATH.sub("", redact.known(scope["path"]))
        shown = {"path": path, "raw_path": path.encode(), "query_string": b""}
        scope[_HIDDEN] = {name: scope[name] for name in shown}
        scope.update(shown)
        await app(scope, receive, send)

    return hide


def _restoring(app: ASGIApp) -> ASGIApp:
    async def restore(scope: Scope, receive: Receive, send: Send) -> None:
        scope.update(scope.pop(_HIDDEN))
        await app(scope, receive, send)

    return restore
