"""The table of problems, the gravest first: each one's name, its test, its words and what to do (G9).

A stage that has work or errors, and no progress for ALERT_AFTER, is a problem whatever the cause, and so is
one that falls far behind. The other problems wait for an operator. Alert rules use the names, so they never
change.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from app.callouts import retries, try_now
from app.callouts.records import State
from app.core.errors import Conflict
from app.core.steps import NextStep
from app.core.times import iso, span
from app.core.words import counted
from app.db import DatabaseUnavailable, checkpoints, clock
from app.monitoring import behind, causes, common_causes, error_advice, held, manual
from app.monitoring.problem import (
    API_DOWN,
    DATABASE,
    DOCTOR,
    FALLING_BEHIND,
    NO_WORKER,
    OVERDUE,
    PERIODIC_JOBS,
    Look,
    Problem,
    ProblemWords,
)
from app.monitoring.stages import StageName, counts_from
from app.monitoring.status import LONG_FAILING
from app.queue import registry
from app.reports import missing

# A cut-over is planned days ahead. A START_AT further off than this is taken for a slip.
FAR_AHEAD = timedelta(days=30)
# Except this one, which docs/cut-over.md gives for a rollback.
SWITCHED_OFF = datetime(2100, 1, 1, tzinfo=UTC)
# A status that the org does not list stays a problem for this long after history last showed it.
UNLISTED_STATUS_SHOWN = timedelta(days=1)


Test = Callable[[Look], ProblemWords | None]


class Condition(NamedTuple):
    name: str
    stage: StageName | None
    all_clear: str
    is_grave: bool
    test: Test

    def problem(self, words: ProblemWords) -> Problem:
        return Problem.of(self.name, self.name, self.stage, self.is_grave, words)


_DISMISS_KEYS = NextStep(label="Dismiss", command="caserelay dismiss-keys", confirm="/dismiss-keys")

# Only a write can test the first, so `health` does that.
CONDITIONS = [Condition(DATABASE, None, "The database is taking writes again.", True, lambda _: None)]


def find(look: Look) -> list[Problem]:
    found = [condition.problem(words) for condition in CONDITIONS if (words := condition.test(look))]
    return common_causes.assign(look, found)


def database_problem(error: DatabaseUnavailable) -> Problem:
    return CONDITIONS[0].problem(
        ProblemWords(
            "The database cannot be written to, so no closure is recorded or sent.",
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
    steps: Sequence[NextStep] = (DOCTOR, PERIODIC_JOBS),
    grave: bool = False,
) -> None:
    """Adds the usual row for a stage."""

    @_problem(name, stage, f"{subject} is working again.", grave)
    def test(look: Look) -> ProblemWords | None:
        return _if_stuck(look, stage, ProblemWords(f"{subject} has been stuck", guidance, steps))


def _if_stuck(look: Look, name: StageName, words: ProblemWords) -> ProblemWords | None:
    """The summary is followed by "for 5 min"."""
    stage = look.stage(name)
    if stage is None or not stage.is_stuck(look.tx.now, look.settings.alert_after):
        return None
    length = span(look.tx.now - (stage.stalled_since or look.tx.now))
    waiting = f", with {stage.waiting:,} waiting" if stage.waiting else ""
    guidance = words.guidance
    if stage.error:
        guidance = (
            f"{error_advice.of_org(stage.error_code) or guidance} The last error: {stage.error.rstrip('.')}."
        )
    return ProblemWords(
        f"{words.summary} for {length}{waiting}.", guidance.strip(), words.steps, stage.stalled_since
    )


def _falling_behind(stage: StageName, grave: bool = False) -> None:
    """Adds the row for a stage that has a queue."""

    @_problem(FALLING_BEHIND, stage, "caserelay is no longer falling behind.", grave)
    def test(look: Look) -> ProblemWords | None:
        return behind.words(look, look.stage(stage), times=behind.PROBLEM_AFTER)


def _see(state: str, label: str) -> NextStep:
    return NextStep(
        label=label, command=f"caserelay callouts list --state {state}", page=f"/callouts?state={state}"
    )


def _for_all(verb: str, state: str, label: str) -> NextStep:
    return NextStep(
        label=label, command=f"caserelay {verb} --state {state}", confirm=f"/bulk/{verb}?state={state}"
    )


def _has(count: int) -> str:
    return "has" if count == 1 else "have"


def _see_chains(state: str) -> NextStep:
    return NextStep(label="See the chains", command="caserelay chains list", page=f"/chains?state={state}")


@_problem(NO_WORKER, None, "A worker is running again.", grave=True)
def _no_worker(look: Look) -> ProblemWords | None:
    if look.stats.workers:
        return None
    return ProblemWords(
        "No worker is running, so nothing is being sent.", "Start `caserelay serve` or `caserelay worker`."
    )


@_problem(NO_WORKER, None, "A worker is running again.", grave=True)
def _workers_keep_dying(look: Look) -> ProblemWords | None:
    """A worker takes over a dead one's jobs only after it has itself run for a whole lease."""
    dead = registry.abandoned(look.tx) if look.stats.workers else []
    since = max(counts_from(look.tx), min((worker.beat_at for worker in dead), default=look.tx.now))
    patience = max([look.settings.alert_after, *(2 * worker.lease for worker in dead)])
    if (look.tx.now - since).total_seconds() < patience:
        return None
    return ProblemWords(
        f"Workers have kept dying for {span(look.tx.now - since)}, "
        f"and dead workers still hold {counted(sum(worker.jobs for worker in dead), 'job')}.",
        "A worker takes those jobs over once it has run for CASERELAY_LEASE_SECONDS, and none has lasted "
        "that long. Find what stops the workers, such as a memory limit, a failing health check or a crash.",
        since=since,
    )


