"""The plugin process. It runs each request on a thread of its own, and ends when its worker does."""

import importlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from app import logs
from app.core.errors import RelayError
from app.core.redaction import Redactor
from app.jobs.calls import call
from app.jobs.chain import Chain, Transaction
from app.jobs.context import Environment
from app.jobs.job import JOBS, Job
from app.jobs.schedules import SCHEDULES
from app.jobs.steps import Failed, Progress, Step, StepDone, run_step
from app.plugins.messages import Began, Chunks, Load, Loaded, Message, Result, decode, encode
from app.settings import PREFIX, Settings
from app.trigger import hooks
from app.trigger.hooks import HookCall, HookDone

# The most of a Batch's chunks that one message, and so one transaction, holds.
MAX_CHUNKS, MAX_CHARACTERS = 500, 500_000
# The most that a step or hook may hand back. The worker stores it under the gate, while callouts wait.
MAX_RESULT_MEGABYTES = 16

T = TypeVar("T")
Send = Callable[[Message], None]


def main(settings: Settings, control_fd: int) -> None:
    redact = Redactor(settings.secrets())
    logs.configure(settings.log_level, redact)
    # A service manager signals every process. The worker ends this one when the running steps are done.
    signal.signal(signal.SIGTERM, lambda *_: None)
    # A fork would inherit that handler, and multiprocessing ends its processes with SIGTERM.
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    runner = _Runner(settings, redact)
    with socket.socket(fileno=control_fd) as control, suppress(ConnectionError):
        control.set_inheritable(False)
        # Plugins are imported on the main thread, where they may set signal handlers.
        if connection := _accept(control):
            runner.serve(connection)
        while connection := _accept(control):
            threading.Thread(target=runner.serve, args=(connection,), daemon=True).start()


def _accept(control: socket.socket) -> socket.socket | None:
    """The next request's connection, or None when the worker has gone."""
    _, fds, _, _ = socket.recv_fds(control, 1, 1)
    if not fds:
        return None
    os.set_inheritable(fds[0], False)
    return socket.socket(fileno=fds[0])


class _Runner:
    def __init__(self, settings: Settings, redact: Redactor) -> None:
        self._settings, self._redact = settings, redact
        log_in = None
        if settings.salesforce_url:
            # Imported here, since it is slow to load.
            from app.salesforce.client.org import Org

            log_in = Org(settings, redact).client
        self._environment = Environment(settings, log_in)

    def serve(self, connection: socket.socket) -> None:
        def send(message: Message) -> None:
            connection.sendall(encode(message))

        with connection, connection.makefile("rb") as incoming, suppress(ConnectionError):
            try:
                request = decode(incoming.read(int(incoming.readline())))
                result = encode(self._answer(request, send))
                if len(result) > MAX_RESULT_MEGABYTES * 2**20:
                    raise RelayError(
                        f"the shared variables and new chains are over {MAX_RESULT_MEGABYTES} MB"
                    )
            except BaseException as error:
                # Also SystemExit: a plugin's `sys.exit()` fails only its step.
                text, traceback = self._redact.describe(error)
                result = encode(Failed(text, traceback=traceback))
            connection.sendall(result)

    def _answer(self, request: Message, send: Send) -> Result:
        match request:
            case Load():
                return self._load()
            case HookCall():
                send(Began(hooks.TIMEOUT, ()))
                tx = Transaction()
                call(_find(hooks.by_name(), request.name), request.closures, tx)
                tx.end()
                return HookDone([chain for chain in tx.started if chain.links], tx.deferred)
            case Step() if request.name in SCHEDULES:
                # No retries: the function is called once in a period.
                send(Began(Job.timeout, ()))
                returned = call(SCHEDULES[request.name].function)
                chain = Chain() if returned is None else Chain(returned)
                return StepDone(Progress(done=True), chain.shared, appended=chain.links)
            case Step():
                job = _find(JOBS, request.name).model_validate_json(request.arguments)
                send(Began(job.timeout, tuple(job.retry_delays)))
                return run_step(job, request, self._environment, lambda chunks: _send_chunks(chunks, send))
        raise TypeError(f"not a request: {type(request).__name__}")

    def _load(self) -> Loaded:
        # A console script does not have the working directory on its path, as `python -m` would.
        sys.path.append(str(Path.cwd()))
        for module in self._settings.plugins:
            try:
                importlib.import_module(module)
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}".partition("\n")[0]
                raise RelayError(f"{PREFIX}PLUGINS: cannot import {module}: {cause}") from None
        return Loaded(
            list(JOBS),
            list(hooks.by_name()),
            {name: schedule.cron for name, schedule in SCHEDULES.items()},
        )


def _find(defined: Mapping[str, T], name: str) -> T:
    """A process that replaces another imports the plugins as they are on disk now."""
    if name not in defined:
        raise RelayError(f"the plugins no longer define {name}; restart the worker")
    return defined[name]


def _send_chunks(chunks: Iterable[str], send: Send) -> None:
    pending: dict[int, str] = {}
    size = 0
    for number, content in enumerate(chunks):
        pending[number] = content
        size += len(content)
        if len(pending) >= MAX_CHUNKS or size >= MAX_CHARACTERS:
            send(Chunks(pending))
            pending, size = {}, 0
    if pending:
        send(Chunks(pending))
