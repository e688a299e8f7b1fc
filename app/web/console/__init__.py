"""The operator console: pages rendered on the server, over the same functions as the API and the CLI."""

from fastapi import FastAPI

from app.web.console import (
    assets,
    bulk,
    callout_list,
    callouts,
    chains,
    guard,
    login,
    logs,
    overview,
    reports,
)


def install(app: FastAPI) -> None:
    for part in (assets, login, overview, callout_list, callouts, bulk, chains, reports, logs):
        app.include_router(part.router, include_in_schema=False)
    for status in (404, 405):
        app.add_exception_handler(status, guard.no_such_route)
