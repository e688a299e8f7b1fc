"""The processes under test, kept running as a supervisor would keep them."""

import json
import math
import os
import resource
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sqlalchemy import select

from app.db import DatabaseUnavailable
from app.db.schema import workers
from tests.support.relay import Client, Processes
from tests.support.waiting import free_port, until

# Each worker names itself to the API, so that a request can be traced to its process.
SENDER = "X-Sender"
# Seconds that any one step may take, though other faults be in its way.
PATIENCE = 120


@dataclass
class Member:
    """A place in the fleet, which one process after another fills. Only a web member has a client."""

    name: str
    client: Client | None = None
    process: subprocess.Popen | None = None
    settings: dict = field(default_factory=dict)


class Fleet(Processes):
    def __init__(self, folder, values, db, web_count, worker_count, offset=None):
        """`offset` moves the clock of every process."""
        super().__init__(folder, values)
        self.webs = [Member(f"web{n}", Client(free_port())) for n in range(1, web_count + 1)]
        self.workers = [Member(f"worker{n}") for n in range(1, worker_count + 1)]
        self.members = self.webs + self.workers
        self.bad_exits, self.failed_starts = [], []
        self._db, self._launching, self._disk_full = db, threading.Lock(), False
        self._offset = offset
        for web in self.webs:
            self.callback(web.client.close)
        # Logs go through a pipe, so that they outlive the disk being full.
        with (folder / "service.log").open("a") as log:
            self._scribe = self.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=log))

    def bring_up(self, member):
        """A process that exits as it starts is started again."""

        def comes_up():
            process = self._launch(member)
            until(lambda: process.poll() is not None or self._is_up(member), PATIENCE, every=0.1)
            if process.returncode is not None:
                self.failed_starts.append(member.name)
            return process.returncode is None

        until(comes_up, PATIENCE, every=1)

    def end(self, member, number):
        process = member.process
        if process.poll() is not None:
            self.bad_exits.append(f"{member.name} exited by itself, with status {process.returncode}")
            return
        process.send_signal(number)
        if process.wait(PATIENCE) and number == signal.SIGTERM:
            self.bad_exits.append(f"{member.name} answered SIGTERM with status {process.returncode}")

    def freeze(self, member):
        member.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, member.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def thaw(self, member):
        member.process.send_signal(signal.SIGCONT)

    def set_disk_full(self, full):
        """Every write to a file fails, in these processes alone."""
        with self._launching:
            self._disk_full = full
            for member in self.members:
                self._limit_files(member.process)

    def ask(self, *arguments):
        """Run a command on the first web process's host, with its disk and its link to the database."""
        command = self._command(arguments, self.webs[0].settings)
        with subprocess.Popen(
            **command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as process:
            self._limit_files(process)
            output, error = process.communicate(timeout=PATIENCE)
        return process.returncode, output, error

    def last_beat(self, process):
        """The time of a worker's last heartbeat, or None."""
        try:
            with self._db.read() as tx:
                return tx.scalar(select(workers.c.beat_at).where(workers.c.id.like(f"%:{process.pid}:%")))
        except DatabaseUnavailable:
            return None

    def _command(self, arguments, overrides):
        command = super()._command(arguments, overrides)
        if self._offset:
            command["args"][2:3] = ["tests.chaos.clock", str(self._offset.file)]
        return command

    def _is_up(self, member):
        return member.client.is_ready() if member.client else self.last_beat(member.process)

    def _launch(self, member):
        web = member.client
        arguments = ["serve", "--no-worker", "--port", web.base_url.port] if web else ["worker"]
        own = {"workforce_headers": json.dumps({SENDER: member.name})}
        command = self._command(arguments, own | member.settings)
        command["env"]["PGAPPNAME"] = member.name
        with self._launching:
            process = subprocess.Popen(**command, stdout=self._scribe.stdin, stderr=self._scribe.stdin)
            self.callback(process.wait)
            self.callback(process.kill)
            self._limit_files(process)
            member.process = process
        return process

    def _limit_files(self, process):
        soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
        with suppress(ProcessLookupError):
            if process.poll() is None:
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0 if self._disk_full else soft, hard))


class Census:
    """Counts the API's open requests at every arrival, with and without those of frozen workers.

    A frozen process cannot close its connections, so the API still sees them when its slots have passed on.
    """

    def __init__(self, workforce):
        self.peak_awake = self.peak_frozen = 0
        self._workforce, self._thawed_at = workforce, {}
        workforce.on_taken_up = self._count

    def is_sending(self, member):
        return any(request.headers[SENDER] == member.name for request in self._workforce.open_requests)

    @contextmanager
    def frozen(self, member):
        self._thawed_at[member.name] = math.inf
        yield
        # Requests that were just leaving go out on the thaw, before the worker can stop them.
        self._thawed_at[member.name] = time.monotonic() + 1

    def _count(self):
        requests = self._workforce.open_requests
        frozen = sum(r.arrived_monotonic < self._thawed_at.get(r.headers[SENDER], 0) for r in requests)
        self.peak_awake = max(self.peak_awake, len(requests) - frozen)
        self.peak_frozen = max(self.peak_frozen, frozen)
