"""The search and filters in a query string, which the list, the export and the bulk actions share."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Annotated, NamedTuple

from fastapi import Depends, Request

from app.callouts.views import Filter
from app.core.redaction import storable
from app.core.typed_times import parse_day, parse_typed
from app.db import Tx
from app.operations.search import find_cases
from app.operations.typed_filter import read_filter

LABELS = {
    "q": "Case",
    "ids": "Ticked callouts",
    "state": "State",
    "held_for": "Code of the hold",
    "writeback": "Write-back",
    "voided": "Voided",
    "released": "Released by an operator",
    "agent_id": "Agent",
    "day": "Day",
    "since": "Closed from",
    "until": "Closed before",
}


class Picker(NamedTuple):
    type: str
    value: str


@dataclass(frozen=True)
class SelectionForm:
    given: dict[str, str]  # as typed, so that the form and the links can repeat it
    zone: tzinfo

    def filter(self, tx: Tx) -> Filter:
        fields: dict[str, object] = dict(self.given)
        if reference := self.given.get("q"):
            del fields["q"]
            fields["case_ids"] = sorted(find_cases(tx, [reference])[reference])
        if ticked := fields.pop("ids", None):
            fields["callout_ids"] = str(ticked).split(",")
        return read_filter(tx, fields, self.zone, LABELS)

    def picked(self, now: datetime) -> dict[str, Picker]:
        """A date picker takes only its own spelling, so what cannot be read stays in a text field."""
        pickers = {}
        for name, kind in (("day", "date"), ("since", "datetime-local"), ("until", "datetime-local")):
            typed = self.given.get(name, "")
            try:
                pickers[name] = Picker(kind, typed and self._spelt(name, typed, now))
            except ValueError:
                pickers[name] = Picker("text", typed)
        return pickers

    def _spelt(self, name: str, typed: str, now: datetime) -> str:
        if name == "day":
            return parse_day(typed, self.zone, now).isoformat()
        return f"{parse_typed(typed, self.zone, now).astimezone(self.zone):%Y-%m-%dT%H:%M:%S}"


async def _selection(request: Request) -> SelectionForm:
    typed = {name: storable(request.query_params.get(name, ""), 2000).strip() for name in LABELS}
    typed["ids"] = storable(",".join(request.query_params.getlist("ids")), 20_000)
    return SelectionForm(
        {name: text for name, text in typed.items() if text}, request.app.state.service.settings.timezone
    )


CurrentSelection = Annotated[SelectionForm, Depends(_selection)]
