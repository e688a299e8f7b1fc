"""What one attempt of a callout needs. It is read from the callout when the job is claimed."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Send:
    callout_id: int
    number: int
    started_at: datetime
    case_id: str
    agent_id: str
    agent_source: str
    fact: int | None
    idempotency_key: str
    forced: int

    @property
    def idempotency_header(self) -> str:
        """A forced resend has a key of its own, or an API that deduplicates would ignore it."""
        return f"{self.idempotency_key}-{self.forced}" if self.forced else self.idempotency_key
