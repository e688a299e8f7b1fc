"""`caserelay preview`: what becomes of one Case's closures."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from app import logs
from app.cli.common import Json, cell, print_json, print_table
from app.core.errors import RelayError
from app.db.migrate import is_current
from app.salesforce.operations.preview import Preview, Previewed
from app.service import Service


def preview(
    case: Annotated[str, typer.Argument(metavar="CASE", help="A Case's id, number or URL.")],
    json: Json = False,
) -> None:
    """Show whether a Case's closures are sent, why, and the request. Sends nothing, and changes nothing."""
    with _opened_or_empty() as (service, notes):
        with service.db.read() as tx:
            own, in_force = service.db.shared.as_text(), tx.shared.as_text()
        service.db.ignores_stored = True
        found = service.preview(case)
    for name, value in in_force.items():
        if own[name] != value:
            notes.append(f"This uses your {name}, which is {own[name]}. The service has {value}.")
    found.notes[:0] = notes
    if json:
        print_json(found)
    else:
        _print(found)
    raise typer.Exit(1 if found.problem else 0)


@contextmanager
def _opened_or_empty() -> Iterator[tuple[Service, list[str]]]:
    """Before the first start, an empty temporary database stands in, so that settings can be tried out."""
    with Service() as service:
        logs.configure("error", service.redact)
        if is_current(service.db):
            yield service, []
            return
    missing = f"database {service.db.url.database} does not exist yet, or needs `caserelay migrate`"
    if not service.settings.salesforce_url:
        raise RelayError(f"the {missing}, and no org is connected, so nothing is known of any Case")
    with TemporaryDirectory() as folder:
        settings = service.settings.model_copy(update={"database_url": f"sqlite:///{folder}/empty.db"})
        with Service(settings) as empty:
            empty.migrate()
            yield empty, [f"The {missing}. This is what a first start would do now."]


def _print(found: Preview) -> None:
    name = f"{found.case_number} ({found.case_id})" if found.case_number else found.case_id
    print(cell(f"Case {name}, now {found.status}" if found.status else f"Case {name}"))
    for line in filter(None, (*found.notes, found.problem)):
        print(cell(line))
    if not found.closures:
        print("No closure of it is known.")
    for number, closure in enumerate(found.closures, 1):
        print(f"\nClosure {number} of {len(found.closures)}: {closure.outcome.replace('_', ' ')}")
        print_table((), _rows(closure))


def _rows(closure: Previewed) -> Iterator[tuple[str, object]]:
    yield "closed" if closure.is_dated else "closed about", closure.closed_at
    yield "closer", closure.closer or "not known"
    if closure.agent != closure.closer:
        yield "agent", closure.agent or "not known"
    yield "status", closure.status or "not known"
    if closure.callout_id:
        yield "callout", closure.callout_id
    yield "why", closure.explanation
    yield "what to do", closure.advice
    if request := closure.request:
        yield "request", f"{request.method} {request.url} ({request.encoding})"
        yield "", f"Idempotency-Key: {request.idempotency_key}"
        for name, value in request.fields.items():
            yield "", f"{name}={value}"