@_problem("settings_differ", None, "The workers' settings agree again.", grave=True)
def _settings_differ(look: Look) -> ProblemWords | None:
    since, names = look.tx.gate.settings_differ_since, look.stats.differing_settings
    if not (since and names):
        return None
    # After downtime, a dead worker's settings differ until its lease has ended.
    since = max(since, counts_from(look.tx))
    if (look.tx.now - since).total_seconds() < look.settings.alert_after:
        return None
    return ProblemWords(
        f"Nothing is sent, because the workers have differed in {', '.join(names)} "
        f"for {span(look.tx.now - since)}.",
        f"{_values_by_worker(look)} Finish the rollout, or stop the workers that have the wrong value. "
        "Sending then resumes by itself.",
        since=since,
    )


def _values_by_worker(look: Look) -> str:
    """A worker's id is its host, its process id and a few random characters."""
    sentences = []
    for worker_id, stored in sorted(registry.settings_by_worker(look.tx).items()):
        values = look.tx.shared.with_stored(stored).as_text()
        own = " and ".join(f"{name}={values[name]}" for name in look.stats.differing_settings)
        sentences.append(f"Worker {worker_id} has {own}.")
    return " ".join(sentences)


@_problem("clock_wrong", None, "caserelay's clock agrees with Salesforce's again.")
def _clock_wrong(look: Look) -> ProblemWords | None:
    if not (skew := clock.skew(look.tx)):
        return None
    whose = "This host's" if look.tx.dialect == "sqlite" else "The database server's"
    way = "ahead of" if skew > timedelta(0) else "behind"
    return ProblemWords(
        f"{whose} clock is {span(abs(skew))} {way} Salesforce's.",
        "Correct that clock. Closures are still being sent.",
    )


@_problem("start_at_ahead", StageName.INTAKE, "CASERELAY_START_AT is no longer far ahead.", grave=True)
def _start_at_ahead(look: Look) -> ProblemWords | None:
    start_at = look.tx.shared.start_at
    if start_at is None or start_at == SWITCHED_OFF or start_at <= clock.org_now(look.tx) + FAR_AHEAD:
        return None
    return ProblemWords(
        f"Every closure is being left out as too old, because CASERELAY_START_AT is {iso(start_at)}.",
        "Correct CASERELAY_START_AT and restart. Then send what was left out with `caserelay backfill`.",
    )


@_problem(
    "intake_refusing", StageName.INTAKE, "caserelay is accepting Salesforce's messages again.", grave=True
)
def _intake_refusing(look: Look) -> ProblemWords | None:
    guidance = (
        "In Salesforce's Setup, check that the outbound message has the token in CASERELAY_INGEST_TOKEN, and "
        "the fields that `caserelay salesforce-package` gives it. "
        "Salesforce retries each message for 24 hours."
    )
    return _if_stuck(
        look, StageName.INTAKE, ProblemWords("caserelay has been refusing Salesforce's messages", guidance)
    )


