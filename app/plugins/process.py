"""One plugin process, as the worker sees it: starting it, calling it, watching its size, and ending it."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import psutil

from app.chains.kind import SaveChunks
from app.core.errors import RelayError
from app.jobs.steps import Failed
from app.plugins import watchdog
from app.plugins.messages import Began, Chunks, Load, Loaded, Request, Result, decode, encode
from app.settings import PREFIX, Settings

MEGABYTE = 2**20
# Seconds that importing the plugins may take.
LOAD_TIMEOUT = 300
# Seconds in which the process must begin a call. If it does not, a plugin is holding Python's global lock.
BEGIN_TIMEOUT = 10
# Seconds between looks at the process.
WATCH_INTERVAL = 0.1
# Seconds that other steps have to finish, when one has overrun and the process must end.
GRACE = 2
# A process that has grown by this much since it started is replaced when it is next idle.
LEAKED_MEGABYTES, LEAKED_THREADS, LEAKED_FILES = 128, 32, 128
# A process with this many more threads than steps is ended at once.
MAX_EXTRA_THREADS = 250

_START = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer);"
    "from app.plugins.child import main; main(*pickle.load(sys.stdin.buffer))"
)


@dataclass
class PluginCall:
    request: Request
    save_chunks: SaveChunks | None = None
    # The call's limits, once the process has begun it.
    began: Began | None = None


class Size(NamedTuple):
    megabytes: float = 0
    threads: int = 0
    files: int = 0


class TimedOut(RelayError):
    """A call overran its own timeout."""


class Interrupted(RelayError):
    """The process ended during a call. `crashed`: this call, or any other that had begun, may be why."""

    def __init__(self, cause: str, crashed: bool) -> None:
        super().__init__(cause)
        self.crashed = crashed


class PluginProcess:
    def __init__(self, settings: Settings) -> None:
        self._max_megabytes = settings.max_plugin_memory
        self._control, theirs = socket.socketpair()
        with theirs:
            # In a session of its own, so that whatever it starts can be ended with it.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", _START],
                stdin=subprocess.PIPE,
                env=os.environ | settings.plugin_variables,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
            assert self._process.stdin
            with suppress(BrokenPipeError), self._process.stdin as pipe:
                pipe.write(pickle.dumps(sys.path) + pickle.dumps((settings, theirs.fileno())))
        self._watchdog, self._heartbeats = _start_watchdog(self._process.pid, settings.lease_seconds)
        self._calls = 0
        self._size_at_start: Size | None = None
        self._end_by: float | None = None
        self._crash: str | None = None
        self._watching = asyncio.create_task(self._watch())

    @property
    def takes_calls(self) -> bool:
        return self._end_by is None and self._process.poll() is None

    @property
    def has_ended(self) -> bool:
        return self._watching.done()

    async def load(self) -> Loaded:
        """Import the plugins. Raises `RelayError` or `Interrupted`, once the process has ended."""
        try:
            result = await self.call(PluginCall(Load()), LOAD_TIMEOUT)
        except Interrupted as error:
            raise Interrupted(f"{PREFIX}PLUGINS: cannot be imported: {error}", crashed=False) from None
        if not isinstance(result, Loaded):
            await self.end()
            raise RelayError(result.error if isinstance(result, Failed) else "the plugins did not load")
        self._size_at_start = self._size()
        return result

    async def call(self, call: PluginCall, begin_within: float) -> Result:
        """If it raises a `RelayError`, the process has ended, and so the call is no longer running."""
        self._calls += 1
        call.began = None
        failure: RelayError | None = None
        try:
            async with asyncio.timeout(begin_within) as deadline:
                result = await self._exchange(call, deadline)
            if result is not None:
                return result
            self._retire(GRACE, crash="the plugin process closed its connection")
            # A process that exits closes its connections before its exit code can be read.
            await asyncio.shield(self._watching)
        except TimeoutError:
            if call.began:
                failure = TimedOut(f"timed out after {call.began.timeout:g} s")
                self._retire(GRACE)
            else:
                self._retire(0, crash=f"the plugin process did not answer for {begin_within:g} s")
        except RelayError as error:
            # A Batch's chunks could not be stored, and its `start` is still running.
            failure = error
            self._retire(GRACE)
        except BaseException:
            # The lease has ended, so another worker may be running this step already.
            self._retire(0)
            raise
        finally:
            self._calls -= 1
        await asyncio.shield(self._watching)
        crashed = bool(self._crash and call.began)
        raise failure or Interrupted(self._crash or "the plugin process was replaced", crashed)

    async def end(self) -> None:
        self._retire(0)
        await asyncio.shield(self._watching)

    async def _exchange(self, call: PluginCall, deadline: asyncio.Timeout) -> Result | None:
        """None if the connection ends before the result."""
        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):
            socket.send_fds(self._control, [b"."], [theirs.fileno()], socket.MSG_DONTWAIT)
        # The reader's buffer is small, so a Batch's `start` waits while its chunks are stored.
        reader, writer = await asyncio.open_connection(sock=ours)

        def close(_: object = None) -> None:
            writer.transport.abort()

        # A process that a plugin forked may outlive this one, and keep the other end open.
        self._watching.add_done_callback(close)
        try:
            writer.write(encode(call.request))
            while length := await reader.readline():
                message = decode(await reader.readexactly(int(length)))
                if isinstance(message, Began):
                    call.began = message
                    deadline.reschedule(asyncio.get_running_loop().time() + message.timeout)
                elif isinstance(message, Chunks) and call.save_chunks:
                    await call.save_chunks(message.contents)
                elif isinstance(message, Result):
                    return message
        except (ConnectionError, asyncio.IncompleteReadError):
            pass
        finally:
            self._watching.remove_done_callback(close)
            close()
        return None

    def _retire(self, seconds: float, crash: str | None = None) -> None:
        """Take no more calls, and end within `seconds`."""
        if self._end_by is None:
            self._crash = crash
        self._end_by = min(time.monotonic() + seconds, self._end_by or float("inf"))

    async def _watch(self) -> None:
        try:
            while not self._must_end():
                with suppress(OSError):
                    self._heartbeats.send(b".", socket.MSG_DONTWAIT)
                await asyncio.sleep(WATCH_INTERVAL)
            if not self._calls and not self._crash:
                # Closing the control socket lets it exit by itself, which flushes the plugins' files.
                self._control.close()
                with suppress(subprocess.TimeoutExpired):
                    await asyncio.to_thread(self._process.wait, watchdog.EXIT_TIME)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._watchdog.kill()
            self._control.close()
            self._heartbeats.close()
            await asyncio.to_thread(self._process.wait)
            await asyncio.to_thread(self._watchdog.wait)

    def _must_end(self) -> bool:
        code = self._process.poll()
        if code is not None:
            how = f"exited with code {code}" if code >= 0 else f"was ended by signal {-code}"
            self._retire(0)
            self._crash = f"the plugin process {how}"
            return True
        size = self._size()
        if size.megabytes > self._max_megabytes:
            self._retire(
                0, f"the plugin process grew past {PREFIX}MAX_PLUGIN_MEMORY, {self._max_megabytes} MB"
            )
        elif self._size_at_start:
            megabytes, threads, files = (
                now - then for now, then in zip(size, self._size_at_start, strict=True)
            )
            leaked = megabytes > LEAKED_MEGABYTES or threads > LEAKED_THREADS or files > LEAKED_FILES
            if threads - self._calls > MAX_EXTRA_THREADS:
                self._retire(0, f"the plugin process started more than {MAX_EXTRA_THREADS} threads")
            elif leaked and not self._calls:
                self._retire(0)
        return self._end_by is not None and (not self._calls or time.monotonic() >= self._end_by)

    def _size(self) -> Size:
        try:
            process = psutil.Process(self._process.pid)
            return Size(process.memory_info().rss / MEGABYTE, process.num_threads(), process.num_fds())
        except psutil.Error:
            return Size()


def _start_watchdog(process_group: int, lease: float) -> tuple[subprocess.Popen[bytes], socket.socket]:
    heartbeats, theirs = socket.socketpair()
    silence = max(lease, 20 * WATCH_INTERVAL)
    command = [sys.executable, "-I", "-S", watchdog.__file__, str(process_group), str(silence)]
    with theirs:
        # In a session of its own, so that Ctrl-C and Ctrl-Z do not reach it.
        return subprocess.Popen(command, stdin=theirs.fileno(), start_new_session=True), heartbeats
