"""One step of a link: the most that one job does, and so the most that a crash repeats."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from math import isfinite
from typing import Any

from app.jobs.calls import call, in_chunks
from app.jobs.chain import Chain, Link, storable_variables
from app.jobs.context import Context, Environment
from app.jobs.job import Batch, Job, Ouroboros, Queueable, Schedulable
from app.logs import log

# Stores what a Batch's `start` yields, given as one JSON text a chunk.
StoreChunks = Callable[[Iterable[str]], None]


@dataclass(frozen=True)
class Progress:
    """How far a link has come."""

    cursor: Any = None
    chunks: int = 0
    records: int = 0
    total: int | None = None
    done: bool = False
    not_before: datetime | None = None


@dataclass(frozen=True)
class Step:
    """All that is needed to run a link's next step."""

    chain_id: int | None
    name: str
    arguments: str
    shared: dict[str, Any]
    progress: Progress
    batch_chunk: str | None  # a Batch's next chunk, as JSON
    started_at: datetime
    now: datetime


@dataclass(frozen=True)
class StepDone:
    progress: Progress
    shared: dict[str, Any]
    started: list[Chain] = field(default_factory=list)  # chains of their own
    appended: list[Link] = field(default_factory=list)  # links that follow a schedule's first


@dataclass(frozen=True)
class Failed:
    error: str
    retry_delays: tuple[float, ...] = ()
    traceback: str | None = None


def run_step(job: Job, step: Step, environment: Environment, store_chunks: StoreChunks) -> StepDone:
    ctx = Context(
        environment, step.started_at, step.shared, step.chain_id, log.bind(chain=step.chain_id, job=step.name)
    )
    at = replace(step.progress, not_before=None)
    match job:
        case Schedulable() if at.cursor is None:
            zone = environment.settings.timezone if environment.settings else UTC
            progress = _wait(job, step.now.astimezone(zone))
        case Schedulable() if step.now < (due := datetime.fromisoformat(at.cursor)):
            # A clock that is set back makes scheduled jobs due.
            progress = replace(at, not_before=due.astimezone(UTC))
        case Queueable() | Schedulable():
            call(job.execute, ctx)
            progress = replace(at, done=True)
        case Batch() if at.total is None:
            progress = _start_batch(job, ctx, store_chunks)
        case Batch():
            progress = _batch(job, ctx, at, step.batch_chunk)
        case Ouroboros():
            progress = _ouroboros(job, ctx, at, step.now)
        case _:
            raise TypeError(f"{job.job_name} is not a Queueable, Schedulable, Batch or Ouroboros")
    return StepDone(progress, storable_variables(ctx.shared), ctx.tx.end())


def _wait(job: Schedulable, now: datetime) -> Progress:
    due = call(job.next_run, now)
    if not isinstance(due, datetime) or due.tzinfo is None:
        raise TypeError("next_run must return a datetime with a time zone")
    return Progress(cursor=due.isoformat(), not_before=due.astimezone(UTC))


def _start_batch(job: Batch, ctx: Context, store_chunks: StoreChunks) -> Progress:
    total = 0

    def as_json(chunk: list[Any]) -> str:
        nonlocal total
        total += len(chunk)
        try:
            return json.dumps(chunk)
        except (TypeError, ValueError) as error:
            raise TypeError(f"start must yield JSON values: {error}") from None

    store_chunks(map(as_json, in_chunks(call(job.start, ctx), job.batch_size)))
    return Progress(total=total)


def _batch(job: Batch, ctx: Context, at: Progress, chunk: str | None) -> Progress:
    if at.records >= (at.total or 0):
        call(job.finish, ctx)
        return replace(at, done=True)
    assert chunk is not None, "a chunk stays stored until it is done"
    scope = json.loads(chunk)
    # Counted first, since `execute` may change the list.
    after = replace(at, chunks=at.chunks + 1, records=at.records + len(scope))
    call(job.execute, ctx, scope)
    return after


def _ouroboros(job: Ouroboros, ctx: Context, at: Progress, now: datetime) -> Progress:
    if at.chunks and not call(job.safe_to_reenqueue, ctx):
        return replace(at, not_before=now + timedelta(seconds=job.put_off))
    after = _as_key(at.cursor)
    chunk = next(in_chunks(call(job.fetch, ctx, after, job.chunk_size), job.chunk_size), None)
    if not chunk:
        return replace(at, done=True)
    keys = [_as_key(call(job.key, record)) for record in chunk]
    first, last = keys[0], keys[-1]
    # Checked before the chunk runs, so that no record is processed twice.
    if None in keys or keys != sorted(keys) or (after is not None and first <= after):
        raise ValueError(
            f"the key did not advance: after {after!r}, fetch returned keys {first!r} to {last!r}. "
            "It must return only records whose key is above `after`, in rising order of key"
        )
    moved = replace(at, cursor=last, chunks=at.chunks + 1, records=at.records + len(chunk))
    call(job.execute, ctx, chunk)
    return moved


def _as_key(key: Any) -> Any:
    """JSON turns a tuple into a list, and the two do not compare."""
    if isinstance(key, list | tuple):
        return tuple(map(_as_key, key))
    if key is not None and not isinstance(key, str | int) and not (isinstance(key, float) and isfinite(key)):
        raise TypeError(f"a key must be text, a finite number or a tuple of them, not {key!r}")
    return key
