"""A refusal as a page."""

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError

from app.db import DatabaseUnavailable
from app.web.console import compare
from app.web.console.guard import secured
from app.web.console.page_context import PageContext
from app.web.problems import ProblemDetails

_TITLES = {
    403: "That is not allowed",
    404: "Not found",
    405: "Not found",
    409: "That cannot be done now",
    500: "Something went wrong",
    503: "The database is unavailable",
}
_NO_PAGE = "there is no page at this address"
_DATABASE_UNAVAILABLE = (
    "Nothing can be shown or sent until it is back. Events are not acknowledged meanwhile, "
    "and what is stored is kept. The service's log has the cause"
)


def is_wanted(request: Request, problem: ProblemDetails) -> bool:
    """On the console's routes, and for a browser that has found no route."""
    if hasattr(request.state, "page"):
        return True
    is_browser = "text/html" in request.headers.get("Accept", "")
    for_programs = request.scope["path"].startswith(("/api/", "/salesforce/"))
    return problem.status in (404, 405) and is_browser and not for_programs


def render(request: Request, error: Exception, problem: ProblemDetails) -> Response:
    status, message, headers = problem
    if isinstance(error, DatabaseUnavailable):
        message = _DATABASE_UNAVAILABLE
    elif isinstance(error, RequestValidationError) and error.errors()[0]["loc"][0] == "path":
        status, message = 404, f"{_NO_PAGE}. To find a Case by its number, use the search box"
    elif not hasattr(request.state, "page"):
        message = _NO_PAGE
    ctx = getattr(request.state, "page", None) or PageContext(request)
    if status == 413 and request.scope["path"] == compare.PATH:
        advice = "Save only the columns of Cases and agents, or use the command caserelay compare"
        return secured(
            compare.form_again(ctx, compare.ComparisonQuery(), f"it is larger than 10 MiB. {advice}", status)
        )
    title = _TITLES.get(status, "That was not understood")
    back = ctx.parent_page if status != 404 else None
    response = ctx.render("error", status, title=title, message=message, back=back)
    response.headers.update(headers or {})
    return secured(response)
