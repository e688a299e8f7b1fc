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
    since: datetime | None = None
    steps: Sequence[NextStep] = ()  # they come before the condition's own


class Condition(NamedTuple):
    name: str
    stage: StageName | None
    # None for a test that is made elsewhere.
    test: Callable[[Look, "Condition"], Words | None] | None
    all_clear: str
    steps: tuple[NextStep, ...] = ()
    is_grave: bool = False

    def problem(self, words: Words) -> Problem:
        steps = [*words.steps, *self.steps]
        return Problem(
            name=self.name,
            stage=self.stage,
            summary=words.summary,
            advice=with_commands(words.guidance, steps),
            guidance=words.guidance,
            steps=steps,
            is_grave=self.is_grave,
            since=words.since,
        )


def find(look: Look) -> Iterator[Problem]:
    for condition in CONDITIONS:
        if condition.test and (words := condition.test(look, condition)):
            yield condition.problem(words)


def database_problem(error: DatabaseUnavailable) -> Problem:
    return CONDITIONS[0].problem(
        Words(
            "The database takes no writes, so no closure is taken in or sent.",
            "Check that it is running, has disk space, and is neither read-only nor locked. "
            f"Salesforce tries its messages again for 24 hours. The error: {error}.",
        )
    )


def _stuck(summary: str, guidance: str = "") -> Callable[[Look, Condition], Words | None]:
    """The test for a stage. Its summary is followed by "for 5 min"."""

    def test(look: Look, condition: Condition) -> Words | None:
        stage = next((stage for stage in look.stages if stage.name is condition.stage), None)
        if stage is None or not stage.is_stuck(look.tx.now, look.settings.alert_after):
            return None
        what, advice = summary, guidance
        if stage.error and stage.name is StageName.DELIVERY:
            what, advice = error_advice.of_api(stage.error, look.tx.gate.delivery_status)
            advice = f"{_tries(look)} {advice}"
        elif stage.error:
            advice = error_advice.of_org(stage.error) or guidance
        length = span(look.tx.now - (stage.stalled_since or look.tx.now))
        waiting = f", with {stage.waiting:,} waiting" if stage.waiting else ""
        error = f" The last error: {stage.error.rstrip('.')}." if stage.error else ""
        return Words(f"{what} for {length}{waiting}.", f"{advice}{error}".strip(), stage.stalled_since)

    return test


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


def _no_worker(look: Look, _: Condition) -> Words | None:
    if look.stats.workers:
        return None
    return Words("No worker is alive, so nothing is being sent.", "Start `caserelay serve` or `worker`.")


def _settings_differ(look: Look, _: Condition) -> Words | None:
    since, names = look.tx.gate.settings_differ_since, look.stats.differing_settings
    if not (since and names) or (look.tx.now - since).total_seconds() < look.settings.alert_after:
        return None
    return Words(
        f"Nothing is sent, because the workers have differed in {', '.join(names)} "
        f"for {span(look.tx.now - since)}.",
        "Finish the rollout, or stop the worker whose settings are wrong. Sending then goes on by itself.",
        since,
    )


def _clock_wrong(look: Look, _: Condition) -> Words | None:
    if not (skew := clock.skew(look.tx)):
        return None
    whose = "This host's" if look.tx.dialect == "sqlite" else "The database server's"
    way = "ahead of" if skew > timedelta(0) else "behind"
    return Words(
        f"{whose} clock is {span(abs(skew))} {way} the org's.", "Correct that clock. Sending goes on."
    )


def _start_at_ahead(look: Look, _: Condition) -> Words | None:
    start_at = look.tx.shared.start_at
    if start_at is None or start_at == SWITCHED_OFF or start_at <= clock.org_now(look.tx) + FAR_AHEAD:
        return None
    return Words(
        f"Intake leaves every closure out as too old, since START_AT is {iso(start_at)}.",
        "Correct CASERELAY_START_AT and restart. Then send what was left out with `caserelay backfill`.",
    )


def _overdue(look: Look, _: Condition) -> Words | None:
    stats, found = look.stats, []
    if stats.overdue:
        found.append(
            f"{counted(stats.overdue, 'callout')} past the deadline of {span(look.settings.deadline)}."
        )
    if stats.long_failing:
        length = span(timedelta(seconds=LONG_FAILING * look.settings.alert_after))
        found.append(f"{counted(stats.long_failing, 'callout')} failing for over {length}.")
    guidance = stats.longest_failing or "See whether they are held, failed or retrying, and why."
    return Words(" ".join(found), guidance) if found else None


