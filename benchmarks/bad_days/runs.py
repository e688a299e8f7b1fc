"""Takes one system through one day. Runs share the machine, each on a thread with its own event loop."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from queue import SimpleQueue
from statistics import mean, quantiles

import aiohttp
import psutil
import uvloop
from sqlalchemy import NullPool, create_engine, text

from app.core.times import utcnow
from app.db.engines import parse_url
from app.simulator import Workforce
from benchmarks.bad_days.figures import Figures, work_out
from benchmarks.bad_days.systems import Started, System
from benchmarks.output import progress
from benchmarks.rig import InvalidRun
from tests.support.bad_days import Day, serving_day
from tests.support.waiting import free_port

# A run is refused if the cores were busier than this, or if one timer in 100 was later than this (unscaled).
MOST_BUSY, MOST_LATE_SECONDS = 0.85, 0.5
# Another run starts only while the cores are less busy than this. One run takes about a third of a core.
ROOM_BELOW = 0.62
# Real seconds between two samples of the load, and between two looks at whether the run is over.
SAMPLE_EVERY, LOOK_EVERY = 0.05, 1
# Salesforce puts at most this many Cases in an outbound message.
CASES_IN_A_MESSAGE = 100


class Turns:
    """Decides when another run may start. A run gives its turn back after its last closure arrives."""

    def __init__(self, side_by_side: int) -> None:
        self.stopped = threading.Event()
        self.starting = threading.Lock()  # Held from `take` until the run's system is ready.
        self._most, self._taken = side_by_side, SimpleQueue[None]()

    def take(self) -> None:
        self.starting.acquire()
        while taken := self._taken.qsize():
            if psutil.cpu_percent(interval=2) / 100 < ROOM_BELOW and taken < self._most:
                break
        self._taken.put(None)

    def give_back(self) -> None:
        self._taken.get()


@dataclass(frozen=True)
class Load:
    busy: float  # The share of all cores that was in use while closures arrived.
    late_seconds: float  # How late the API's timers were: the 99th percentile, unscaled.

    @property
    def is_too_high(self) -> bool:
        return self.busy > MOST_BUSY or self.late_seconds > MOST_LATE_SECONDS


@dataclass(frozen=True)
class Run:
    name: str
    day: Day
    system: System
    database_url: str
    patience: float
    scale: int

    @property
    def cut_off(self) -> float:
        return self.day.length + self.patience

    def measure(self, turns: Turns) -> "Result":
        """The caller has taken a turn, which this gives back."""
        with ExitStack() as stack:
            turn = stack.enter_context(ExitStack())
            turn.callback(turns.give_back)
            try:
                port = free_port()
                api_url = f"http://127.0.0.1:{port}/closed-cases"
                started = stack.enter_context(self.system.start(self.database_url, api_url, self.scale))
            finally:
                turns.starting.release()
            result = uvloop.run(self._live(started, port, turn.close, turns.stopped))
        progress(
            f"bad days, {self.name}, {self.system.label}: 90th percentile {result.figures.p90}, "
            f"{result.figures.undelivered:,} not delivered, cores {result.load.busy:.0%} busy"
        )
        return result

    async def _live(
        self, started: Started, port: int, give_turn_back: Callable[[], None], stopped: threading.Event
    ) -> "Result":
        api, arrivals, lateness, busy = Workforce(0, utcnow), self.day.arrivals(), [], []

        async def watch_until(is_over: Callable[[], bool]) -> None:
            while not is_over():
                if stopped.is_set():
                    raise InvalidRun("the benchmark was stopped")
                if started.process.poll() is not None:
                    raise InvalidRun(f"{self.system.label} ended with status {started.process.returncode}")
                for _ in range(round(LOOK_EVERY / SAMPLE_EVERY)):
                    due = time.monotonic() + SAMPLE_EVERY
                    await asyncio.sleep(SAMPLE_EVERY)
                    lateness.append((time.monotonic() - due) * self.scale)
                busy.append(psutil.cpu_percent() / 100)

        def has_ended() -> bool:
            if (time.monotonic() - began) * self.scale >= self.cut_off:
                return True
            # The API's own record is cheaper to read, so the database is asked only near the end.
            answered = {each.case_id for each in api.accepted if each.status == 200}
            return len(answered) == len(arrivals) == sum(outcome == "success" for _, outcome in attempts())

        def attempts() -> list[tuple[str, str]]:
            with create_engine(parse_url(self.database_url), poolclass=NullPool).connect() as connection:
                return [tuple(row) for row in connection.execute(text(started.attempts))]

        psutil.cpu_percent()  # Each call gives the use since this thread's last call.
        async with serving_day(self.day, api, self.scale, port):
            began, began_at = time.monotonic(), utcnow()
            closing = asyncio.create_task(self._close_cases(started, arrivals, began))
            await watch_until(closing.done)
            closing.result()
            give_turn_back()
            busy_while_closing = mean(busy)
            await watch_until(has_ended)
            ended, recorded = (time.monotonic() - began) * self.scale, attempts()
        figures = work_out(
            self.day, api, recorded, lambda at: (at - began_at).total_seconds() * self.scale, ended
        )
        return Result(
            self, figures, Load(busy_while_closing, quantiles(lateness, n=100, method="inclusive")[-1])
        )

    async def _close_cases(self, started: Started, arrivals: list[float], began: float) -> None:
        """A slow reply from intake does not delay the next closure."""

        async def send(numbers: list[int]) -> None:
            async with http.post(started.intake_url, data=started.message(numbers)) as reply:
                await reply.read()

        # Idle connections are closed before the server closes them, so that no message is lost to that race.
        connector = aiohttp.TCPConnector(keepalive_timeout=1)
        try:
            async with (
                aiohttp.ClientSession(connector=connector, raise_for_status=True) as http,
                asyncio.TaskGroup() as tasks,
            ):
                messages = groupby(range(len(arrivals)), lambda n: (arrivals[n], n // CASES_IN_A_MESSAGE))
                for (moment, _), numbers in messages:
                    await asyncio.sleep(began + moment / self.scale - time.monotonic())
                    tasks.create_task(send(list(numbers)))
        except* aiohttp.ClientError as errors:
            raise InvalidRun(f"the intake of {self.system.label} failed: {errors.exceptions[0]}") from None


@dataclass(frozen=True)
class Result:
    run: Run
    figures: Figures
    load: Load
