"""Plugins that do their worst."""

import asyncio
import os
import re
import threading
import time
from pathlib import Path

from app.jobs import Queueable
from app.trigger import on_case_closed
from tests.support.plugin import trace
from tests.support.waiting import until

KEPT = []


class Harm(Queueable):
    how: str
    retry_delays = ()

    def execute(self, ctx):
        trace(os.getpid(), "pids")
        if self.how == "exit":
            os._exit(3)
        while self.how == "memory":
            KEPT.append(b"x" * 2**20)
            time.sleep(0.001)
        while self.how == "threads":
            threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
            time.sleep(0.001)
        if self.how == "a few threads":
            for _ in range(40):
                threading.Thread(target=time.sleep, args=(600,), daemon=True).start()


class Overrun(Queueable):
    how: str
    timeout = 0.5
    retry_delays = ()

    def execute(self, ctx):
        trace(os.getpid(), "pids")
        if self.how == "block":
            threading.Event().wait()
        while self.how == "spin":
            pass
        if self.how == "hold the global lock":
            re.match(r"(a+)+b", "a" * 100)
        return asyncio.Event().wait()


class Innocent(Queueable):
    retry_delays = ()

    def execute(self, ctx):
        trace(os.getpid(), "innocent")
        until(Path("release").exists, timeout=60)


@on_case_closed
def exits(closures, tx):
    os._exit(7)


@on_case_closed
def follows(closures, tx):
    for closure in closures:
        trace(closure.case_id, "heard")
