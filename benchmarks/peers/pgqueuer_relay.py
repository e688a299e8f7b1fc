"""A small relay on pgqueuer, for the bad days: HTTP intake, a global cap, a timeout and retries.

A failed job goes back to the database with its delay, so it holds no slot while it waits. It is retried
without limit. Each attempt is committed to a table, as in caserelay.
"""

import json
import random
from datetime import timedelta
from functools import partial

import aiohttp
import asyncpg
import uvloop
from aiohttp import web
from pgqueuer import AsyncpgDriver, Job, Queries, QueueManager, RetryRequested
from pgqueuer.core import buffers

from benchmarks.peers.job import AGENT_ID, API_URL, DATABASE_URL, OPTIONS, SLOTS, form, headers

ATTEMPTS = (
    "CREATE TABLE attempts (case_id text, ended_at timestamptz DEFAULT now(), outcome text, reply text)"
)
INSERT = "INSERT INTO attempts (case_id, outcome, reply) VALUES ($1, $2, $3)"


async def post(http: aiohttp.ClientSession, case_id: str) -> tuple[str, str]:
    """Return the outcome, and the reply or the error."""
    try:
        async with http.post(API_URL, data=form(case_id, AGENT_ID), headers=headers(case_id)) as reply:
            return "success" if reply.ok else "error", await reply.text()
    except (aiohttp.ClientError, TimeoutError) as error:
        return "error", repr(error)


async def serve_intake(port: int) -> None:
    """It takes a JSON list of Case ids, and answers once they are committed."""
    queries = Queries(AsyncpgDriver(await asyncpg.connect(DATABASE_URL)))

    async def take(request: web.BaseRequest) -> web.Response:
        payloads = [case_id.encode() for case_id in await request.json()]
        await queries.enqueue(["send"] * len(payloads), payloads, [0] * len(payloads))
        return web.Response()

    runner = web.ServerRunner(web.Server(take, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()


async def main(port: int, timeout: float, delays: list[float], jitter: float, scale: float) -> None:
    queries = Queries(AsyncpgDriver(await asyncpg.connect(DATABASE_URL)))
    await queries.install()
    attempts = AsyncpgDriver(await asyncpg.connect(DATABASE_URL))
    await attempts.execute(ATTEMPTS)
    # pgqueuer has two waits of 0.1 s: between polls, and before it frees the slot of a finished job.
    # Neither has a setting. Left unscaled, each would count as a whole second against it.
    manager = QueueManager(queries)
    manager.min_dequeue_poll_interval /= scale
    buffers.JobStatusLogBuffer = partial(buffers.JobStatusLogBuffer, timeout=timedelta(seconds=0.1 / scale))

    # By default aiohttp rounds a timeout of over 5 s up to a whole second.
    limit = aiohttp.ClientTimeout(total=timeout, ceil_threshold=timeout + 1)
    async with aiohttp.ClientSession(timeout=limit) as http:

        @manager.entrypoint("send", concurrency_limit=SLOTS)
        async def send(job: Job) -> None:
            case_id = job.payload.decode()
            outcome, reply = await post(http, case_id)
            await attempts.execute(INSERT, case_id, outcome, reply)
            if outcome != "success":
                delay = delays[min(job.attempts, len(delays) - 1)] * random.uniform(1 - jitter, 1 + jitter)
                raise RetryRequested(timedelta(seconds=delay))

        await serve_intake(port)
        print("listening", flush=True)
        await manager.run(batch_size=10, dequeue_timeout=timedelta(seconds=30 / scale))


uvloop.run(main(**json.loads(OPTIONS[0])))
