"""The real service, on a thread or as processes, and the client that tests reach it with."""

import asyncio
import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import httpx
from sqlalchemy import func, select

from app.db.schema import callouts
from app.queue import periodic, poll
from app.service import Service
from app.settings import PREFIX, Settings
from app.web import server
from tests.support.waiting import free_port, until

INGEST_TOKEN, OPERATOR_TOKEN = "ingest-token-for-tests", "operator-token-for-tests"
STORAGE_KEY = "storage-key-for-tests"
ROOT = Path(__file__).parents[2]


def environment(sim, database_url, org=False, **overrides):
    """Settings by lower-case name. Without `org`, no org is connected."""
    values = {name.lower(): value for name, value in sim.settings().items()}
    if not org:
        del values["salesforce_url"]
    tokens = {"ingest_token": INGEST_TOKEN, "operator_token": OPERATOR_TOKEN, "storage_key": STORAGE_KEY}
    return values | tokens | {"database_url": database_url} | overrides


def as_settings(values):
    return Settings.load(_env_file=None, **values)


class Client(httpx.Client):
    """Carries the operator token."""

    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.outbound_url = f"{self.url}/salesforce/outbound?token={INGEST_TOKEN}"
        headers = {"Authorization": f"Bearer {OPERATOR_TOKEN}"}
        super().__init__(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False)

    def ingest(self, path, **body):
        return self.post(f"/salesforce/{path}", headers={"Authorization": f"Bearer {INGEST_TOKEN}"}, **body)

    def push(self, *events):
        """Post JSON events, and return the counts that are not zero."""
        counts = self.ingest("events", json=list(events)).raise_for_status().json()
        return {name: count for name, count in counts.items() if count and name != "received"}

    def api(self, path, **params):
        return self.get(f"/api/v1/{path}", params=params).raise_for_status().json()

    def act(self, path, **body):
        return self.post(f"/api/v1/{path}", json=body or None)

    def callouts(self, **params):
        return self.api("callouts", **{"limit": 500, **params})["items"]

    def count(self, state):
        return self.api("stats")["callouts"][state]

    def wait_for(self, state, count=1, **patience):
        until(lambda: self.count(state) == count, **patience)

    def is_ready(self):
        try:
            return self.get("/readyz").is_success
        except httpx.TransportError:
            return False


class Relay(Client):
    """`caserelay serve` on a thread of the test's own process, so that its clock can be injected."""

    def __init__(self, values, clock=None, work=True):
        self.values, self.service = values, Service(as_settings(values), clock)
        self._clock = clock
        self.service.migrate()
        self._listener = server.listen("127.0.0.1", 0)
        super().__init__(self._listener.getsockname()[1])
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._serve, args=(work,), daemon=True)
        self._thread.start()
        until(self.is_ready)

    def _serve(self, work):
        with self.service, self._listener, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(server.run(self.service, self._stop, listener=self._listener, work=work))

    def count(self, state):
        """Straight from the table, since `stats` checks all of health."""
        with self.service.db.read() as tx:
            return tx.scalar(select(func.count()).where(callouts.c.state == state))

    def periodic(self, name):
        with self.service.db.read() as tx:
            return next(job for job in periodic.statuses(tx) if job.name == name)

    def wait_for_sweep(self):
        """Return when the worker has swept and claimed twice, and so has started whatever was due."""
        swept, sweep = [], poll.sweep

        def counted(*arguments):
            swept.append(True)
            return sweep(*arguments)

        with patch.object(poll, "sweep", counted):
            until(lambda: len(swept) > 2, every=0.005)

    def let_pass(self, **length):
        """Move the clock while no slow periodic job runs: one that ended after the jump would wait anew."""
        quick = (
            ("writeback", "lookup", "mirror", "fields")
            if self.service.settings.writeback_interval < 1
            else ()
        )

        def jump():
            with self.service.db.write() as tx:
                states = {job.state for job in periodic.statuses(tx) if job.name not in quick}
                if idle := states <= {"scheduled", "retrying"}:
                    self._clock.advance(**length)
                return idle

        until(jump)

    def stop(self):
        self.close()
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stop.set)
            until(lambda: not self._thread.is_alive(), timeout=60, every=0.005)


class Processes(ExitStack):
    """Runs the `caserelay` command in `folder`. What is still running at the end is killed."""

    def __init__(self, folder, values):
        super().__init__()
        self.folder, self.values = folder, values

    def start(self, *arguments, log=None, **overrides):
        with (self.folder / "service.log").open("a") as file:
            log = log or file
            process = subprocess.Popen(**self._command(arguments, overrides), stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def serve(self, *arguments, port=None, **overrides):
        """Return a client, whose `process` is the server."""
        port = port or free_port()
        client = Client(port)
        self.callback(client.close)
        client.process = self.start("serve", "--port", port, *arguments, **overrides)
        until(lambda: client.process.poll() is not None or client.is_ready())
        assert client.process.poll() is None, self.log
        return client

    def run(self, *arguments, stdin="", timeout=120, **overrides):
        command = self._command(arguments, overrides)
        return subprocess.run(**command, input=stdin, capture_output=True, text=True, timeout=timeout)

    @property
    def log(self):
        return (self.folder / "service.log").read_text()

    def _command(self, arguments, overrides):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
        own = {f"{PREFIX}{name.upper()}": str(value) for name, value in (self.values | overrides).items()}
        return {
            "args": [sys.executable, "-m", "app", *map(str, arguments)],
            "env": inherited | own | {"PYTHONPATH": str(ROOT), "NO_PROXY": "127.0.0.1"},
            "cwd": self.folder,
        }
