"""Runs chains on the queue, one step a job.

A step's progress, the shared variables, the chains that it started and the next job commit together. A
step that failed, or whose lease had ended, leaves none of them behind.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import select

from app.chains import batch_chunks, chains
from app.chains.chains import ChainState
from app.core.errors import RelayError
from app.core.redaction import Redactor
from app.db import Database, Row, Tx
from app.db.schema import links
from app.jobs import routines
from app.jobs.calls import Caller, in_thread
from app.jobs.chain import Chain, storable_variables
from app.jobs.context import Context, Resources
from app.jobs.job import JOBS, Batch, Job
from app.jobs.steps import Progress, step
from app.logs import log
from app.queue import store
from app.queue.kind import Finished, Kind
from app.queue.slots import Slots
from app.queue.store import Claim, Lane

# A step that keeps taking its worker down with it must stop some time.
MAX_LOSSES = 10
# The longest that a routine waits, in seconds, before it tries a failed step again.
ROUTINE_RETRY = 60


@dataclass(frozen=True)
class Step:
    claim: Claim
    chain: Row
    now: datetime


@dataclass(frozen=True)
class Stepped:
    progress: Progress
    ctx: Context
    started: list[Chain]


@dataclass(frozen=True)
class Failed:
    error: str
    retry_delays: Sequence[float]


class ChainKind(Kind[Step, Stepped | Failed]):
    def __init__(self, lane: Lane, names: Collection[str], resources: Resources) -> None:
        self.lanes, self.names = (lane,), names
        self._resources = resources

    def claim(self, tx: Tx, slots: Slots) -> list[tuple[Claim, Step]]:
        claims = slots.claim(self.lanes[0], names=self.names)
        steps = [Step(claim, chains.current(tx, claim.ref), tx.now) for claim in claims]
        for chain in (work.chain for work in steps if work.chain.started_at is None):
            chains.set_link(tx, chain, started_at=tx.now)
            if chain.sets:
                chains.set_chain(tx, chain.id, shared=chain.shared | chain.sets)
        return [(work.claim, work) for work in steps]

    async def run(self, work: Step) -> Stepped | Failed:
        chain = work.chain
        retry_delays = Job.retry_delays
        try:
            job = JOBS[chain.name].model_validate_json(chain.arguments)
            retry_delays = job.retry_delays
            return await in_thread(partial(self._step, job, work), job.timeout)
        except Exception as error:
            expected = isinstance(error, RelayError)
            text = self._resources.get(Redactor)(
                str(error) if expected else f"{type(error).__name__}: {error}"
            )
            log.warning("step.failed", chain=chain.id, job=chain.name, error=text, exc_info=not expected)
            return Failed(text, retry_delays)

    def _step(self, job: Job, work: Step, call: Caller) -> Stepped:
        chain = work.chain
        ctx = Context(
            self._resources,
            started_at=chain.started_at or work.now,
            shared=chain.shared if chain.started_at else chain.shared | chain.sets,
            chain_id=chain.id,
            log=log.bind(chain=chain.id, job=chain.name),
        )
        at = Progress(chain.cursor, chain.chunks, chain.records, chain.total)
        stored = batch_chunks.StoredScopes(self._resources.get(Database), work.claim)
        progress = step(job, ctx, at, work.now, stored, call)
        ctx.shared = storable_variables(ctx.shared)
        return Stepped(progress, ctx, ctx.tx.end())

    def finish(self, tx: Tx, finished: list[Finished[Step, Stepped | Failed]], held: set[int]) -> None:
        for claim, _, result in finished:
            if claim.token in held and (chain := chains.current(tx, claim.ref)).state == ChainState.RUNNING:
                if isinstance(result, Failed):
                    _retry_or_fail(tx, chain, result)
                else:
                    _advance(tx, chain, result)

    def lose(self, tx: Tx, claims: list[Claim]) -> None:
        for chain in (chains.current(tx, claim.ref) for claim in claims):
            if chain.state != ChainState.RUNNING:
                store.drop(tx, chain.name, [chain.id])
            elif not chain.routine:
                chains.set_link(tx, chain, losses=chain.losses + 1, error="its worker was lost")
                if chain.losses + 1 >= MAX_LOSSES:
                    store.drop(tx, chain.name, [chain.id])
                    _fail(tx, chain)


def _advance(tx: Tx, chain: Row, stepped: Stepped) -> None:
    at = stepped.progress
    chains.set_chain(tx, chain.id, shared=stepped.ctx.shared)
    chains.set_link(
        tx,
        chain,
        cursor=at.cursor,
        chunks=at.chunks,
        records=at.records,
        total=at.total,
        failures=0,
        losses=0,
        error=None,
        finished_at=tx.now if at.done else None,
    )
    if chain.kind == Batch.kind and at.chunks > chain.chunks:
        batch_chunks.discard(tx, chain.id, chain.chunks, chain.chunks)
    for started in stepped.started:
        chains.start(tx, started)

    following = select(links.c.name).where(
        links.c.chain_id == chain.id, links.c.position == chain.position + 1
    )
    if not at.done:
        chains.enqueue_link(tx, chain, at.not_before)
    elif tx.scalar(following):
        chains.set_chain(tx, chain.id, position=chain.position + 1)
        chains.enqueue_link(tx, chains.current(tx, chain.id))
    elif chain.routine:
        rest = 0 if chain.woken else stepped.ctx.next_run_in
        routines.rewind(tx, chain.id, chain.every if rest is None else rest)
    else:
        chains.set_chain(tx, chain.id, state=ChainState.DONE, finished_at=tx.now)
        log.info("chain.done", chain=chain.id)


def _retry_or_fail(tx: Tx, chain: Row, failed: Failed) -> None:
    chains.set_link(tx, chain, failures=chain.failures + 1, error=failed.error)
    if chain.routine:
        # A routine never gives up. It keeps its cursor, and begins the link anew as far as time goes.
        chains.set_link(tx, chain, started_at=None)
        chains.enqueue_link(tx, chain, tx.now + timedelta(seconds=min(chain.every, ROUTINE_RETRY)))
    elif chain.failures < len(failed.retry_delays):
        chains.enqueue_link(tx, chain, tx.now + timedelta(seconds=failed.retry_delays[chain.failures]))
    else:
        _fail(tx, chain)


def _fail(tx: Tx, chain: Row) -> None:
    chains.set_chain(tx, chain.id, state=ChainState.FAILED, finished_at=tx.now)
    log.error("chain.failed", chain=chain.id, job=chain.name)
