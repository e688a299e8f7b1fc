"""The table of problems, the gravest first: each one's name, its test, its words and what to do (G9).

A stage that has work or errors, and no progress for ALERT_AFTER, is a problem whatever the cause. The other
problems wait for an operator. Alert rules use the names, so they never change.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from pydantic import BaseModel, Field

from app.callouts import retries
from app.callouts.records import State
from app.core.steps import NextStep, with_commands
from app.core.times import iso, span
from app.core.words import counted
from app.db import DatabaseUnavailable, Tx, checkpoints, clock
from app.monitoring import error_advice, held
from app.monitoring.stages import Stage, StageName
from app.monitoring.status import LONG_FAILING, Stats
from app.reports import missing
from app.settings import Settings

DATABASE = "database_down"
NO_WORKER = "no_worker"
# A cut-over is planned days ahead. A START_AT further off than this is taken for a slip.
FAR_AHEAD = timedelta(days=30)
# Except this one, which docs/cut-over.md gives for a rollback.
SWITCHED_OFF = datetime(2100, 1, 1, tzinfo=UTC)
# A status that the org does not list stays a problem for this long after history last showed it.
UNLISTED_STATUS_SHOWN = timedelta(days=1)


class Problem(BaseModel):
    name: str
    stage: StageName | None
    summary: str
    advice: str = Field(description="The guidance, followed by the steps' commands")
    guidance: str
    steps: list[NextStep]
    is_grave: bool = Field(description="Whether it keeps closures from being sent")
    since: datetime | None = Field(None, description="For a stage that is stuck, since when")


class Look(NamedTuple):
    """What the tests look at."""

    tx: Tx
    settings: Settings
    stats: Stats
    stages: list[Stage]


class Words(NamedTuple):
    summary: str
    guidance: str
    steps: Sequence[NextStep] = ()
    since: datetime | None = None


Test = Callable[[Look], Words | None]


class Condition(NamedTuple):
    name: str
    stage: StageName | None
    all_clear: str
    is_grave: bool
    test: Test

    def problem(self, words: Words) -> Problem:
        advice = with_commands(words.guidance, words.steps)
        return Problem(
            name=self.name, stage=self.stage, is_grave=self.is_grave, advice=advice, **words._asdict()
        )


_DOCTOR = NextStep(label="Check the org", command="caserelay doctor")
_PERIODIC_JOBS = NextStep(label="See the periodic jobs", page="/chains#periodic")
_DISMISS_KEYS = NextStep(label="Dismiss", command="caserelay dismiss-keys", confirm="/dismiss-keys")

# Only a write can test the first, so `health` does that.
CONDITIONS = [Condition(DATABASE, None, "The database is taking writes again.", True, lambda _: None)]


def find(look: Look) -> Iterator[Problem]:
    return (condition.problem(words) for condition in CONDITIONS if (words := condition.test(look)))


def database_problem(error: DatabaseUnavailable) -> Problem:
    return CONDITIONS[0].problem(
        Words(
            "The database takes no writes, so no closure is taken in or sent.",
            "Check that it is running, has disk space, and is neither read-only nor locked. "
            f"Salesforce tries its messages again for 24 hours. The error: {error}.",
        )
    )


def _problem(
    name: str, stage: StageName | None, all_clear: str, grave: bool = False
) -> Callable[[Test], Test]:
    """Adds a row to the table."""

    def add(test: Test) -> Test:
        CONDITIONS.append(Condition(name, stage, all_clear, grave, test))
        return test

    return add


def _stuck_stage(
    name: str,
    stage: StageName,
    subject: str,
    guidance: str = "",
    steps: Sequence[NextStep] = (_DOCTOR, _PERIODIC_JOBS),
    grave: bool = False,
) -> None:
    """Adds the usual row for a stage."""

    @_problem(name, stage, f"{subject} is working again.", grave)
    def test(look: Look) -> Words | None:
        return _if_stuck(look, stage, Words(f"{subject} has been stuck", guidance, steps))


def _if_stuck(look: Look, name: StageName, words: Words) -> Words | None:
    """The summary is followed by "for 5 min"."""
    stage = next((stage for stage in look.stages if stage.name is name), None)
    if stage is None or not stage.is_stuck(look.tx.now, look.settings.alert_after):
        return None
    length = span(look.tx.now - (stage.stalled_since or look.tx.now))
    waiting = f", with {stage.waiting:,} waiting" if stage.waiting else ""
    guidance = words.guidance
    if stage.error:
        guidance = (
            f"{error_advice.of_org(stage.error) or guidance} The last error: {stage.error.rstrip('.')}."
        )
    return Words(
        f"{words.summary} for {length}{waiting}.", guidance.strip(), words.steps, stage.stalled_since
    )


def _see(state: str, label: str) -> NextStep:
    return NextStep(
        label=label, command=f"caserelay callouts list --state {state}", page=f"/callouts?state={state}"
    )


def _for_all(verb: str, state: str, label: str) -> NextStep:
    return NextStep(
        label=label, command=f"caserelay {verb} --state {state}", confirm=f"/bulk/{verb}?state={state}"
    )


def _see_chains(state: str) -> NextStep:
    return NextStep(label="See the chains", command="caserelay chains list", page=f"/chains?state={state}")


@_problem(NO_WORKER, None, "A worker is running again.", grave=True)
def _no_worker(look: Look) -> Words | None:
    if look.stats.workers:
        return None
    return Words("No worker is alive, so nothing is being sent.", "Start `caserelay serve` or `worker`.")


@_problem("settings_differ", None, "The workers' settings agree again.", grave=True)
def _settings_differ(look: Look) -> Words | None:
    since, names = look.tx.gate.settings_differ_since, look.stats.differing_settings
    if not (since and names) or (look.tx.now - since).total_seconds() < look.settings.alert_after:
        return None
    return Words(
        f"Nothing is sent, because the workers have differed in {', '.join(names)} "
        f"for {span(look.tx.now - since)}.",
        "Finish the rollout, or stop the worker whose settings are wrong. Sending then goes on by itself.",
        since=since,
    )


@_problem("clock_wrong", None, "Our clock agrees with the org's again.")
def _clock_wrong(look: Look) -> Words | None:
    if not (skew := clock.skew(look.tx)):
        return None
    whose = "This host's" if look.tx.dialect == "sqlite" else "The database server's"
    way = "ahead of" if skew > timedelta(0) else "behind"
    return Words(
        f"{whose} clock is {span(abs(skew))} {way} the org's.", "Correct that clock. Sending goes on."
    )


@_problem("start_at_ahead", StageName.INTAKE, "START_AT is no longer far ahead.", grave=True)
def _start_at_ahead(look: Look) -> Words | None:
    start_at = look.tx.shared.start_at
    if start_at is None or start_at == SWITCHED_OFF or start_at <= clock.org_now(look.tx) + FAR_AHEAD:
        return None
    return Words(
        f"Intake leaves every closure out as too old, since START_AT is {iso(start_at)}.",
        "Correct CASERELAY_START_AT and restart. Then send what was left out with `caserelay backfill`.",
    )


@_problem("intake_refusing", StageName.INTAKE, "Intake is taking Salesforce's messages again.", grave=True)
def _intake_refusing(look: Look) -> Words | None:
    guidance = (
        "Compare the outbound message's URL and fields with `caserelay salesforce-package`, "
        "and its token with CASERELAY_INGEST_TOKEN. Salesforce tries again for 24 hours."
    )
    return _if_stuck(look, StageName.INTAKE, Words("Intake has refused Salesforce's messages", guidance))


@_problem(
    "api_down", StageName.DELIVERY, "The workforce API is answering again, or nothing is due.", grave=True
)
def _api_down(look: Look) -> Words | None:
    error = next(stage.error for stage in look.stages if stage.name is StageName.DELIVERY)
    summary, advice = error_advice.of_api(error, look.tx.gate.delivery_status)
    steps = [
        NextStep(label="Try now", command="caserelay try-now", action="/try-now"),
        _see("retrying", "See what is retrying"),
    ]
    words = _if_stuck(look, StageName.DELIVERY, Words(summary, advice, steps))
    return words._replace(guidance=f"{_tries(look)} {words.guidance}") if words and error else words


def _tries(look: Look) -> str:
    tx = look.tx
    last = f"It was last tried {span(tx.now - (tx.gate.failed_at or tx.now))} ago"
    if tx.gate.paused:
        return f"{last}, and is next tried when sending resumes."
    wait = retries.next_try(tx, look.settings.alert_after) - tx.now
    return (
        f"{last}, and is next tried in {span(wait)}."
        if wait > timedelta(0)
        else f"{last}, and is being tried now."
    )


_stuck_stage("lookup_stuck", StageName.LOOKUP, "The lookup of Cases and users", grave=True)


@_problem("overdue", StageName.DELIVERY, "No callout is overdue any more.", grave=True)
def _overdue(look: Look) -> Words | None:
    stats, found = look.stats, []
    if stats.overdue:
        found.append(
            f"{counted(stats.overdue, 'callout')} past the deadline of {span(look.settings.deadline)}."
        )
    if stats.long_failing:
        length = span(timedelta(seconds=LONG_FAILING * look.settings.alert_after))
        found.append(f"{counted(stats.long_failing, 'callout')} failing for over {length}.")
    guidance = stats.longest_failing or "See whether they are held, failed or retrying, and why."
    step = NextStep(label="See the causes", page="/#causes")
    return Words(" ".join(found), guidance, [step]) if found else None


@_problem(
    "missing", StageName.PROOF, "No closure is missing any more, or those that are have been dismissed."
)
def _missing(look: Look) -> Words | None:
    if not (by_day := missing.by_day(look.tx)):
        return None
    first, count = min(by_day), counted(sum(by_day.values()), "closure")
    steps = [
        NextStep(label="See the reports", command=f"caserelay report --day {first}", page="/reports"),
        NextStep(label="Send them", command=f"caserelay backfill --since {first} --force"),
        NextStep(label="If they cannot be sent", command="caserelay dismiss-missing"),
    ]
    return Words(
        f"The daily comparison with the org found {count} missing.", f"The first is on {first}.", steps
    )


@_problem("failed", StageName.DELIVERY, "No callout is failed any more.")
def _failed(look: Look) -> Words | None:
    count = look.stats.callouts[State.FAILED]
    guidance = "Open the failed callouts, fix the cause, then resend them. Cancel any that should not go."
    steps = [_see("failed", "See the failed"), _for_all("resend", "failed", "Resend all")]
    return Words(f"{counted(count, 'callout')} failed.", guidance, steps) if count else None


@_problem("held", StageName.DELIVERY, "No callout is held any more.")
def _held(look: Look) -> Words | None:
    count = look.stats.callouts[State.HELD] - look.stats.awaiting_lookup
    if count <= 0:
        return None
    told = held.tell(look.tx, count)
    for_all = _for_all("resend", "held", "Release all"), _for_all("cancel", "held", "Cancel all")
    return Words(told.words, told.guidance, [*told.steps, _see("held", "See the held"), *for_all])


_stuck_stage(
    "writeback_stuck",
    StageName.WRITEBACK,
    "The write-back of keys",
    steps=[_DOCTOR, NextStep(label="See the callouts", page="/callouts?writeback=pending")],
)


@_problem("writeback_stuck", StageName.WRITEBACK, "The write-back of keys is working again.")
def _keys_refused(look: Look) -> Words | None:
    if not look.stats.keys_refused:
        return None
    return Words(
        f"Salesforce refused the write-back of {counted(look.stats.keys_refused, 'key')}.",
        "The keys are kept, and tried again each hour. Fix the cause. If it cannot be fixed, dismiss them. "
        f"The last error: {str(look.stats.key_refusal).rstrip('.')}.",
        [
            NextStep(label="Retry", command="caserelay retry-writeback", confirm="/bulk/retry-writeback"),
            _DISMISS_KEYS,
            NextStep(label="See the callouts", page="/callouts?writeback=failed"),
        ],
    )


@_problem("keys_not_found", StageName.WRITEBACK, "No reply is waiting for its key to be found any more.")
def _keys_not_found(look: Look) -> Words | None:
    if not (count := look.stats.keys_not_found):
        return None
    return Words(
        f"The API's reply had no key named {look.settings.workforce_key_field} "
        f"for {counted(count, 'closure')}.",
        "The replies are kept. Set CASERELAY_WORKFORCE_KEY_FIELD to the key's place, or to none if the "
        "API gives no key, and restart. If only these have none, dismiss them. "
        f"The last reply looked like this: {look.stats.reply_shape or '(empty)'}.",
        [_DISMISS_KEYS],
    )


_stuck_stage("reconcile_stale", StageName.RECONCILE, "Reconcile")
_stuck_stage("history_stuck", StageName.HISTORY, "The reading of Case history")
_stuck_stage("proof_stuck", StageName.PROOF, "The daily comparison with the org")


@_problem("never_pushed", StageName.INTAKE, "Salesforce is sending its closures again.")
def _never_pushed(look: Look) -> Words | None:
    if not (count := look.stats.never_pushed):
        return None
    return Words(
        f"Reconcile found {counted(count, 'closure')} that Salesforce never sent.",
        "They are recorded now. Check the Flow, the message queue and the closers' permissions.",
    )


@_problem("unknown_status", StageName.HISTORY, "Case history has shown no unknown status for a day.")
def _unknown_status(look: Look) -> Words | None:
    unlisted = checkpoints.get(look.tx, checkpoints.Name.UNLISTED_STATUSES)
    if unlisted is None or abs(look.tx.now - unlisted.set_at) >= UNLISTED_STATUS_SHOWN:
        return None
    return Words(
        f"Case history has a status that the org does not list: {', '.join(unlisted.value)}.",
        "If it is a closed one, a closure that was reopened at once may be missed. Give the integration "
        "user the language of those labels. This ends a day after the status was last seen.",
    )


_stuck_stage(
    "mirror_stuck",
    StageName.MIRROR,
    "The mirror of callouts in Salesforce",
    "If you do not use the mirror, set CASERELAY_CALLOUT_MIRROR=off.",
)


@_problem("chain_failed", StageName.CHAINS, "No chain is failed any more.")
def _chain_failed(look: Look) -> Words | None:
    if not (count := look.stats.failed_chains):
        return None
    summary = f"{counted(count, 'chain')} failed."
    return Words(summary, "Read the error, then retry or cancel.", [_see_chains("failed")])


_stuck_stage(
    "chain_stuck",
    StageName.CHAINS,
    "A chain",
    "Fix the cause, or start a worker with the CASERELAY_PLUGINS or the org that it needs.",
    [_see_chains("running")],
)
_stuck_stage(
    "housekeeping_stuck",
    StageName.HOUSEKEEPING,
    "Housekeeping",
    "Look for `step.failed` in the service's log.",
    [_PERIODIC_JOBS],
)

ALL_CLEAR = {condition.name: condition.all_clear for condition in CONDITIONS}
