"""What a job's methods are given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from structlog.typing import FilteringBoundLogger

from app.core.errors import RelayError
from app.jobs.chain import Transaction
from app.logs import log
from app.settings import Settings

if TYPE_CHECKING:
    from simple_salesforce.api import Salesforce


@dataclass(frozen=True)
class Environment:
    """What all of a process's jobs share. A test may leave either out."""

    settings: Settings | None
    log_in: "Callable[[], Salesforce] | None"


@dataclass
class Context:
    _environment: Environment
    # When this link first began to run.
    started_at: datetime
    # The chain's JSON variables. Changes commit with the chunk, or not at all.
    shared: dict[str, Any] = field(default_factory=dict)
    chain_id: int | None = None
    log: FilteringBoundLogger = log
    # Chains that are executed on this start when the chunk commits.
    tx: Transaction = field(default_factory=Transaction)

    @property
    def settings(self) -> Settings:
        if self._environment.settings is None:
            raise RelayError("this job reads ctx.settings, so give run_inline its settings=")
        return self._environment.settings

    @property
    def salesforce(self) -> "Salesforce":
        """The service's simple-salesforce client. It blocks, so use it from a plain `def`."""
        if self._environment.log_in is None:
            raise RelayError("no org is connected: set CASERELAY_SALESFORCE_URL")
        return self._environment.log_in()
