"""Is it working, and if not, what do I do? The console, `status` and the alerts all say the same."""

from collections.abc import Iterator
from datetime import timedelta

from pydantic import BaseModel

from app.callouts.records import State
from app.core.times import span
from app.monitoring.status import Stats
from app.settings import Settings
from app.trigger.explain import hold_words

# Each condition, the gravest first, with the words for its end.
ALL_CLEAR = {
    "no_worker": "A worker is running again.",
    "api_down": "The workforce API is answering again.",
    "lookup_stuck": "The org is answering lookups again.",
    "overdue": "No callout is overdue any more.",
    "failed": "No callout is failed any more.",
    "held": "No callout is held any more.",
    "writeback_stuck": "Keys are reaching Salesforce again.",
    "reconcile_stale": "Reconcile is running again.",
    "never_pushed": "Salesforce is sending its closures again.",
    "chain_failed": "No chain is failed any more.",
}


class Problem(BaseModel):
    name: str
    summary: str
    advice: str


def problems(stats: Stats, settings: Settings) -> list[Problem]:
    return [
        Problem(name=name, summary=summary, advice=advice)
        for name, summary, advice in _found(stats, settings)
    ]


def sentence(stats: Stats, found: list[Problem]) -> str:
    waiting = stats.callouts[State.PENDING] + stats.callouts[State.RETRYING]
    if stats.paused:
        return f"Sending is paused, with {_count(waiting, 'closure')} waiting."
    if found:
        return found[0].summary
    if stats.waits_for_reconcile:
        return "The database was restored, so sending waits until a reconcile has completed."
    if waiting:
        return f"All is well: {_count(waiting, 'closure')} on the way."
    if stats.cases_awaiting_lookup:
        return f"All is well: {_count(stats.cases_awaiting_lookup, 'Case')} to be read from the org."
    return "All is well: nothing is waiting."


def _found(stats: Stats, settings: Settings) -> Iterator[tuple[str, str, str]]:
    if not stats.workers:
        yield (
            "no_worker",
            "No worker is alive, so nothing is being sent.",
            "Start `caserelay serve` or `worker`.",
        )
    if stats.breaker_opened_at:
        yield (
            "api_down",
            f"The workforce API has been down for {span(stats.as_of - stats.breaker_opened_at)}.",
            "Tell its owners. Nothing is lost, and the backlog drains by itself when it is back.",
        )
    lookup_error = stats.routine_errors.get("lookup")
    lookup_age = stats.as_of - (stats.oldest_lookup_at or stats.as_of)
    if lookup_error and lookup_age > timedelta(seconds=10 * settings.writeback_interval):
        yield (
            "lookup_stuck",
            f"{_count(stats.cases_awaiting_lookup, 'Case')} could not be looked up for {span(lookup_age)}.",
            f"Their closures are kept, and are sent when the org answers. Its error: {lookup_error}",
        )
    if stats.overdue:
        yield (
            "overdue",
            f"{_count(stats.overdue, 'callout')} past the deadline of {span(settings.deadline)}.",
            "See whether they are held, failed or retrying, and why.",
        )
    if failed := stats.callouts[State.FAILED]:
        yield (
            "failed",
            f"{_count(failed, 'callout')} failed.",
            "Open the failed callouts, fix the cause, then resend them.",
        )
    if (held := stats.callouts[State.HELD] - stats.awaiting_lookup) > 0:
        remedies = (f"Where {cause}: {advice}" for cause, advice in map(hold_words, stats.hold_reasons))
        yield "held", f"{_count(held, 'callout')} held for an operator.", " ".join(remedies)
    if stats.org_connected:
        yield from _in_salesforce(stats, settings)
    if stats.failed_chains:
        yield (
            "chain_failed",
            f"{_count(stats.failed_chains, 'chain')} failed.",
            "Read the error, then retry or cancel.",
        )


def _in_salesforce(stats: Stats, settings: Settings) -> Iterator[tuple[str, str, str]]:
    def overdue(intervals: float) -> timedelta:
        return timedelta(seconds=intervals + 2 * settings.sweep_interval)

    if stats.keys_failed:
        yield (
            "writeback_stuck",
            f"Salesforce refused {_count(stats.keys_failed, 'key')}.",
            "The keys are kept. Fix the rule or the field access, then retry the write-back.",
        )
    elif stats.oldest_key_at and (age := stats.as_of - stats.oldest_key_at) > overdue(
        10 * settings.writeback_interval
    ):
        yield (
            "writeback_stuck",
            f"Keys have waited {span(age)} to be written to Salesforce.",
            stats.routine_errors.get("writeback", "The keys are kept. Run `caserelay doctor`."),
        )
    error, last = stats.routine_errors.get("reconcile"), stats.reconciled_at
    if stats.as_of - last > overdue(3 * settings.reconcile_interval) if last else error:
        since = f"for {span(stats.as_of - last)}" if last else "yet"
        yield "reconcile_stale", f"Reconcile has not completed {since}.", error or "Run `caserelay doctor`."
    if stats.never_pushed:
        yield (
            "never_pushed",
            f"Reconcile found {_count(stats.never_pushed, 'closure')} that Salesforce never sent.",
            "They are recorded now. Check the Flow, the message queue and the closers' permissions.",
        )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