@_problem(API_DOWN, StageName.DELIVERY, "The workforce API is answering again, or nothing is due.", True)
def _api_down(look: Look) -> ProblemWords | None:
    stage = next(stage for stage in look.stages if stage.name is StageName.DELIVERY)
    error = stage.error
    summary, advice = (
        error_advice.of_api(stage.error_code, stage.waiting) if error else error_advice.NOTHING_ENDS
    )
    if not (words := _if_stuck(look, StageName.DELIVERY, ProblemWords(summary, advice))):
        return None
    steps = [_see("retrying", "See what is retrying")]
    try:
        trying = f"You can try now. {try_now.cost(try_now.choose(look.tx))}".rstrip()
        steps.insert(0, NextStep(label="Try now", command="caserelay try-now", action="/try-now"))
    except Conflict as obstacle:
        trying = f"You cannot try now, because {obstacle}."
    guidance = f"{words.guidance} {_tries(look)} {trying}" if error else words.guidance
    return words._replace(guidance=guidance, steps=steps)


def _tries(look: Look) -> str:
    tx = look.tx
    last = f"The API was last tried {span(tx.now - (tx.gate.failed_at or tx.now))} ago"
    if tx.gate.paused or not look.stats.workers:
        return f"{last}."
    wait = retries.next_try(tx, look.settings) - tx.now
    is_later = wait > timedelta(0)
    return f"{last}, and is next tried in {span(wait)}." if is_later else f"{last}, and is being tried now."


_stuck_stage("lookup_stuck", StageName.LOOKUP, "The lookup of Cases and users", grave=True)
_falling_behind(StageName.DELIVERY, grave=True)
_falling_behind(StageName.LOOKUP, grave=True)


@_problem(OVERDUE, StageName.DELIVERY, "No callout is overdue any more.", grave=True)
def _overdue(look: Look) -> ProblemWords | None:
    stats, found = look.stats, []
    if stats.overdue:
        found.append(
            f"{counted(stats.overdue, 'callout')} {_has(stats.overdue)} not been delivered within "
            f"{span(look.settings.deadline)}."
        )
    if stats.long_failing:
        length = span(timedelta(seconds=LONG_FAILING * look.settings.alert_after))
        found.append(
            f"{counted(stats.long_failing, 'callout')} {_has(stats.long_failing)} been failing for over "
            f"{length}."
        )
    guidance = stats.longest_failing or "The causes show whether they are held, failed or retrying, and why."
    step = NextStep(label="See the causes", page="/#causes")
    return ProblemWords(" ".join(found), guidance, [step]) if found else None


@_problem(
    "missing", StageName.PROOF, "No closure is missing any more, or those that are have been dismissed."
)
def _missing(look: Look) -> ProblemWords | None:
    if not (by_day := missing.by_day(look.tx)):
        return None
    first, count = min(by_day), counted(sum(by_day.values()), "closure")
    steps = [
        NextStep(label="See the reports", command=f"caserelay report --day {first}", page="/reports"),
        NextStep(label="Send them", command=f"caserelay backfill --since {first} --force"),
        NextStep(label="If they cannot be sent, dismiss this", command="caserelay dismiss-missing"),
    ]
    return ProblemWords(
        f"The daily check against Salesforce found {count} missing.",
        f"Salesforce has those closures, but caserelay never sent them. The first was on {first}. "
        "A backfill sends them.",
        steps,
    )


@_problem("failed", StageName.DELIVERY, "No failed callout is left.")
def _failed(look: Look) -> ProblemWords | None:
    count = look.stats.callouts[State.FAILED]
    if not (found := count and causes.of_state(look.tx, State.FAILED)):
        return None
    first, *others = found
    guidance = (
        f"The {'commonest ' if others else ''}cause: {first.reason.rstrip('.')}. "
        "Failed callouts are not retried. "
        "Fix the cause and resend them, or cancel any that should not be sent."
    )
    steps = [_see("failed", "See the failed callouts"), _for_all("resend", "failed", "Resend them all")]
    return ProblemWords(f"{counted(count, 'callout')} failed.", guidance, steps)


@_problem("held", StageName.DELIVERY, "No callout is held any more.")
def _held(look: Look) -> ProblemWords | None:
    count = look.stats.callouts[State.HELD] - look.stats.awaiting_lookup
    if count <= 0:
        return None
    told = held.tell(look.tx, count)
    return ProblemWords(told.words, told.guidance, [*told.steps, _see("held", "See the held callouts")])


_stuck_stage(
    "writeback_stuck",
    StageName.WRITEBACK,
    "The write-back of keys",
    steps=[DOCTOR, NextStep(label="See the callouts", page="/callouts?writeback=pending")],
)
_falling_behind(StageName.WRITEBACK)


