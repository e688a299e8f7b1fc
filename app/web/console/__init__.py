"""The operator console: pages rendered on the server, over the same functions as the API and the CLI."""

from fastapi import FastAPI

from app.settings import Settings
from app.web.console import (
    api_docs,
    assets,
    bulk,
    callout_list,
    callouts,
    chains,
    compare,
    guard,
    login,
    logs,
    overview,
    reports,
    sign_on,
)


def install(app: FastAPI, settings: Settings) -> None:
    for part in (
        assets,
        login,
        overview,
        callout_list,
        callouts,
        bulk,
        chains,
        reports,
        compare,
        logs,
        api_docs,
    ):
        app.include_router(part.router, include_in_schema=False)
    if settings.oidc_issuer:
        app.include_router(sign_on.router, include_in_schema=False)
    for status in (404, 405):
        app.add_exception_handler(status, guard.no_such_route)
