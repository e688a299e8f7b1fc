"""A request's URL as tracing, the log and the routes each see it.

A query string may hold the ingest token, a login ticket or a sign-on code, and a mistyped URL has them in its
path (G8). Tracing records each URL, and attaches itself around the app's middleware. So the URL is hidden
outside the app, and the first middleware puts it back. Routes are written as if the service were at the root,
so that middleware also takes PUBLIC_URL's path off.
"""

import re
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.core.redaction import Redactor
from app.logs import log

_HIDDEN = "caserelay.url"
_PLAIN_PATH = re.compile(r"[\w/.-]{0,100}", re.ASCII)
_PROBES = ("/healthz", "/readyz", "/metrics")


def hiding(app: ASGIApp, redact: Redactor) -> ASGIApp:
    """It also logs each request, in place of uvicorn, which would print the query string."""

    async def hide(scope: Scope, receive: Receive, send: Send) -> None:
        began = time.monotonic()
        path = _PLAIN_PATH.findall(redact.known(scope["path"]))[0]
        shown = {"path": path, "raw_path": path.encode(), "query_string": b""}

        async def logged(message: Message) -> None:
            await send(message)
            if message["type"] == "http.response.start":
                quiet = path.endswith(_PROBES) and message["status"] == 200
                (log.debug if quiet else log.info)(
                    "http.request",
                    method=scope["method"],
                    path=path,
                    status=message["status"],
                    duration_ms=round((time.monotonic() - began) * 1000),
                )

        await app({**scope, **shown, _HIDDEN: {name: scope[name] for name in shown}}, receive, logged)

    return hide


def restoring(app: ASGIApp, public_path: str) -> ASGIApp:
    async def restore(scope: Scope, receive: Receive, send: Send) -> None:
        scope.update(scope.pop(_HIDDEN))
        # A proxy may have stripped the path already, and probes come without it.
        if public_path and f"{scope['path']}/".startswith(f"{public_path}/"):
            inner = scope["path"].removeprefix(public_path) or "/"
            # Under the path /salesforce, /salesforce/outbound has been stripped already.
            if _best_match({**scope, "path": inner}) >= _best_match(scope):
                scope["path"] = inner
        await app(scope, receive, send)

    return restore


def _best_match(scope: Scope) -> int:
    """0 for no route, 1 for a route with another method, and 2 for a route that fits."""
    return int(max(route.matches(scope)[0].value for route in scope["app"].routes))
