"""Runs chains on the queue, one step a job.

A step's progress, the shared variables, the chains that it started and the next job commit together. A
step that failed, or whose lease had ended, leaves none of them behind.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from datetime import UTC, timedelta, tzinfo
from typing import NamedTuple

from sqlalchemy import delete, select

from app.chains import chains, schedules
from app.chains.chains import ChainState
from app.core.errors import RelayError
from app.db import Database, Row, Tx
from app.db.schema import batch_chunks
from app.jobs.job import Batch
from app.jobs.steps import Failed, Progress, Step, StepDone
from app.logs import log
from app.queue import store
from app.queue.kind import Finished, JobKind
from app.queue.store import Claim

# A step fails when its worker has been lost this often in a row, since the step may be the cause.
MAX_LOSSES = 10

SaveChunks = Callable[[Mapping[int, str]], Awaitable[None]]
RunStep = Callable[[Step, SaveChunks], Awaitable[StepDone | Failed]]


class Work(NamedTuple):
    claim: Claim
    step: Step


class ChainKind(JobKind[Work, StepDone | Failed]):
    has_foreign_results = True

    def __init__(
        self,
        db: Database,
        lane: int,
        job_names: Collection[str],
        run_step: RunStep,
        schedule_names: Collection[str] = (),
        zone: tzinfo = UTC,
    ) -> None:
        self.lanes, self.names = (lane,), [*job_names, *schedule_names]
        self._db, self._run_step, self._schedule_names = db, run_step, schedule_names
        self._zone = zone

    def sweep(self, tx: Tx) -> None:
        if self._schedule_names:
            schedules.start_due(tx, self._schedule_names, self._zone)

    def prepare(self, tx: Tx, claims: list[Claim]) -> list[Work]:
        return [Work(claim, _next_step(tx, chains.current(tx, claim.ref))) for claim in claims]

    async def run(self, work: Work) -> StepDone | Failed:
        async def save_chunks(chunks: Mapping[int, str]) -> None:
            await asyncio.to_thread(_save_chunks, self._db, work.claim, chunks)

        step = work.step
        result = await self._run_step(step, save_chunks)
        if isinstance(result, Failed):
            log.warning(
                "step.failed",
                chain=step.chain_id,
                job=step.name,
                error=result.error,
                exception=result.traceback,
            )
        return result

    def finish(self, tx: Tx, finished: list[Finished[Work, StepDone | Failed]], held: set[int]) -> None:
        for claim, _, result in finished:
            if claim.token not in held:
                continue
            chain = chains.current(tx, claim.ref)
            if chain.state != ChainState.RUNNING:
                continue
            if isinstance(result, Failed):
                _retry_or_fail(tx, chain, result)
            else:
                _save(tx, chain, result)
                _advance(tx, chain, result.progress)

    def lose(self, tx: Tx, claims: list[Claim]) -> None:
        for chain in (chains.current(tx, claim.ref) for claim in claims):
            if chain.state != ChainState.RUNNING:
                store.drop(tx, chain.name, [chain.id])
                continue
            chains.set_link(tx, chain, losses=chain.losses + 1, error="its worker was lost")
            if chain.losses + 1 >= MAX_LOSSES:
                store.drop(tx, chain.name, [chain.id])
                _fail(tx, chain)


def _next_step(tx: Tx, chain: Row) -> Step:
    shared = chain.shared
    if chain.started_at is None:
        shared = chain.shared | chain.sets
        chains.set_link(tx, chain, started_at=tx.now)
        chains.set_chain(tx, chain.id, shared=shared)
    return Step(
        chain_id=chain.id,
        name=chain.name,
        arguments=chain.arguments,
        shared=shared,
        progress=Progress(chain.cursor, chain.chunks, chain.records, chain.total),
        batch_chunk=_next_chunk(tx, chain) if chain.kind == Batch.kind else None,
        started_at=chain.started_at or tx.now,
        now=tx.now,
    )


def _save(tx: Tx, chain: Row, done: StepDone) -> None:
    progress = done.progress
    chains.set_chain(tx, chain.id, shared=done.shared)
    chains.set_link(
        tx,
        chain,
        cursor=progress.cursor,
        chunks=progress.chunks,
        records=progress.records,
        total=progress.total,
        failures=0,
        failing_since=None,
        losses=0,
        error=None,
        finished_at=tx.now if progress.done else None,
    )
    if chain.kind == Batch.kind and progress.chunks > chain.chunks:
        _discard_chunks(tx, chain.id, chain.chunks, chain.chunks)
    chains.add_links(tx, chain.id, chain.position + 1, done.appended)
    for started in done.started:
        chains.start(tx, started)


def _advance(tx: Tx, chain: Row, progress: Progress) -> None:
    if not progress.done:
        chains.enqueue_link(tx, chain, progress.not_before)
    elif chains.has_link(tx, chain.id, chain.position + 1):
        chains.set_chain(tx, chain.id, position=chain.position + 1)
        chains.enqueue_link(tx, chains.current(tx, chain.id))
    else:
        chains.set_chain(tx, chain.id, state=ChainState.DONE, finished_at=tx.now)
        log.info("chain.done", chain=chain.id)


def _retry_or_fail(tx: Tx, chain: Row, failed: Failed) -> None:
    since = (chain.failing_since if chain.failures else None) or tx.now
    chains.set_link(tx, chain, failures=chain.failures + 1, error=failed.error, failing_since=since)
    if chain.failures < len(failed.retry_delays):
        chains.enqueue_link(tx, chain, tx.now + timedelta(seconds=failed.retry_delays[chain.failures]))
    else:
        _fail(tx, chain)


def _fail(tx: Tx, chain: Row) -> None:
    chains.set_chain(tx, chain.id, state=ChainState.FAILED, finished_at=tx.now)
    log.error("chain.failed", chain=chain.id, job=chain.name)


def _save_chunks(db: Database, claim: Claim, chunks: Mapping[int, str]) -> None:
    """What a Batch's `start` yields is kept in the database, so that memory stays flat."""
    with db.write() as tx:
        # Another worker may be running `start` afresh, and its chunks must not be mixed with these.
        if not store.holds(tx, claim):
            raise RelayError("the lease on this step has ended")
        _discard_chunks(tx, claim.ref, min(chunks), max(chunks))
        rows = [{"chain_id": claim.ref, "number": number, "content": text} for number, text in chunks.items()]
        tx.insert(batch_chunks, rows)


def _next_chunk(tx: Tx, chain: Row) -> str | None:
    chunk = batch_chunks.c.chain_id == chain.id, batch_chunks.c.number == chain.chunks
    content: str | None = tx.scalar(select(batch_chunks.c.content).where(*chunk))
    return content


def _discard_chunks(tx: Tx, chain_id: int, first: int, last: int) -> None:
    chunks = batch_chunks.c.chain_id == chain_id, batch_chunks.c.number.between(first, last)
    tx.execute(delete(batch_chunks).where(*chunks))