def _missing(look: Look, _: Condition) -> Words | None:
    if not (by_day := missing.by_day(look.tx)):
        return None
    return Words(
        f"The daily comparison with the org found {counted(sum(by_day.values()), 'closure')} missing.",
        f"List the first with `caserelay report --day {min(by_day)}`, and send them with "
        "`caserelay backfill --force`. If they cannot be sent, run `caserelay dismiss-missing`.",
    )


def _failed(look: Look, _: Condition) -> Words | None:
    count = look.stats.callouts[State.FAILED]
    guidance = "Open the failed callouts, fix the cause, then resend them. Cancel any that should not go."
    return Words(f"{counted(count, 'callout')} failed.", guidance) if count else None


def _held(look: Look, _: Condition) -> Words | None:
    count = look.stats.callouts[State.HELD] - look.stats.awaiting_lookup
    if count <= 0:
        return None
    told = held.tell(look.tx, count)
    return Words(told.words, told.guidance, steps=told.steps)


def _keys_refused(look: Look, _: Condition) -> Words | None:
    if not look.stats.keys_refused:
        return None
    return Words(
        f"Salesforce refused the write-back of {counted(look.stats.keys_refused, 'key')}.",
        "The keys are kept, and tried again each hour. Fix the cause. If it cannot be fixed, dismiss them. "
        f"The last error: {str(look.stats.key_refusal).rstrip('.')}.",
    )


def _keys_not_found(look: Look, _: Condition) -> Words | None:
    if not (count := look.stats.keys_not_found):
        return None
    return Words(
        f"The API's reply had no key named {look.settings.workforce_key_field} "
        f"for {counted(count, 'closure')}.",
        "The replies are kept. Set CASERELAY_WORKFORCE_KEY_FIELD to the key's place, or to none if the "
        "API gives no key, and restart. If only these have none, dismiss them. "
        f"The last reply looked like this: {look.stats.reply_shape or '(empty)'}.",
    )


def _never_pushed(look: Look, _: Condition) -> Words | None:
    if not (count := look.stats.never_pushed):
        return None
    return Words(
        f"Reconcile found {counted(count, 'closure')} that Salesforce never sent.",
        "They are recorded now. Check the Flow, the message queue and the closers' permissions.",
    )


def _unknown_status(look: Look, _: Condition) -> Words | None:
    unlisted = checkpoints.get(look.tx, checkpoints.Name.UNLISTED_STATUSES)
    if unlisted is None or abs(look.tx.now - unlisted.set_at) >= UNLISTED_STATUS_SHOWN:
        return None
    return Words(
        f"Case history has a status that the org does not list: {', '.join(unlisted.value)}.",
        "If it is a closed one, a closure that was reopened at once may be missed. Give the integration "
        "user the language of those labels. This ends a day after the status was last seen.",
    )


def _chain_failed(look: Look, _: Condition) -> Words | None:
    count = look.stats.failed_chains
    return (
        Words(f"{counted(count, 'chain')} failed.", "Read the error, then retry or cancel.")
        if count
        else None
    )


def _see(state: str, label: str) -> NextStep:
    return NextStep(
        label=label, command=f"caserelay callouts list --state {state}", page=f"/callouts?state={state}"
    )


def _for_all(verb: str, state: str, label: str) -> NextStep:
    return NextStep(
        label=label, command=f"caserelay {verb} --state {state}", confirm=f"/bulk/{verb}?state={state}"
    )


_PERIODIC_JOBS = NextStep(label="See the periodic jobs", page="/chains#periodic")
_FOR_THE_ORG = (NextStep(label="Check the org", command="caserelay doctor"), _PERIODIC_JOBS)
_DISMISS_KEYS = NextStep(label="Dismiss", command="caserelay dismiss-keys", confirm="/dismiss-keys")
_KEYS_WRITTEN = "The write-back of keys is working again."

