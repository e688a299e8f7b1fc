"""The bad days of the workforce API, for the benchmark and for tests in simulated time.

All times here are unscaled seconds. A `scale` of 10 makes a day pass ten times as fast.

    async with serving_day(DAYS["hang"], api):  # The day begins, and `api.url` is set.
        ...  # Close a Case at each of `day.arrivals()`.

`day.apply(api)` sets only how the API behaves all day, without the day's fault.
"""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from random import Random
from typing import Literal

from app.simulator.server import serving
from tests.support.waiting import free_port

MINUTE = 60
CLOSURES_A_MINUTE = 200


@dataclass(frozen=True)
class Fault:
    """An API that hangs stores what it reads. One that is down drops its connections and refuses new ones."""

    kind: Literal["hang", "down"]
    start: float
    length: float

    @property
    def end(self):
        return self.start + self.length


@dataclass(frozen=True)
class Day:
    title: str
    length: float = 15 * MINUTE  # Closures arrive for this long.
    backlog: int = 0  # Closures that arrive together as the day begins.
    fault: Fault | None = None
    reply_seconds: tuple[float, float] = (2, 2)  # The least and the most.
    hang_rate: float = 0
    busy_rate: float = 0
    capacity: int | None = None
    turn_seconds: float = 0

    def apply(self, api, scale=1):
        least, most = self.reply_seconds
        api.latency, api.latency_spread = least / scale, (most - least) / scale
        api.hang_rate, api.busy_rate = self.hang_rate, self.busy_rate
        api.capacity, api.turn_seconds = self.capacity, self.turn_seconds / scale

    def arrivals(self, seed=0):
        """When each Case is closed, in order. The moments are random, so no poll keeps step with them."""
        chance, count = Random(seed), round(self.length / MINUTE * CLOSURES_A_MINUTE)
        return [0.0] * self.backlog + sorted(chance.uniform(0, self.length) for _ in range(count))


DAYS = {
    "timeouts-12": Day("12% time out after being stored", hang_rate=0.12),
    "timeouts-30": Day("30% time out after being stored", hang_rate=0.3),
    "busy-30": Day("30% get 503", busy_rate=0.3),
    "restart": Day(
        "Replies take 5 to 20 s, with a 30 s restart",
        reply_seconds=(5, 20),
        fault=Fault("down", 5 * MINUTE, 30),
    ),
    "hang": Day("Hangs for ten minutes", 20 * MINUTE, fault=Fault("hang", 2 * MINUTE, 10 * MINUTE)),
    "outage": Day("Down for 45 minutes", 55 * MINUTE, fault=Fault("down", 2 * MINUTE, 45 * MINUTE)),
    # This API can take 240 a minute, so the backlog keeps work waiting for as long as closures arrive.
    "eight-at-once": Day("Takes only 8 at once", backlog=2000, capacity=8),
    "one-a-second": Day("Handles one a second and queues the rest", turn_seconds=1),
}


@asynccontextmanager
async def serving_day(day, api, scale=1, port=None):
    """Serve `api` on a port of its own, which can be closed, and cause the day's fault when it is due."""
    port = port or free_port()

    async def cause(fault):
        await asyncio.sleep(fault.start / scale)
        if fault.kind == "hang":
            api.hang_rate = 1
            await asyncio.sleep(fault.length / scale)
            api.hang_rate = day.hang_rate
        else:
            await listener.aclose()
            await asyncio.sleep(fault.length / scale)
            await listener.enter_async_context(serving(api.handle, port))

    day.apply(api, scale)
    async with AsyncExitStack() as listener:
        api.url = f"{await listener.enter_async_context(serving(api.handle, port))}/closed-cases"
        causing = asyncio.create_task(cause(day.fault) if day.fault else asyncio.sleep(0))
        try:
            yield
        finally:
            if not causing.cancel():
                causing.result()
