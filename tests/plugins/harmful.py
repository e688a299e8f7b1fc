"""Plugins that do their worst."""

import asyncio
import multiprocessing
import os
import re
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil

from app.jobs import Batch, Ouroboros, Queueable
from app.trigger import on_case_closed
from tests.support.plugin import trace
from tests.support.waiting import until

KEPT = []


def hang_up():
    """Only writing is ended. A process that could no longer read would exit by itself, with code 1."""
    for connection in psutil.Process().net_connections("unix"):
        with socket.socket(fileno=os.dup(connection.fd)) as copy:
            copy.shutdown(socket.SHUT_WR)


class Harm(Queueable):
    how: str
    retry_delays = ()

    def execute(self, ctx):
        trace(os.getpid(), "pids")
        if self.how == "exit":
            os._exit(3)
        if self.how == "exit slowly":
            # An exit closes the connections first, and on a busy host the rest takes a while.
            hang_up()
            time.sleep(0.25)
            os._exit(3)
        if self.how == "hang up":
            hang_up()
            time.sleep(600)
        while self.how == "memory":
            KEPT.append(b"x" * 2**20)
            time.sleep(0.001)
        while self.how == "threads":
            threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
            time.sleep(0.001)
        if self.how == "a few threads":
            for _ in range(40):
                threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
        if self.how == "files":
            KEPT.extend(os.open(os.devnull, os.O_RDONLY) for _ in range(150))
        if self.how == "a large variable":
            ctx.shared["large"] = "x" * 17 * 2**20
        if self.how == "fork and exit":
            _fork_a_daemon()
            os._exit(3)
        if self.how == "hold the global lock":
            trace(subprocess.Popen(["sleep", "600"]).pid, "pids")
            re.match(r"(a+)+b", "a" * 100)


def _fork_a_daemon():
    if os.fork() == 0:
        try:
            os.setsid()
            until(Path("release").exists, timeout=90)
        finally:
            os._exit(0)


class LikeAScript(Queueable):
    def execute(self, ctx):
        ctx.shared["stdin"] = sys.stdin.read()
        for method in ("fork", "spawn"):
            # Leaving the block ends the pool's processes with SIGTERM, and waits for them.
            with multiprocessing.get_context(method).Pool(1) as pool:
                ctx.shared[method] = pool.apply(abs, (-1,))
                pool.apply_async(_sleep, (method,))
                until(Path(method).exists)


def _sleep(name):
    Path(name).touch()
    time.sleep(600)


class Endless(Batch):
    batch_size = 1

    def start(self, ctx):
        while True:
            trace("yielded")
            yield "x" * 2**20

    def execute(self, ctx, scope):
        pass


class OddValues(Ouroboros):
    chunk_size = 1

    def fetch(self, ctx, after, limit):
        return [key for key in [(10**30, "\x00\n"), (10**30, "\ud800")] if after is None or key > after]

    def key(self, record):
        return record

    def execute(self, ctx, chunk):
        trace(ascii([*chunk, ctx.shared]))
        ctx.shared["odd"] = [1.0, *chunk[0], "\udfff"]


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
