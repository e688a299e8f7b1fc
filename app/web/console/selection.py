"""The search and filters in a query string, which the list, the export and the bulk actions share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from pydantic import ValidationError

from app.callouts.search import find_cases
from app.callouts.views import Filter
from app.core.errors import RelayError
from app.core.redaction import storable
from app.db import Tx

LABELS = {
    "q": "Case",
    "state": "State",
    "writeback": "Write-back",
    "agent_id": "Agent",
    "since": "Closed from",
    "until": "Closed before",
}


class BadFilter(RelayError):
    pass


@dataclass(frozen=True)
class Selection:
    given: dict[str, str]  # as typed, so that the form and the links can repeat it

    def filter(self, tx: Tx) -> Filter:
        fields: dict[str, object] = dict(self.given)
        if reference := self.given.get("q"):
            del fields["q"]
            fields["case_ids"] = sorted(find_cases(tx, [reference])[reference])
        try:
            return Filter.model_validate(fields)
        except ValidationError as error:
            cause = error.errors()[0]
            label = LABELS[str(cause["loc"][0])]
            raise BadFilter(f"{label}: {cause['msg'].removeprefix('Value error, ')}") from None


async def _selection(request: Request) -> Selection:
    typed = {name: storable(request.query_params.get(name, ""), 2000).strip() for name in LABELS}
    return Selection({name: text for name, text in typed.items() if text})


CurrentSelection = Annotated[Selection, Depends(_selection)]
