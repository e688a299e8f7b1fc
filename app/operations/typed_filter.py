"""Turns the filters that a person typed, in the console or in a command, into a `Filter`."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo

from pydantic import ValidationError

from app.callouts.views import Filter
from app.core.errors import RelayError
from app.core.typed_times import day_span, parse_day
from app.db import Tx
from app.operations.agents import Ambiguous, find_agent


class BadFilter(RelayError):
    def __init__(self, message: str, candidates: Sequence[str] = ()) -> None:
        """`candidates` are the agents that the typed name could mean."""
        super().__init__(message)
        self.candidates = candidates


def read_filter(tx: Tx, typed: Mapping[str, object], zone: tzinfo, labels: Mapping[str, str]) -> Filter:
    """`typed` has the fields of `Filter`, and "day". `labels` names each of them in an error."""
    fields = {name: value for name, value in typed.items() if value is not None}
    if "day" in fields:
        if "since" in fields or "until" in fields:
            raise BadFilter(f"give either {labels['day']}, or {labels['since']} and {labels['until']}")
        try:
            fields["since"], fields["until"] = day_span(parse_day(str(fields.pop("day")), zone, tx.now), zone)
        except ValueError as error:
            raise BadFilter(f"{labels['day']}: {error}") from None
    if "agent_id" in fields:
        try:
            fields["agent_id"] = find_agent(tx, str(fields["agent_id"]))
        except RelayError as error:
            candidates = error.candidates if isinstance(error, Ambiguous) else ()
            raise BadFilter(f"{labels['agent_id']}: {error}", candidates) from None
    try:
        return Filter.model_validate(fields, context={"zone": zone, "now": tx.now})
    except ValidationError as error:
        cause = error.errors()[0]
        name = str(cause["loc"][0]) if cause["loc"] else "held_for" if "held_for" in fields else "until"
        label = labels.get(name, name)
        raise BadFilter(f"{label}: {cause['msg'].removeprefix('Value error, ')}") from None
