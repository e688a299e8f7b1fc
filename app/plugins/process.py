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

import psutil

from app.chains.kind import SaveChunks
from app.core.errors import RelayError
from app.jobs.steps import Failed
from app.plugins.messages import Began, Chunks, Load, Loaded, Request, Result, decode, encode
from app.settings import PREFIX, Settings

MEGABYTE = 2**20
# Seconds that importing the plugins may take.
LOAD_TIMEOUT = 300
# Seconds between looks at the process.
WATCH_INTERVAL = 0.1
# Seconds that other steps have to finish, when one has overrun and the process must end.
GRACE = 2
# A process that has grown by this much since it started is replaced when it is next idle.
LEAKED_MEGABYTES, LEAKED_THREADS = 128, 32
# A process with this many more threads than steps is ended at once.
MAX_EXTRA_THREADS = 250

_START = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer);"
    "from app.plugins.child import main; main(*pickle.load(sys.stdin.buffer))"
)


@dataclass
class Call:
    request: Request
    timeout: float
    retry_delays: tuple[float, ...] = ()
    save_chunks: SaveChunks | None = None


class Interrupted(Exception):
    """The process ended during a call. `crashed`: any of the calls that were running may be the cause."""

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
                [sys.executable, "-P", "-c", _START],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
            assert self._process.stdin
            with suppress(BrokenPipeError), self._process.stdin as pipe:
                pipe.write(pickle.dumps(sys.path) + pickle.dumps((settings, theirs.fileno())))
        self._calls = 0
        self._size_at_start: tuple[float, int] | None = None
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
        """Import the plugins. If that fails, the process has ended when this raises."""
        try:
            result = await self.call(Call(Load(), LOAD_TIMEOUT))
        except Interrupted as error:
            result = Failed(f"{PREFIX}PLUGINS: cannot be imported: {error}")
        if not isinstance(result, Loaded):
            await self.end()
            raise RelayError(result.error if isinstance(result, Failed) else "the plugins did not load")
        self._size_at_start = self._size()
        return result

    async def call(self, call: Call) -> Result:
        """Raises `Interrupted`. Unless it returns the call's own answer, that call is no longer running."""
        self._calls += 1
        try:
            async with asyncio.timeout(call.timeout) as deadline:
                result = await self._exchange(call, deadline)
        except (TimeoutError, RelayError) as error:
            result = Failed(str(error) or f"timed out after {call.timeout:g} s")
            self._retire(GRACE)
        except BaseException:
            # The lease has ended, so another worker may be running this step already.
            self._retire(0)
            raise
        else:
            if result is not None:
                return result
            self._retire(WATCH_INTERVAL, crash="the plugin process closed its connection")
        finally:
            self._calls -= 1
        await asyncio.shield(self._watching)
        if result is None:
            raise Interrupted(self._crash or "the plugin process was replaced", crashed=bool(self._crash))
        return result

    async def end(self) -> None:
        self._retire(0)
        await asyncio.shield(self._watching)

    async def _exchange(self, call: Call, deadline: asyncio.Timeout) -> Result | None:
        """None if the connection ends before the result."""
        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):
            socket.send_fds(self._control, [b"."], [theirs.fileno()], socket.MSG_DONTWAIT)
        reader, writer = await asyncio.open_connection(sock=ours, limit=self._max_megabytes * MEGABYTE)
        try:
            writer.write(encode(call.request))
            while (line := await reader.readline()).endswith(b"\n"):
                message = decode(line)
                if isinstance(message, Began):
                    call.timeout, call.retry_delays = message.timeout, message.retry_delays
                    deadline.reschedule(asyncio.get_running_loop().time() + message.timeout)
                elif isinstance(message, Chunks) and call.save_chunks:
                    await call.save_chunks(message.contents)
                elif isinstance(message, Result):
                    return message
        except ConnectionError:
            pass
        finally:
            writer.transport.abort()
        return None

    def _retire(self, seconds: float, crash: str | None = None) -> None:
        """Take no more calls, and end within `seconds`."""
        if self._end_by is None:
            self._crash = crash
        self._end_by = min(time.monotonic() + seconds, self._end_by or float("inf"))

    async def _watch(self) -> None:
        try:
            while not self._must_end():
                await asyncio.sleep(WATCH_INTERVAL)
            if not self._calls and not self._crash:
                # Closing the control socket lets it exit by itself, which flushes the plugins' files.
                self._control.close()
                with suppress(subprocess.TimeoutExpired):
                    await asyncio.to_thread(self._process.wait, 0.5)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._control.close()
            await asyncio.to_thread(self._process.wait)

    def _must_end(self) -> bool:
        code = self._process.poll()
        if code is not None:
            how = f"exited with code {code}" if code >= 0 else f"was ended by signal {-code}"
            self._retire(0)
            self._crash = f"the plugin process {how}"
            return True
        megabytes, threads = self._size()
        if megabytes > self._max_megabytes:
            self._retire(
                0, f"the plugin process grew past {PREFIX}MAX_PLUGIN_MEMORY, {self._max_megabytes} MB"
            )
        elif self._size_at_start:
            grown, extra_threads = megabytes - self._size_at_start[0], threads - self._size_at_start[1]
            if extra_threads - self._calls > MAX_EXTRA_THREADS:
                self._retire(0, f"the plugin process started more than {MAX_EXTRA_THREADS} threads")
            elif not self._calls and (grown > LEAKED_MEGABYTES or extra_threads > LEAKED_THREADS):
                self._retire(0)
        return self._end_by is not None and (not self._calls or time.monotonic() >= self._end_by)

    def _size(self) -> tuple[float, int]:
        """Megabytes and threads."""
        try:
            process = psutil.Process(self._process.pid)
            return process.memory_info().rss / MEGABYTE, process.num_threads()
        except psutil.Error:
            return 0, 0
