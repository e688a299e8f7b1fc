"""The options that choose callouts, which listing, exporting and acting share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, NamedTuple

import typer

from app.callouts import views
from app.callouts.records import State
from app.callouts.views import Filter
from app.cli.common import cell
from app.core.errors import NotFound, RelayError
from app.operations.case_files import Listing, read_listing
from app.operations.explain import IF_IT_IS_CLOSED, explain
from app.operations.known_case import KnownCase
from app.operations.search import existing_callouts, find_cases, is_case_number, look_up, with_callouts
from app.operations.sheets import MAX_TEXT_BYTES
from app.operations.typed_filter import read_filter
from app.service import Service
from app.trigger.events import list_events

Agent = Annotated[str | None, typer.Option("--agent", "--agent-id", help="An agent's id, name or e-mail.")]
Cases = Annotated[list[str] | None, typer.Option("--case", "--case-id", help="A Case's id, number or URL.")]
Voided = Annotated[
    bool | None,
    typer.Option("--voided/--not-voided", help="Only voided callouts, or only those that are not voided."),
]
Released = Annotated[
    bool | None,
    typer.Option(
        "--released/--not-released", help="Only those that an operator has acted on, or the others."
    ),
]

Day = Annotated[str | None, typer.Option(help="Closed on this day, such as 2026-03-04 or yesterday.")]
Since = Annotated[str | None, typer.Option(help="Closed at or after this date or time.")]
Until = Annotated[str | None, typer.Option(help="Closed before this date or time.")]
HeldFor = Annotated[str | None, typer.Option(metavar="CODE", help="Held for this reason, such as too_many.")]

_LABELS = {
    name: f"--{name.partition('_')[0]}" for name in ("state", "day", "since", "until", "agent_id", "case_ids")
} | {"held_for": "--held-for"}


class SelectionOptions(NamedTuple):
    """The options as they were typed, each under its own name."""

    state: Annotated[str | None, typer.Option(help=f"One of {', '.join(State)}.")] = None
    held_for: HeldFor = None
    case: Cases = None
    agent: Agent = None
    day: Day = None
    since: Since = None
    until: Until = None
    file: Annotated[
        Path | None,
        typer.Option(help="A CSV, text or Excel file that lists Cases, or has a column called callout_id."),
    ] = None
    column: Annotated[str | None, typer.Option(help="The column of --file that holds the Cases.")] = None
    voided: Voided = None
    released: Released = None

    def as_options(self) -> list[str]:
        given = [(name, value) for name, value in self._asdict().items() if isinstance(value, str | Path)]
        given += [("case", value) for value in self.case or ()]
        chosen = {"voided": self.voided, "released": self.released}
        flags = [f"--{name}" if yes else f"--not-{name}" for name, yes in chosen.items() if yes is not None]
        return [part for name, value in given for part in (f"--{name.replace('_', '-')}", str(value))] + flags

    def resolve(self, service: Service) -> tuple[Filter, list[str]]:
        """Return the filter, and the references that have no callout. Say what was read from a file."""
        find = partial(look_up, service.db)
        if self.column is not None and self.file is None:
            raise RelayError("--column names a column of a file; give --file too")
        listing = Listing("")
        if self.file:
            with on_disk(self.file) as path:
                listing = read_listing(path, self.column, find)
            print(cell(listing.summary()), file=sys.stderr)
        found, callout_ids = find(self.case or ()) | listing.cases, listing.callout_ids
        case_ids = sorted({case_id for named in found.values() for case_id in named}) if found else None
        typed = {
            name: getattr(self, name)
            for name in ("state", "held_for", "day", "since", "until", "voided", "released")
        }
        typed |= {"agent_id": self.agent, "case_ids": case_ids, "callout_ids": callout_ids}
        with service.db.read() as tx:
            matching = read_filter(tx, typed, service.settings.timezone, _LABELS)
            known = with_callouts(tx, case_ids or ())
            gone = set(callout_ids or ()) - existing_callouts(tx, callout_ids or ())
        unknown = [text for text, named in found.items() if not named & known]
        return matching, [*unknown, *map(str, sorted(gone))]


@contextmanager
def on_disk(path: Path) -> Iterator[Path]:
    """A file is read more than once, so a pipe is copied first. An error in the block names the file."""
    try:
        if path.is_fifo():
            with path.open("rb") as pipe, NamedTemporaryFile() as copy:
                copy.write(pipe.read(MAX_TEXT_BYTES + 1))
                copy.flush()
                yield Path(copy.name)
        else:
            yield path
    except RelayError as error:
        raise RelayError(f"{path}: {error}") from None


def callout_id_of(service: Service, reference: str) -> int:
    """A number without a leading zero is a callout's id. Anything else names a Case."""
    if reference.isdecimal() and not reference.startswith("0") and len(reference) < 15:
        with service.db.read() as tx:
            if is_case_number(tx, reference, except_of_callout=int(reference)):
                raise RelayError(f"{reference} is also a Case number; give that Case's id, or use --case")
            if not existing_callouts(tx, [int(reference)]) and find_cases(tx, [reference])[reference]:
                raise NotFound(
                    f"there is no callout {reference}; for that Case, give its number with the zeros"
                )
        return int(reference)
    matching, _ = SelectionOptions(case=[reference]).resolve(service)
    with service.db.read() as tx:
        if latest := views.latest_of_cases(tx, matching.case_ids or []):
            return latest
    why = _why_none(service, reference, matching.case_ids or [])
    raise NotFound(cell(f"Case {reference} has no callout. {why}"))


def _why_none(service: Service, reference: str, case_ids: list[str]) -> str:
    with service.db.read() as tx:
        cases = [KnownCase.stored(tx, service.settings, case_id) for case_id in case_ids]
        closures = [each for case in cases for each in explain(tx, case)]
        events = [each for case_id in case_ids for each in list_events(tx, [case_id], 1).items]
    if not closures and service.settings.salesforce_url:
        asked = service.preview(reference)
        closures = list(asked.closures)
        if not closures:
            return " ".join(filter(None, (*asked.notes, asked.problem)))
    if closures:
        return f"Its latest closure: {closures[-1].explanation} {closures[-1].advice}"
    known = f"Its last event: {events[0].explanation}" if events else "caserelay has had no message about it."
    return f"{known} {IF_IT_IS_CLOSED}"
