"""What the commands share: opening the service, reading options, and printing."""

import getpass
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, tzinfo
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, TypeVar

import typer
from pydantic import TypeAdapter
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from app import logs
from app.core.errors import RelayError
from app.core.times import in_zone, local_iso
from app.db.audit import MAX_REASON
from app.db.migrate import require_current
from app.db.paging import Page
from app.service import Service

T = TypeVar("T")


def _short_enough(reason: str) -> str:
    if len(reason) > MAX_REASON:
        raise RelayError(f"--reason has more than {MAX_REASON} characters")
    return reason


Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")]
Reason = Annotated[
    str, typer.Option(callback=_short_enough, help="Why, for the audit log.", show_default=False)
]
Limit = Annotated[int, typer.Option(min=1, max=500, help="Rows to show.")]
Cursor = Annotated[int | None, typer.Option(min=0, max=2**63 - 1, help="Continue from an earlier page.")]
Id = Annotated[int, typer.Argument(min=0, max=2**63 - 1, metavar="ID")]

_zone: ContextVar[tzinfo] = ContextVar("zone", default=UTC)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Lets commands share options: each field of a parameter that is a NamedTuple becomes an option."""
    own = signature(command).parameters
    groups = {name: each.annotation for name, each in own.items() if hasattr(each.annotation, "_fields")}
    options = [each for name, each in own.items() if name not in groups]
    options += [each for group in groups.values() for each in signature(group).parameters.values()]

    @wraps(command)
    def run(**given: Any) -> None:
        grouped = {name: group(*map(given.pop, group._fields)) for name, group in groups.items()}
        command(**given, **grouped)

    vars(run)["__signature__"] = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in options])
    return run


@contextmanager
def opened() -> Iterator[Service]:
    """Open the service on its org's current database. Operator commands never create or migrate one."""
    with Service() as service:
        logs.configure("error", service.redact)
        _zone.set(service.settings.timezone)
        require_current(service.db)
        service.require_own_org()
        yield service


def actor() -> str:
    try:
        return f"cli:{getpass.getuser()}"
    except (KeyError, OSError):
        # A container's user need not have a name.
        return "cli"


def parsed(option: str, parse: Callable[..., T], text: str, *context: object) -> T:
    try:
        return parse(text, *context)
    except ValueError as error:
        raise RelayError(f"{option} {text}: {error}") from None


def print_json(data: object) -> None:
    print(TypeAdapter(Any).dump_json(data, indent=2, by_alias=True).decode())


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """With no headers, a list of names and values."""
    table = Table(box=None, show_header=bool(headers), pad_edge=False)
    for header in headers or ("", ""):
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell(value)) for value in row))
    # Do not wrap lines in a pipe, so that grep sees whole rows.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    for line in captured.get().splitlines():
        print(line.rstrip())


def print_page(page: Page[T], json: bool, headers: Sequence[str], row: Callable[[T], Sequence[Any]]) -> None:
    if json:
        print_json(page)
        return
    print_table(headers, map(row, page.items))
    if page.next_cursor:
        print(f"There are more: add --cursor {page.next_cursor}", file=sys.stderr)


def progress_bars(transient: bool = False) -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    console = Console(stderr=True)
    return Progress(
        *columns, console=console, transient=transient, disable=transient and not console.is_terminal
    )


def sentence(text: str) -> str:
    """As `cell`, with the times in the text in TIMEZONE."""
    return cell(in_zone(text, _zone.get()))


def cell(value: Any) -> str:
    """Format a value for the terminal. Control characters become spaces, which disables escape codes."""
    if isinstance(value, datetime):
        return local_iso(value, _zone.get()).replace("T", " ")
    return "-" if value is None else _CONTROLS.sub(" ", str(value))