CONDITIONS = (
    Condition(DATABASE, None, None, "The database is taking writes again.", is_grave=True),
    Condition(NO_WORKER, None, _no_worker, "A worker is running again.", is_grave=True),
    Condition("settings_differ", None, _settings_differ, "The workers' settings agree again.", is_grave=True),
    Condition("clock_wrong", None, _clock_wrong, "Our clock agrees with the org's again."),
    Condition(
        "start_at_ahead", StageName.INTAKE, _start_at_ahead, "START_AT is no longer far ahead.", is_grave=True
    ),
    Condition(
        "intake_refusing",
        StageName.INTAKE,
        _stuck(
            "Intake has refused Salesforce's messages",
            "Compare the outbound message's URL and fields with `caserelay salesforce-package`, "
            "and its token with CASERELAY_INGEST_TOKEN. Salesforce tries again for 24 hours.",
        ),
        "Intake is no longer refusing Salesforce's messages.",
        is_grave=True,
    ),
    Condition(
        "api_down",
        StageName.DELIVERY,
        _stuck(
            "Delivery to the workforce API has been stuck",
            "A worker may just have died. Otherwise see what holds the slots: the running jobs, the window "
            "and the rate limit.",
        ),
        "Delivery is no longer stuck: the workforce API is answering again, or nothing is due.",
        (
            NextStep(label="Try now", command="caserelay try-now", action="/try-now"),
            _see("retrying", "See what is retrying"),
        ),
        is_grave=True,
    ),
    Condition(
        "lookup_stuck",
        StageName.LOOKUP,
        _stuck("The lookup of Cases and users has been stuck"),
        "The lookup of Cases and users is working again.",
        _FOR_THE_ORG,
        is_grave=True,
    ),
    Condition(
        "overdue",
        StageName.DELIVERY,
        _overdue,
        "No callout is overdue any more.",
        (NextStep(label="See the causes", page="/#causes"),),
        is_grave=True,
    ),
    Condition(
        "missing",
        StageName.PROOF,
        _missing,
        "No closure is missing any more, or those that are have been dismissed.",
        (NextStep(label="See the reports", page="/reports"),),
    ),
    Condition(
        "failed",
        StageName.DELIVERY,
        _failed,
        "No callout is failed any more.",
        (_see("failed", "See the failed"), _for_all("resend", "failed", "Resend all")),
    ),
    Condition(
        "held",
        StageName.DELIVERY,
        _held,
        "No callout is held any more.",
        (
            _see("held", "See the held"),
            _for_all("resend", "held", "Release all"),
            _for_all("cancel", "held", "Cancel all"),
        ),
    ),
    Condition(
        "writeback_stuck",
        StageName.WRITEBACK,
        _stuck("The write-back of keys has been stuck"),
        _KEYS_WRITTEN,
        (_FOR_THE_ORG[0], NextStep(label="See the callouts", page="/callouts?writeback=pending")),
    ),
    Condition(
        "writeback_stuck",
        StageName.WRITEBACK,
        _keys_refused,
        _KEYS_WRITTEN,
        (
            NextStep(label="Retry", command="caserelay retry-writeback", confirm="/bulk/retry-writeback"),
            _DISMISS_KEYS,
            NextStep(label="See the callouts", page="/callouts?writeback=failed"),
        ),
    ),
    Condition(
        "keys_not_found",
        StageName.WRITEBACK,
        _keys_not_found,
        "No reply is waiting for its key to be found any more.",
        (_DISMISS_KEYS,),
    ),
    Condition(
        "reconcile_stale",
        StageName.RECONCILE,
        _stuck("Reconcile has been stuck"),
        "Reconcile is running again.",
        _FOR_THE_ORG,
    ),
    Condition(
        "history_stuck",
        StageName.HISTORY,
        _stuck("The reading of Case history has been stuck"),
        "Case history is being read again.",
        _FOR_THE_ORG,
    ),
    Condition(
        "proof_stuck",
        StageName.PROOF,
        _stuck("The daily comparison with the org has been stuck"),
        "Finished days are being compared with the org again.",
        _FOR_THE_ORG,
    ),
    Condition("never_pushed", StageName.INTAKE, _never_pushed, "Salesforce is sending its closures again."),
    Condition(
        "unknown_status",
        StageName.HISTORY,
        _unknown_status,
        "Case history has shown no unknown status for a day.",
    ),
    Condition(
        "mirror_stuck",
        StageName.MIRROR,
        _stuck(
            "The mirror of callouts in Salesforce has been stuck",
            "If you do not use the mirror, set CASERELAY_CALLOUT_MIRROR=off.",
        ),
        "The mirror of callouts is working again.",
        _FOR_THE_ORG,
    ),
    Condition(
        "chain_failed",
        StageName.CHAINS,
        _chain_failed,
        "No chain is failed any more.",
        (NextStep(label="See the chains", command="caserelay chains list", page="/chains?state=failed"),),
    ),
    Condition(
        "chain_stuck",
        StageName.CHAINS,
        _stuck(
            "A chain has been stuck",
            "Fix the cause, or start a worker with the CASERELAY_PLUGINS or the org that it needs.",
        ),
        "No chain is stuck any more.",
        (NextStep(label="See the chains", command="caserelay chains list", page="/chains?state=running"),),
    ),
    Condition(
        "housekeeping_stuck",
        StageName.HOUSEKEEPING,
        _stuck("Housekeeping has been stuck", "Look for `step.failed` in the service's log."),
        "Housekeeping is running again.",
        (_PERIODIC_JOBS,),
    ),
)
ALL_CLEAR = {condition.name: condition.all_clear for condition in CONDITIONS}
