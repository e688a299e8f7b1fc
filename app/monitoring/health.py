"""Is it working, and if not, what do I do? The console, `status`, metrics and alerts all read this."""

from datetime import datetime

from pydantic import Field

from app.callouts import waiting_keys
from app.callouts.records import State
from app.core.times import iso, span
from app.core.words import counted
from app.db import Database, DatabaseUnavailable, Tx, audit
from app.db.audit import AuditEntry
from app.monitoring import behind, labels, problems, stages, status
from app.monitoring.problem import NO_WORKER, Look, Problem
from app.monitoring.stages import Stage, StageName
from app.monitoring.status import Stats
from app.settings import Settings


class Health(Stats):
    health: str = Field(description="One sentence")
    problems: list[Problem] = Field(description="The gravest first")
    stages: list[Stage]
    pause: AuditEntry | None = Field(description="While sending is paused: who did that, when and why")

    @property
    def why_paused(self) -> str:
        if self.pause is None:
            return ""
        what = (
            "restored the database, which paused sending,"
            if self.pause.action == "restore"
            else "paused sending"
        )
        reason = f" The reason: {self.pause.reason.rstrip('.')}." if self.pause.reason else ""
        return f"{self.pause.actor} {what} at {iso(self.pause.at)}.{reason}"

    @property
    def one_for_each_cause(self) -> list[Problem]:
        """The problems to show to a person."""
        return [each for each in self.problems if not self._has_been_told(each)]

    def _has_been_told(self, problem: Problem) -> bool:
        first = next(each for each in self.problems if each.cause == problem.cause)
        return problem is not first and problem.name != problem.cause


def check(db: Database, settings: Settings) -> Health:
    """Raises `DatabaseUnavailable` if the database cannot even be read."""
    with db.read() as tx:
        stats = status.stats(tx, settings)
        look = Look(tx, settings, stats, stages.read(tx, settings, stats))
        found, warning = problems.find(look), _not_yet_a_problem(look)
        pause = audit.last_of(tx, ["pause", "restore"]) if stats.paused else None
    try:
        db.check_writable()
    except DatabaseUnavailable as error:
        # Without writes no worker can beat and no stage can move, so those are not to blame.
        others = [problem for problem in found if problem.name != NO_WORKER and problem.since is None]
        found = [problems.database_problem(error), *others]
    trouble = _trouble(found, warning)
    return Health(
        **dict(stats), health=_sentence(tx, stats, trouble), problems=found, stages=look.stages, pause=pause
    )


def _trouble(found: list[Problem], warning: str | None) -> str | None:
    """A problem that only waits for an operator, such as a held callout, must not hide a growing queue."""
    if not found:
        return warning
    is_whole_story = found[0].is_grave or found[0].since or not warning
    return found[0].summary if is_whole_story else f"{found[0].summary} {warning}"


def _sentence(tx: Tx, stats: Stats, trouble: str | None) -> str:
    retrying = stats.callouts[State.RETRYING]
    waiting = counted(stats.callouts[State.PENDING] + retrying, "closure")
    if stats.paused:
        asked = stats.cases_awaiting_lookup
        more = f", and up to {asked:,} more coming after a lookup" if asked else ""
        return f"Sending is paused, with {waiting} waiting{more}. {trouble or ''}".strip()
    if trouble:
        return trouble
    if tx.shared.start_at and tx.shared.start_at > tx.now:
        return f"Sending begins at {iso(tx.shared.start_at)}. Closures before then are left out."
    if retrying:
        return f"All is well: {waiting} on the way. {retrying:,} will be retried after a failed attempt."
    if stats.callouts[State.PENDING]:
        return f"All is well: {waiting} on the way."
    if stats.cases_awaiting_lookup:
        return (
            f"All is well: {counted(stats.cases_awaiting_lookup, 'Case')} waiting to be looked up in "
            "Salesforce."
        )
    return "All is well: nothing is waiting."


def _not_yet_a_problem(look: Look) -> str | None:
    tx, stats = look.tx, look.stats
    if stats.differing_settings:
        return f"Sending waits until the workers agree on {', '.join(stats.differing_settings)}."
    if tx.gate.rules_cursor is not None and stats.callouts[State.PENDING] + stats.callouts[State.RETRYING]:
        return "Sending waits until the changed rules have been applied to what is queued."
    for stage in look.stages:
        if words := behind.words(look, stage):
            return words.summary
    for stage in look.stages:
        if stage.failing_since and not _is_passing(look, stage.name, stage.failing_since):
            waiting = f", with {stage.waiting:,} waiting" if stage.waiting else ""
            length = span(tx.now - stage.failing_since)
            return (
                f"{labels.STAGES[stage.name]} has been failing for {length}{waiting}. caserelay keeps trying."
            )
    if refused := stats.keys_failed and waiting_keys.count_failed(tx):
        return f"Salesforce has refused {counted(refused, 'key')} twice. caserelay keeps trying."
    if stats.waits_for_reconcile:
        return "After downtime or a restore, earlier closures wait until their Cases' receipts are read."
    return None


def _is_passing(look: Look, stage: StageName, failing_since: datetime) -> bool:
    """Even a healthy workforce API fails now and then, and the retry succeeds."""
    has_lasted = (look.tx.now - failing_since).total_seconds() >= look.settings.alert_after / 4
    return stage is StageName.DELIVERY and not (has_lasted and look.tx.gate.failure_streak > 1)
