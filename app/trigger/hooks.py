"""`on_case_closed`: plugins' hooks run in a job of their own, so that intake runs no plugin code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from app.callouts.records import CLOSURES, HOOKS_JOB
from app.chains import chains
from app.core.cases import Closure
from app.core.redaction import Redactor
from app.db import Tx, audit
from app.jobs import Chain, Transaction
from app.jobs.calls import Caller, in_thread
from app.logs import log
from app.queue.kind import Finished, Kind
from app.queue.slots import Slots
from app.queue.store import Claim, Lane

# Seconds. A hook should only build chains, and leave the work to them.
HOOK_TIMEOUT = 60

Hook = Callable[[list[Closure], Transaction], Any]
H = TypeVar("H", bound=Hook)

HOOKS: list[Hook] = []


def on_case_closed(hook: H) -> H:
    """Call `hook(closures, tx)` with each batch of new live closures whose agent is known."""
    HOOKS.append(hook)
    return hook


@dataclass(frozen=True)
class Called:
    chains: list[Chain]
    errors: list[str]


class HookKind(Kind[str, Called]):
    lanes = (Lane.HOOKS,)

    def __init__(self, hooks: Sequence[Hook] | None, redact: Redactor) -> None:
        """`hooks` is None in a process without plugins, which leaves these jobs to others."""
        self.names = () if hooks is None else (HOOKS_JOB,)
        self._hooks, self._redact = hooks or (), redact

    def claim(self, tx: Tx, slots: Slots) -> list[tuple[Claim, str]]:
        return [(claim, claim.arguments or "[]") for claim in slots.claim(Lane.HOOKS, names=self.names)]

    async def run(self, work: str) -> Called:
        collected, errors = Transaction(), []
        for hook in self._hooks:
            try:
                collected.absorb(await in_thread(partial(_call, hook, work), HOOK_TIMEOUT))
            except Exception as error:
                name = f"{hook.__module__}.{getattr(hook, '__qualname__', type(hook).__name__)}"
                errors.append(self._redact(f"{name} raised {type(error).__name__}: {error}"))
                log.exception("hook.failed", hook=name)
        return Called(collected.end(), errors)

    def finish(self, tx: Tx, finished: list[Finished[str, Called]], held: set[int]) -> None:
        for called in (job.result for job in finished if job.claim.token in held):
            for chain in called.chains:
                chains.start(tx, chain)
            for error in called.errors:
                audit.record(tx, audit.SERVICE, "hook.failed", error)


def _call(hook: Hook, closures: str, call: Caller) -> Transaction:
    """Each hook gets its own closures and its own `tx`, so that it can spoil nothing for the next."""
    tx = Transaction()
    call(hook, CLOSURES.validate_json(closures), tx)
    return tx
