"""Announces live closures to the plugins' hooks, once each.

A callout's `announcement` is `due` from its creation, `started` while the hooks run, and null afterwards. It
waits while sending is paused, and while the callout is held or cancelled. There is one hooks job over all
processes, which the sweep enqueues.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import exists, select, update

from app.callouts.records import Announcement, set_all
from app.chains import chains
from app.chains.kind import MAX_LOSSES
from app.core.cases import AgentSource, Closure
from app.db import Row, Tx, audit
from app.db.schema import TO_ANNOUNCE, callouts
from app.jobs.chain import Chain
from app.jobs.steps import Failed
from app.logs import log
from app.queue import store
from app.queue.kind import Finished, JobKind
from app.queue.lanes import Lane
from app.queue.store import SINGLETON, Claim, NewJob
from app.trigger.hooks import HookCall, HookDone

HOOKS_JOB = "caserelay.on_case_closed"
BATCH = 300

CallHook = Callable[[HookCall], Awaitable[HookDone | Failed]]

_WAITING = select(
    *(callouts.c[name] for name in ("id", "case_id", "closed_at", "agent_id", "agent_source", "case_number"))
).where(TO_ANNOUNCE)


@dataclass(frozen=True)
class Called:
    chains: list[Chain]
    errors: list[str]


class HookKind(JobKind[dict[int, Closure], Called]):
    lanes = (Lane.HOOKS,)
    has_foreign_results = True
    pauses = True

    def __init__(self, hook_names: Sequence[str] | None, call_hook: CallHook) -> None:
        """`hook_names` is None in a process without plugins, which leaves the job to others."""
        self.names = () if hook_names is None else (HOOKS_JOB,)
        self._hook_names, self._call_hook = hook_names or (), call_hook

    def sweep(self, tx: Tx) -> None:
        if self.names and not tx.gate.paused and tx.scalar(select(exists(_WAITING))):
            store.enqueue(tx, [NewJob(HOOKS_JOB, Lane.HOOKS, SINGLETON)])

    def prepare(self, tx: Tx, claims: list[Claim]) -> list[dict[int, Closure]]:
        # A batch whose worker was lost goes first and alone, so that its losses count against it only.
        rows: list[Row] = []
        for announcement in (Announcement.STARTED, Announcement.DUE):
            batch = _WAITING.where(callouts.c.announcement == announcement).order_by(callouts.c.id)
            rows = rows or list(tx.execute(batch.limit(BATCH)))
        closures = {
            row.id: Closure(
                row.case_id, row.closed_at, row.agent_id, AgentSource(row.agent_source), row.case_number
            )
            for row in rows
        }
        set_all(tx, closures, announcement=Announcement.STARTED)
        return [closures]

    async def run(self, work: dict[int, Closure]) -> Called:
        started, deferred, errors = [], Chain(), []
        for name in self._hook_names if work else ():
            result = await self._call_hook(HookCall(name, list(work.values())))
            if isinstance(result, Failed):
                errors.append(f"{name} failed for {len(work)} closures: {result.error}")
                log.error("hook.failed", hook=name, error=result.error, exception=result.traceback)
            else:
                started += result.started
                deferred.then(result.deferred)
        return Called([*started, deferred] if deferred.links else started, errors)

    def finish(self, tx: Tx, finished: list[Finished[dict[int, Closure], Called]], held: set[int]) -> None:
        for claim, closures, called in finished:
            if claim.token not in held:
                continue
            set_all(tx, closures, announcement=None)
            for chain in called.chains:
                chains.start(tx, chain)
            for error in called.errors:
                audit.record(tx, audit.SERVICE, "hook.failed", error)
            if len(closures) == BATCH:
                self.sweep(tx)

    def lose(self, tx: Tx, claims: list[Claim]) -> None:
        losses = claims[0].tries + 1
        store.drop(tx, HOOKS_JOB, [SINGLETON])
        if losses < MAX_LOSSES:
            store.enqueue(tx, [NewJob(HOOKS_JOB, Lane.HOOKS, SINGLETON, tries=losses)])
            return
        started = update(callouts).where(TO_ANNOUNCE, callouts.c.announcement == Announcement.STARTED)
        count = tx.execute(started.values(announcement=None)).rowcount
        error = f"the hooks were given up for {count} closures: their worker was lost {losses} times in a row"
        audit.record(tx, audit.SERVICE, "hook.failed", error)
        log.error("hook.failed", error=error)
