"""The search and filters in a query string, which the list, the export and the bulk actions share."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Annotated

from fastapi import Depends, Request

from app.callouts.views import Filter
from app.core.redaction import storable
from app.db import Tx
from app.operations.search import find_cases
from app.operations.typed_filter import read_filter

LABELS = {
    "q": "Case",
    "state": "State",
    "writeback": "Write-back",
    "agent_id": "Agent",
    "day": "Day",
    "since": "Closed from",
    "until": "Closed before",
}


@dataclass(frozen=True)
class Selection:
    given: dict[str, str]  # as typed, so that the form and the links can repeat it
    zone: tzinfo

    def filter(self, tx: Tx) -> Filter:
        fields: dict[str, object] = dict(self.given)
        if reference := self.given.get("q"):
            del fields["q"]
            fields["case_ids"] = sorted(find_cases(tx, [reference])[reference])
        return read_filter(tx, fields, self.zone, LABELS)


async def _selection(request: Request) -> Selection:
    typed = {name: storable(request.query_params.get(name, ""), 2000).strip() for name in LABELS}
    return Selection(
        {name: text for name, text in typed.items() if text}, request.app.state.service.settings.timezone
    )


CurrentSelection = Annotated[Selection, Depends(_selection)]