@_problem("writeback_stuck", StageName.WRITEBACK, "The write-back of keys is working again.")
def _keys_refused(look: Look) -> ProblemWords | None:
    if not look.stats.keys_refused:
        return None
    return ProblemWords(
        f"Salesforce refuses to save the key on {counted(look.stats.keys_refused, 'Case')}.",
        "Their closures were delivered, and count. The secret keys are kept, and tried again at least once "
        "an hour. "
        "Fix the cause in Salesforce, such as a validation rule. "
        "If it cannot be fixed, dismiss the keys. "
        f"The last error: {str(look.stats.key_refusal).rstrip('.')}.",
        [
            NextStep(label="Retry", command="caserelay retry-writeback", confirm="/bulk/retry-writeback"),
            _DISMISS_KEYS,
            NextStep(label="See the callouts", page="/callouts?writeback=failed"),
        ],
        heading=manual.KEYS_REFUSED,
    )


@_problem("keys_not_found", StageName.WRITEBACK, "No reply is waiting for its key to be found any more.")
def _keys_not_found(look: Look) -> ProblemWords | None:
    if not (count := look.stats.keys_not_found):
        return None
    return ProblemWords(
        f"The API's reply had no key named {look.settings.workforce_key_field} "
        f"for {counted(count, 'closure')}.",
        "The replies are kept. Set CASERELAY_WORKFORCE_KEY_FIELD to the field that holds the key, or to "
        "none if the "
        "API gives no keys, and restart. If only these few replies lack a key, dismiss them. "
        f"The last reply looked like this: {look.stats.reply_shape or '(empty)'}.",
        [_DISMISS_KEYS],
    )


_stuck_stage("reconcile_stale", StageName.RECONCILE, "Reconcile")
_stuck_stage("history_stuck", StageName.HISTORY, "The reading of Case history")
_stuck_stage("proof_stuck", StageName.PROOF, "The daily check against Salesforce")


@_problem("never_pushed", StageName.INTAKE, "Salesforce is sending its closures again.")
def _never_pushed(look: Look) -> ProblemWords | None:
    if not (count := look.stats.never_pushed):
        return None
    return ProblemWords(
        f"Reconcile found {counted(count, 'closure')} that Salesforce never sent.",
        "caserelay has recorded them now, so nothing is lost. In Salesforce's Setup, check that the Flow "
        "is active, that no outbound message is stuck, and that agents have the permission set "
        "Caserelay_Closer, which lets them send outbound messages.",
    )


@_problem("unknown_status", StageName.HISTORY, "Case history has shown no unknown status for a day.")
def _unknown_status(look: Look) -> ProblemWords | None:
    unlisted = checkpoints.get(look.tx, checkpoints.Name.UNLISTED_STATUSES)
    if unlisted is None or abs(look.tx.now - unlisted.set_at) >= UNLISTED_STATUS_SHOWN:
        return None
    return ProblemWords(
        f"Case history has a status that Salesforce does not list: {', '.join(unlisted.value)}.",
        "If that is a closed status, caserelay may miss a closure that was quickly reopened. "
        "If it is a translation, "
        "give the integration user that language. This problem ends a day after the status was last seen.",
    )


_stuck_stage(
    "mirror_stuck",
    StageName.MIRROR,
    "The copying of callouts to Salesforce",
    "Closures are still sent. If nobody uses the copies, set CASERELAY_CALLOUT_MIRROR=off.",
)


@_problem("chain_failed", StageName.CHAINS, "No failed chain is left.")
def _chain_failed(look: Look) -> ProblemWords | None:
    if not (count := look.stats.failed_chains):
        return None
    summary = f"{counted(count, 'chain')} failed."
    return ProblemWords(
        summary,
        "Open the chain to read its error. Fix the cause and retry the chain, or cancel it.",
        [_see_chains("failed")],
    )


_stuck_stage(
    "chain_stuck",
    StageName.CHAINS,
    "A chain",
    "Fix the cause that the error names. The chain then continues by itself.",
    [_see_chains("running")],
)
_stuck_stage(
    "housekeeping_stuck",
    StageName.HOUSEKEEPING,
    "Housekeeping",
    "Look for `step.failed` in the service's log.",
    [PERIODIC_JOBS],
)

NAMES = list(dict.fromkeys(condition.name for condition in CONDITIONS))
# By cause.
ALL_CLEAR = {condition.name: condition.all_clear for condition in CONDITIONS}
ALL_CLEAR[common_causes.SALESFORCE] = common_causes.SALESFORCE_IS_BACK
