"""One chaos run on one database: closures and faults side by side, then calm until all is delivered.

The seed fixes the Cases, their closers and the plan of faults. How they interleave is up to the machine.
"""

import json
import signal
import threading
import time
import traceback
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import httpx

from tests.chaos import faults
from tests.chaos.checks import check_all
from tests.chaos.deployment import Deployment
from tests.chaos.fleet import PATIENCE, Census
from tests.chaos.traffic import close_cases

CLOSURES_A_SECOND = 280


class Pace(NamedTuple):
    workers: int
    seconds_a_fault: float
    outage: tuple[float, float]
    settings: dict


# No operator helps, so the longer retry delays are left out, or the drain would wait half an hour for them.
FULL = Pace(3, 3.5, (2, 8), {"retry_delays": "5,30"})
QUICK = Pace(
    2,
    1.2,
    (0.5, 1.5),
    {
        "lease_seconds": 6,
        "workforce_timeout": 4,
        "salesforce_timeout": 2,
        "retry_delays": "0.5",
        "writeback_interval": 1,
    },
)


class Run(Deployment):
    def __init__(self, folder, dialect, closures, fault_count, seed, pace, kinds):
        super().__init__(folder, dialect, seed)
        self.closures, self.pace = closures, pace
        self.seconds = max(closures / CLOSURES_A_SECOND, fault_count * pace.seconds_a_fault)
        self.plan = faults.plan(fault_count, self.seconds, kinds, seed)
        self.struck, self.mishaps, self.replies_while_away = [], [], []
        self.notes, self.shown = defaultdict(list), defaultdict(list)
        self.recoveries = 0
        self._locks, self._stopping = defaultdict(threading.Lock), threading.Event()

    def execute(self):
        """Return the checks."""
        with ExitStack() as stack:
            self._set_up(stack)
            began = time.monotonic()
            with faults.misanswering_some(self):
                self._storm()
            calm = time.monotonic()
            self._drain()
            self.storm_seconds, self.drain_seconds = calm - began, time.monotonic() - calm
            self._look()
            self._report()
            list(self.pool.map(lambda member: self.fleet.end(member, signal.SIGTERM), self.fleet.members))
            return check_all(self)

    @contextmanager
    def alone_with(self, *names):
        with ExitStack() as stack:
            for name in sorted(names):
                stack.enter_context(self._locks[name])
            yield

    def note(self, what, happened):
        """Keep count of how many faults landed where they hurt."""
        self.notes[what].append(happened)

    def _set_up(self, stack):
        self.set_up(stack, 2, self.pace.workers, **self.pace.settings)
        self.census, outbox = Census(self.sim.workforce), self.sim.outbox
        outbox.repeat, outbox.delay, outbox.max_delay = 0.1, 0.1, 3
        self.pool = stack.enter_context(ThreadPoolExecutor(len(self.plan) + 8))
        stack.callback(self._stopping.set)

    def _storm(self):
        end = time.monotonic() + self.seconds
        strikes = [self.pool.submit(self._strike, fault) for fault in self.plan]

        def seconds_left():
            """When faults fall behind their plan, the traffic thins out, so that the last still meet some."""
            to_come = sum(not strike.done() for strike in strikes)
            return max(end - time.monotonic(), to_come * self.pace.seconds_a_fault)

        traffic = self.pool.submit(
            close_cases, self.sim, self.closures, seconds_left, self.seed, self._stopping
        )
        while wait(strikes, timeout=self.pace.seconds_a_fault).not_done:
            # Keys are erased once written back, so a leak would show only while some are waiting.
            with suppress(httpx.HTTPError):
                self._look()
        self._export()
        if wait([traffic], timeout=self.seconds + PATIENCE).not_done:
            self.mishaps.append("some closures were never acknowledged")
            self._stopping.set()
        traffic.result()

    def _strike(self, fault):
        if self._stopping.wait(fault.at):
            return
        try:
            fault.strike(self, fault.dice)
            self.struck.append(fault.kind)
        except Exception as error:
            step = traceback.extract_tb(error.__traceback__)
            where = [frame.name for frame in step if "chaos" in frame.filename][-1]
            self.mishaps.append(f"{fault.kind}, due at {fault.at:.0f} s: in {where}: {error!r}")

    def _drain(self):
        """Ends early if nothing moves. The checks then say what is missing."""
        client, last, moved_at = self.fleet.webs[0].client, None, time.monotonic()
        # After two unknown outcomes a callout waits for another's success, so a few more Cases may close.
        spare = 40
        while time.monotonic() - moved_at < PATIENCE:
            stats = client.api("stats")
            states = stats["callouts"]
            left = (
                self.sim.outbox.pending,
                len(self.sim.org.closures) - states["delivered"] - states["failed"],
                stats["keys_pending"],
            )
            if not any(left):
                return
            if left != last:
                last, moved_at = left, time.monotonic()
            if states["retrying"] and spare and time.monotonic() - moved_at > 2:
                spare -= 1
                self.sim.org.create_cases(1, status="Closed")
            time.sleep(0.5)
        self.mishaps.append("the drain stalled with {} messages, {} closures and {} keys left".format(*last))

    def _look(self):
        """Keep what an operator is shown."""
        client = self.fleet.webs[-1].client
        waiting = client.callouts(writeback="pending", limit=20)
        paths = ["stats", "callouts", "events", "audit", "chains"]
        paths += [f"callouts/{callout['id']}" for callout in waiting[:3]]
        self.shown["API replies"] += [str(waiting), *(client.get(f"/api/v1/{path}").text for path in paths)]
        self.shown["metrics"].append(client.get("/metrics").raise_for_status().text)

    def _report(self):
        self.reported = []
        for day in sorted({closure.closed_at.date() for closure in self.sim.org.closures}):
            report = self.fleet.run("report", "--day", day, "--json")
            assert report.stdout, report.stderr
            self.shown["report"].append(report.stdout)
            self.reported += json.loads(report.stdout)["closures"]

    def _export(self):
        export = self.fleet.run("callouts", "export")
        export.check_returncode()
        self.shown["export"].append(export.stdout)
