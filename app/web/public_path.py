"""Serving under PUBLIC_URL's path.

Routes and templates are written as if the service were at the root. The path is taken off each request
here, and `PageContext` puts it on each page's addresses, each redirect and each cookie.
"""

import re

from starlette.types import ASGIApp, Receive, Scope, Send

# Users' text cannot match, since its quotes are escaped.
_BEFORE_LOCAL_ADDRESS = re.compile(r'\s(?:href|src|action|formaction)="(?=/)')


def add_to_addresses(page: str, public_path: str) -> str:
    return _BEFORE_LOCAL_ADDRESS.sub(lambda found: found[0] + public_path, page)


class StripPublicPath:
    """A proxy may have stripped the path already, and probes come without it."""

    def __init__(self, app: ASGIApp, public_path: str) -> None:
        self._app, self._public_path = app, public_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and f"{scope['path']}/".startswith(f"{self._public_path}/"):
            inner = scope["path"].removeprefix(self._public_path) or "/"
            # Under the path /salesforce, /salesforce/outbound has been stripped already.
            if _best_match({**scope, "path": inner}) >= _best_match(scope):
                scope["path"] = inner
        await self._app(scope, receive, send)


def _best_match(scope: Scope) -> int:
    """0 for no route, 1 for a route with another method, and 2 for a route that fits."""
    return int(max(route.matches(scope)[0].value for route in scope["app"].routes))
