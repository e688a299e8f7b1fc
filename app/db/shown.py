"""An action applies to what was shown, once.

A page, a prompt or an API reply carries a `Shown`, and the action that it leads to brings it back. Every
action writes to the audit log, so a later entry about the same thing means that someone was first, even if
the thing has since returned to the state that was shown. The server stores nothing for this.
"""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import sub
from typing import Annotated, Self

import orjson
from pydantic import Field, TypeAdapter

from app.core.errors import Conflict, RelayError
from app.core.times import iso
from app.db import audit
from app.db.audit import AuditEntry
from app.db.database import Tx

DESCRIPTION = "Pass it to an action, which then applies only to what this reply showed, and only once"

_MAX_UNPACKED = 50_000_000
_Number = Annotated[int, Field(ge=0, lt=2**38)]
_PACKED = TypeAdapter(tuple[_Number, str, list[_Number]])


class AlreadyDone(Conflict):
    """The request repeats one that succeeded."""


class Outdated(Conflict):
    """What the request is about has changed since it was shown."""


@dataclass(frozen=True)
class Shown:
    # The audit log's last id. Read it before what is shown, so that no action falls between the two.
    position: int
    # Whatever else must still hold, such as a callout's state and agent.
    summary: str = ""
    # The callouts that were counted, in ascending order.
    ids: Sequence[int] = ()

    def __str__(self) -> str:
        # The gaps between ids compress far better than the ids.
        gaps = list(map(sub, self.ids, [0, *self.ids]))
        packed = zlib.compress(orjson.dumps([self.position, self.summary, gaps]), level=3)
        return urlsafe_b64encode(packed).decode()

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            unpacked = zlib.decompressobj().decompress(urlsafe_b64decode(text), _MAX_UNPACKED)
            position, summary, gaps = _PACKED.validate_json(unpacked)
        except (ValueError, zlib.error):
            raise RelayError("shown: not a value that this service gave; load it again") from None
        return cls(position, summary, list(accumulate(gaps)))

    def check(self, tx: Tx, action: str, entries: Sequence[AuditEntry], summary: str = "") -> None:
        """Raise unless `action` may go ahead. `entries` are the latest about the same thing, newest first."""
        if entries and entries[0].id > audit.still_valid(tx, self.position):
            last = entries[0]
            by = f"by {last.actor} at {iso(last.at)}"
            if last.action == action:
                raise AlreadyDone(f"this was already done {by}, and was not repeated")
            name = last.action.replace("_", " ").removeprefix("chain.")
            raise Outdated(f"nothing was done, because another action came first: {name} {by}")
        if summary != self.summary:
            raise Outdated(f"nothing was done, because it was shown as {self.summary}, and is now {summary}")
