"""Is it working, and if not, what do I do? The console, `status`, the metrics and the alerts all read this.

A stage that has work or errors, and no progress for ALERT_AFTER, is a problem whatever the cause (G9).
The other problems are things that wait for an operator.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel, Field

from app.callouts.records import State
from app.core.times import iso, span
from app.core.words import counted
from app.db import Database, DatabaseUnavailable, Tx, checkpoints, clock
from app.monitoring import stages, stalls, status
from app.monitoring.stages import Stage, StageName
from app.monitoring.status import Stats
from app.reports import unrecorded
from app.settings import Settings
from app.trigger.explain import hold_words

# A cut-over is planned days ahead. A START_AT further off than this is taken for a slip.
FAR_AHEAD = timedelta(days=30)
# Except this one, which docs/cut-over.md gives for a rollback.
SWITCHED_OFF = datetime(2100, 1, 1, tzinfo=UTC)
# A status that the org does not list stays a problem for this long after history last showed it.
UNLISTED_STATUS_SHOWN = timedelta(days=1)

DATABASE = "database_down"
NO_WORKER = "no_worker"
# Each condition, the gravest first, with the words for its end.
ALL_CLEAR = {
    DATABASE: "The database is taking writes again.",
    NO_WORKER: "A worker is running again.",
    "clock_wrong": "Our clock agrees with the org's again.",
    "start_at_ahead": "START_AT is no longer far ahead.",
    "intake_refusing": "Intake is no longer refusing Salesforce's messages.",
    "api_down": "Delivery is no longer stuck: the workforce API is answering again, or nothing is due.",
    "lookup_stuck": "The lookup of Cases and users is working again.",
    "overdue": "No callout is overdue any more.",
    "missing": "No closure is missing any more, or those that are have been dismissed.",
    "failed": "No callout is failed any more.",
    "held": "No callout is held any more.",
    "writeback_stuck": "The write-back of keys is working again.",
    "keys_not_found": "No reply is waiting for its key to be found any more.",
    "reconcile_stale": "Reconcile is running again.",
    "history_stuck": "Case history is being read again.",
    "proof_stuck": "Finished days are being compared with the org again.",
    "never_pushed": "Salesforce is sending its closures again.",
    "unknown_status": "Case history has shown no unknown status for a day.",
    "mirror_stuck": "The mirror of callouts is working again.",
    "chain_failed": "No chain is failed any more.",
    "chain_stuck": "No chain is stuck any more.",
    "housekeeping_stuck": "Housekeeping is running again.",
}


class Problem(BaseModel):
    name: str
    stage: StageName | None
    summary: str
    advice: str
    since: datetime | None = Field(None, description="For a stage that is stuck, since when")


class Health(Stats):
    health: str = Field(description="One sentence")
    problems: list[Problem] = Field(description="The gravest first")
    stages: list[Stage]


def check(db: Database, settings: Settings) -> Health:
    """Raises `DatabaseUnavailable` if the database cannot even be read."""
    with db.read() as tx:
        stats = status.stats(tx, settings)
        progress = stages.read(tx, settings, stats)
        found = [*_stuck(tx, settings, progress), *_for_an_operator(tx, settings, stats)]
    try:
        db.check_writable()
    except DatabaseUnavailable as error:
        # Without writes no worker can check in and no stage can move, so those are not to blame.
        found = [problem for problem in found if problem.name != NO_WORKER and problem.since is None]
        found.append(database_problem(error))
    found.sort(key=lambda problem: list(ALL_CLEAR).index(problem.name))
    return Health(**dict(stats), health=_sentence(tx, stats, found), problems=found, stages=progress)


def database_problem(error: DatabaseUnavailable) -> Problem:
    return Problem(
        name=DATABASE,
        stage=None,
        summary="The database takes no writes, so no closure is taken in or sent.",
        advice="Check that it is running, has disk space and is not read-only. Salesforce tries its messages "
        f"again for 24 hours. The error: {error}",
    )


def _sentence(tx: Tx, stats: Stats, found: list[Problem]) -> str:
    waiting = stats.callouts[State.PENDING] + stats.callouts[State.RETRYING]
    if stats.paused:
        paused = f"Sending is paused, with {counted(waiting, 'closure')} waiting."
        return f"{paused} {found[0].summary}" if found else paused
    if found:
        return found[0].summary
    if stats.waits_for_reconcile:
        return "The database was restored, so sending waits until a reconcile has completed."
    if tx.gate.start_at and tx.gate.start_at > tx.now:
        return f"Sending begins at {iso(tx.gate.start_at)}. Closures before then are left out."
    if waiting and stats.breaker_opened_at:
        return f"The workforce API is failing, with {counted(waiting, 'closure')} waiting."
    if waiting:
        return f"All is well: {counted(waiting, 'closure')} on the way."
    if stats.cases_awaiting_lookup:
        return f"All is well: {counted(stats.cases_awaiting_lookup, 'Case')} to be read from the org."
    return "All is well: nothing is waiting."


def _stuck(tx: Tx, settings: Settings, progress: list[Stage]) -> Iterator[Problem]:
    for stage in progress:
        since = stage.stalled_since
        if since is None or not stage.is_stuck(tx.now, settings.alert_after):
            continue
        words = stalls.of(stage, tx.gate.delivery_status)
        waiting = f", with {stage.waiting:,} waiting" if stage.waiting else ""
        yield Problem(
            name=words.condition,
            stage=stage.name,
            summary=f"{words.summary} for {span(tx.now - since)}{waiting}.",
            advice=f"{words.advice} The last error: {stage.error}" if stage.error else words.advice,
            since=since,
        )


def _for_an_operator(tx: Tx, settings: Settings, stats: Stats) -> Iterator[Problem]:
    def problem(name: str, stage: StageName | None, summary: str, advice: str) -> Problem:
        return Problem(name=name, stage=stage, summary=summary, advice=advice)

    if not stats.workers:
        summary = "No worker is alive, so nothing is being sent."
        yield problem(NO_WORKER, None, summary, "Start `caserelay serve` or `worker`.")
    if skew := clock.skew(tx):
        whose = "This host's" if tx.dialect == "sqlite" else "The database server's"
        way = "ahead of" if skew > timedelta(0) else "behind"
        advice = "Correct that clock. Sending goes on, and until then nothing is pruned or given up."
        yield problem("clock_wrong", None, f"{whose} clock is {span(abs(skew))} {way} the org's.", advice)
    if tx.gate.start_at not in (None, SWITCHED_OFF) and tx.gate.start_at > tx.now + FAR_AHEAD:
        yield problem(
            "start_at_ahead",
            StageName.INTAKE,
            f"Intake leaves every closure out as too old, since START_AT is {iso(tx.gate.start_at)}.",
            "Correct CASERELAY_START_AT and restart. Then send what was left out with `caserelay backfill`.",
        )
    if stats.overdue:
        yield problem(
            "overdue",
            StageName.DELIVERY,
            f"{counted(stats.overdue, 'callout')} past the deadline of {span(settings.deadline)}.",
            "See whether they are held, failed or retrying, and why.",
        )
    if first := unrecorded.first_missing(tx):
        day = first.closed_at.astimezone(settings.timezone).date()
        yield problem(
            "missing",
            StageName.PROOF,
            f"The daily comparison with the org found {counted(unrecorded.missing(tx), 'closure')} missing.",
            f"Each is looked up, and sent if the rules allow. The first is Case {first.case_id}, on {day}. "
            f"If this lasts, list them with `caserelay report --day {day}`, and send them with "
            "`caserelay backfill`. If they cannot be sent, run `caserelay dismiss-missing`.",
        )
    if failed := stats.callouts[State.FAILED]:
        advice = "Open the failed callouts, fix the cause, then resend them. Cancel any that should not go."
        yield problem("failed", StageName.DELIVERY, f"{counted(failed, 'callout')} failed.", advice)
    if (held := stats.callouts[State.HELD] - stats.awaiting_lookup) > 0:
        remedies = (f"Where {cause}: {advice}" for cause, advice in map(hold_words, stats.hold_reasons))
        summary = f"{counted(held, 'callout')} held for an operator."
        yield problem("held", StageName.DELIVERY, summary, " ".join(remedies))
    if stats.keys_refused:
        yield problem(
            "writeback_stuck",
            StageName.WRITEBACK,
            f"Salesforce refused the write-back of {counted(stats.keys_refused, 'key')}.",
            "The keys are kept. Fix the cause, then run `caserelay retry-writeback`; if it cannot be fixed, "
            f"run `caserelay dismiss-keys`. The last error: {stats.key_refusal}",
        )
    if stats.keys_not_found:
        yield problem(
            "keys_not_found",
            StageName.WRITEBACK,
            f"The API's reply had no key named {settings.workforce_key_field} "
            f"for {counted(stats.keys_not_found, 'closure')}.",
            "The replies are kept. Set CASERELAY_WORKFORCE_KEY_FIELD to the key's place, or to none if the "
            "API gives no key, and restart. If these have none, run `caserelay dismiss-keys`. "
            f"The last reply looked like this: {stats.reply_shape}",
        )
    if stats.never_pushed:
        yield problem(
            "never_pushed",
            StageName.INTAKE,
            f"Reconcile found {counted(stats.never_pushed, 'closure')} that Salesforce never sent.",
            "They are recorded now. Check the Flow, the message queue and the closers' permissions.",
        )
    unlisted = checkpoints.get(tx, checkpoints.Name.UNLISTED_STATUSES)
    if unlisted and tx.now - unlisted.set_at < UNLISTED_STATUS_SHOWN:
        yield problem(
            "unknown_status",
            StageName.HISTORY,
            f"Case history has a status that the org does not list: {', '.join(unlisted.value)}.",
            "If it is a closed one, a closure that was reopened at once may be missed. Give the integration "
            "user the language of those labels. This ends a day after the status was last seen.",
        )
    if stats.failed_chains:
        summary = f"{counted(stats.failed_chains, 'chain')} failed."
        yield problem("chain_failed", StageName.CHAINS, summary, "Read the error, then retry or cancel.")
