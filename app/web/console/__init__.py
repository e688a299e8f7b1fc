"""The operator console: pages rendered on the server, over the same functions as the API and the CLI."""

from fastapi import FastAPI

from app.settings import Settings
from app.web.console import (
    bulk,
    callout_list,
    callouts,
    chains,
    compare,
    corrections,
    login,
    logs,
    overview,
    public,
    reports,
    sign_on,
)


def install(app: FastAPI, settings: Settings) -> None:
    for part in (
        public,
        login,
        overview,
        callout_list,
        callouts,
        bulk,
        chains,
        reports,
        corrections,
        compare,
        logs,
    ):
        app.include_router(part.router, include_in_schema=False)
    app.include_router(compare.for_viewers_too, include_in_schema=False)
    if settings.oidc_issuer:
        app.include_router(sign_on.router, include_in_schema=False)
