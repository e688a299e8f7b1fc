"""Runs a chain in the calling thread, for users' own tests. It needs no worker and no database."""

from datetime import datetime
from typing import Any

from app.core.times import utcnow
from app.jobs.chain import Chain, Chainable, storable_variables
from app.jobs.context import Environment
from app.jobs.job import JOBS
from app.jobs.steps import Progress, Step, run_step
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
    environment = Environment(settings, None if salesforce is None else lambda: salesforce)
    now, whole = now or utcnow(), Chain(chain)
    shared, started = whole.shared, []
    for link in whole.links:
        shared = storable_variables(shared | link.sets)
        progress, began, put_offs = Progress(), now, 0
        chunks: list[str] = []
        while not progress.done:
            chunk = chunks[progress.chunks] if progress.chunks < len(chunks) else None
            step = Step(None, link.name, link.arguments, shared, progress, chunk, began, now)
            job = JOBS[link.name].model_validate_json(link.arguments)
            done = run_step(job, step, environment, chunks.extend)
            progress, shared = done.progress, done.shared
            now = max(now, progress.not_before or now)
            started += done.started
            put_offs = put_offs + 1 if progress.not_before else 0
            if put_offs > MAX_PUT_OFFS:
                raise RuntimeError(f"{link.name} is never safe to re-enqueue")
    for follower in started:
        run_inline(follower, settings=settings, salesforce=salesforce, now=now)
    return shared
