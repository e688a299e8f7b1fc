"""What a job's methods are given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from structlog.typing import FilteringBoundLogger

from app.core.errors import RelayError
from app.jobs.chain import Transaction
from app.logs import log
from app.settings import Settings

if TYPE_CHECKING:
    from simple_salesforce.api import Salesforce

T = TypeVar("T")


class Resources:
    """The parts of the service that jobs may use, each found by its type."""

    def __init__(self, *parts: object, salesforce: "Callable[[], Salesforce] | None" = None) -> None:
        self._parts = {type(part): part for part in parts}
        self.salesforce = salesforce

    def get(self, wanted: type[T]) -> T:
        if not isinstance(part := self._parts.get(wanted), wanted):
            raise RelayError(f"this job was given no {wanted.__name__}")
        return part


@dataclass
class Context:
    resources: Resources
    # When this link first began to run.
    started_at: datetime
    # The chain's JSON variables. Changes commit with the chunk, or not at all.
    shared: dict[str, Any] = field(default_factory=dict)
    chain_id: int | None = None
    log: FilteringBoundLogger = log
    # Chains that are executed on this start when the chunk commits.
    tx: Transaction = field(default_factory=Transaction)
    # A routine's last link sets this to run again sooner or later than usual.
    next_run_in: float | None = None

    @property
    def settings(self) -> Settings:
        return self.resources.get(Settings)

    @property
    def salesforce(self) -> "Salesforce":
        """The service's simple-salesforce client. It blocks, so use it from a plain `def`."""
        if self.resources.salesforce is None:
            raise RelayError("no org is connected: set CASERELAY_SALESFORCE_URL")
        return self.resources.salesforce()

    def use(self, wanted: type[T]) -> T:
        return self.resources.get(wanted)
