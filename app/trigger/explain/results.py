"""The explanation of one closure, as the console shows it and `--json` prints it."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, Field

from app.callouts.records import State


class Outcome(StrEnum):
    """What became of a closure that has no callout. Any other has its callout's state."""

    WOULD_SEND = "would_send"
    WOULD_HOLD = "would_hold"
    WAITING = "waiting"
    LEFT_OUT = "left_out"  # also where a rule cancelled its callout


class Person(BaseModel):
    id: str
    name: str | None = None
    type: str | None = None

    def __str__(self) -> str:
        known = ", ".join(filter(None, (self.id, self.type)))
        return f"{self.name} ({known})" if self.name else known


class Explained(BaseModel):
    closed_at: datetime
    is_dated: bool = Field(description="Otherwise `closed_at` is an estimate")
    closer: Person | None
    agent: Person | None
    status: str | None
    outcome: Outcome | State
    reason: str | None = Field(description="The rule that left it out, or what it waits for")
    callout_id: int | None
    explanation: str
    advice: str
