"""Keeps a plugin process running, and finds out which step is at fault when it ends.

Steps share one process. When it crashes, each step that was in it runs again in a process of its own. Only a
step that crashes there fails, so one bad plugin costs the others a repeat and none of their retries.
"""

import asyncio
import sys
from dataclasses import replace
from typing import Self

from app.chains.kind import SaveChunks
from app.core.errors import RelayError
from app.jobs.job import Job
from app.jobs.steps import Failed, Step, StepDone
from app.logs import log
from app.plugins.messages import Loaded, Result
from app.plugins.process import BEGIN_TIMEOUT, Interrupted, PluginCall, PluginProcess, TimedOut
from app.settings import Settings
from app.trigger.hooks import HookCall, HookDone

# Tries in the shared process for a step that is interrupted through no fault of its own. Then it runs alone.
SHARED_TRIES = 3
# Steps that may run alone at once. Each costs a process.
MAX_ALONE = 2


def check_plugins(settings: Settings) -> None:
    """Raise `RelayError` if a plugin cannot be imported."""

    async def load() -> None:
        async with Supervisor(settings):
            pass

    asyncio.run(load())


class Supervisor:
    """An async context manager. Entering it imports the plugins, or raises `RelayError`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._processes: set[PluginProcess] = set()
        self._shared: PluginProcess | None = None
        self._starting, self._alone = asyncio.Lock(), asyncio.Semaphore(MAX_ALONE)
        self.loaded = Loaded()

    async def __aenter__(self) -> Self:
        if self._settings.plugins:
            if sys.platform == "win32":
                raise RelayError("plugins do not run on Windows: use WSL or a container")
            self._shared, self.loaded = await self._start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(process.end() for process in self._processes))

    async def run_step(self, step: Step, save_chunks: SaveChunks) -> StepDone | Failed:
        call = PluginCall(step, save_chunks)
        result = await self._run(call)
        assert isinstance(result, StepDone | Failed)
        if isinstance(result, Failed):
            return replace(result, retry_delays=call.began.retry_delays if call.began else Job.retry_delays)
        return result

    async def call_hook(self, hook_call: HookCall) -> HookDone | Failed:
        result = await self._run(PluginCall(hook_call))
        assert isinstance(result, HookDone | Failed)
        return result

    async def _run(self, call: PluginCall) -> Result:
        try:
            return await self._run_shared(call) or await self._run_alone(call)
        except RelayError as error:
            return Failed(str(error))

    async def _run_shared(self, call: PluginCall) -> Result | None:
        """None if the call must run alone."""
        for _ in range(SHARED_TRIES):
            try:
                async with self._starting:
                    if self._shared is None or not self._shared.takes_calls:
                        self._shared, _loaded = await self._start()
                return await self._shared.call(call, BEGIN_TIMEOUT)
            except Interrupted as error:
                log.warning("plugins.interrupted", cause=str(error))
                if error.crashed:
                    break
            except TimedOut:
                # Busy steps can starve a hook, and unlike a step it has no retries.
                if isinstance(call.request, HookCall):
                    break
                raise
        return None

    async def _run_alone(self, call: PluginCall) -> Result:
        async with self._alone:
            process, _ = await self._start()
            try:
                return await process.call(call, BEGIN_TIMEOUT)
            finally:
                await process.end()

    async def _start(self) -> tuple[PluginProcess, Loaded]:
        process = PluginProcess(self._settings)
        self._processes = {each for each in self._processes if not each.has_ended} | {process}
        return process, await process.load()
