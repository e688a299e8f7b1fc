"""Runs a chain in the calling thread, for users' own tests. It needs no worker and no database."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from app.core.times import utcnow
from app.jobs.calls import Caller
from app.jobs.chain import Chain, Chainable, storable_variables
from app.jobs.context import Context, Resources
from app.jobs.job import JOBS
from app.jobs.steps import Progress, step
from app.settings import Settings

# Time is skipped here, so a `safe_to_reenqueue` that stays False would otherwise spin for ever.
MAX_PUT_OFFS = 1000


def run_inline(
    chain: Chainable, *, settings: Settings | None = None, salesforce: Any = None, now: datetime | None = None
) -> dict[str, Any]:
    """Run every link, then the chains that those started, and return the shared variables.

    Arguments and variables pass through JSON, as they do on a worker. Waits are skipped, nothing is
    retried, and a job's exception reaches the caller.
    """
    resources = Resources(settings, salesforce=None if salesforce is None else lambda: salesforce)
    now, whole = now or utcnow(), Chain(chain)
    shared, started = whole.shared, []
    for link in whole.links:
        shared = storable_variables(shared | link.sets)
        at, scopes, began, put_offs = Progress(), _Scopes(), now, 0
        while not at.done:
            ctx = Context(resources, began, shared)
            at = step(JOBS[link.name].model_validate_json(link.arguments), ctx, at, now, scopes, Caller())
            shared, now = storable_variables(ctx.shared), max(now, at.not_before or now)
            started += ctx.tx.end()
            put_offs = put_offs + 1 if at.not_before else 0
            if put_offs > MAX_PUT_OFFS:
                raise RuntimeError(f"{link.name} is never safe to re-enqueue")
    for follower in started:
        run_inline(follower, settings=settings, salesforce=salesforce, now=now)
    return shared


class _Scopes:
    def put(self, scopes: Iterable[str]) -> None:
        self._scopes = list(scopes)

    def get(self, number: int) -> str:
        return self._scopes[number]
