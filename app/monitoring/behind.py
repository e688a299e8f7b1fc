"""Describes a stage that makes progress, but whose oldest work has waited longer than ALERT_AFTER."""

from datetime import datetime, timedelta

from sqlalchemy import func, select

from app.callouts import counters
from app.callouts.records import State
from app.core.steps import NextStep
from app.core.times import span
from app.core.words import counted
from app.db import Tx
from app.db.schema import callouts, lookups
from app.monitoring.problem import DOCTOR, PERIODIC_JOBS, Look, ProblemWords
from app.monitoring.stages import Stage, StageName, recent_minutes
from app.monitoring.status import LIVE
from app.workforce.replies import Outcome

# A stage that is behind becomes a problem after this many times ALERT_AFTER.
PROBLEM_AFTER = 5

# For each stage that has a queue: what waits, what it waits for, and the counter of those that have left.
QUEUES = {
    StageName.LOOKUP: ("Case", "read from Salesforce", counters.LOOKUPS_DONE),
    StageName.DELIVERY: ("closure", "delivered", counters.DELIVERED),
    StageName.WRITEBACK: ("key", "written to Salesforce", counters.KEYS_DONE),
}


def words(look: Look, stage: Stage | None, times: int = 1) -> ProblemWords | None:
    """None unless the stage's oldest work has waited `times` ALERT_AFTER, and the stage is not stuck."""
    now, alert_after = look.tx.now, look.settings.alert_after
    if stage is None or stage.waiting_since is None or stage.is_stuck(now, alert_after):
        return None
    behind_since, outage_ended_at = stage.waiting_since, look.tx.gate.outage_ended_at
    if times > 1 and stage.name is StageName.DELIVERY and outage_ended_at:
        # The outage had its own alert. Its backlog gets another only if it does not clear.
        behind_since = max(behind_since, outage_ended_at)
    if (now - behind_since).total_seconds() < times * alert_after:
        return None

    noun, done, counter = QUEUES[stage.name]
    since = recent_minutes(look.tx, look.settings)
    recent, minutes = counters.totals_since(look.tx, since), (now - since) / timedelta(minutes=1)
    arrived = (
        recent[counters.DELIVERED]
        if stage.name is StageName.WRITEBACK
        else _arrived(look.tx, stage.name, since)
    )
    summary = (
        f"{stage.name.capitalize()} is behind, with {counted(stage.waiting, noun)} waiting, "
        f"the oldest for {span(now - stage.waiting_since)}. "
        f"Each minute, about {_rate(arrived / minutes)} arrive and {_rate(recent[counter] / minutes)} are "
        f"{done}."
    )
    outlook = _outlook(stage.waiting, (recent[counter] - arrived) / minutes)
    if stage.name is not StageName.DELIVERY:
        cause = "Salesforce is answering slowly, or a bulk close or a backfill has made a long queue."
        return ProblemWords(summary, f"{outlook} {cause}", [DOCTOR, PERIODIC_JOBS], stage.waiting_since)
    step = NextStep(
        label="See the errors", command="caserelay callouts list --state retrying", page="/#causes"
    )
    return ProblemWords(
        summary, f"{outlook} {_what_limits_delivery(look, recent)}", [step], stage.waiting_since
    )


def _outlook(waiting: int, fewer_each_minute: float) -> str:
    if fewer_each_minute <= 0:
        return "Nothing is lost, but at these rates the queue will not clear."
    length = span(timedelta(minutes=waiting / fewer_each_minute))
    return f"Nothing is lost, and at these rates the queue will clear in about {length}."


def _what_limits_delivery(look: Look, recent: dict[str, int]) -> str:
    stats, requests = look.stats, sum(recent[outcome] for outcome in Outcome)
    facts = []
    if requests:
        failed, seconds = requests - recent[Outcome.SUCCESS], recent[counters.DURATION_MS] / requests / 1000
        facts.append(
            f"Of the last {counted(requests, 'request')} to the workforce API, {failed:,} failed, "
            f"and the average one took {seconds:.1f} s."
        )
    if stats.rate_limit:
        facts.append(
            f"CASERELAY_WORKFORCE_RATE_LIMIT allows {_rate(stats.rate_limit * 60)} requests a minute."
        )
    if stats.window < stats.limit:
        facts.append(
            f"Because of failures, the concurrency limit is down from {stats.limit} to {stats.window}."
        )
    facts.append(
        "If you cannot wait, give these figures to the API's owners, and ask whether it can take more "
        "requests than CASERELAY_MAX_RUNNING_JOBS allows."
    )
    return " ".join(facts)


def _arrived(tx: Tx, stage: StageName, since: datetime) -> int:
    """Ids grow with time, so only the new rows are read."""
    table = lookups if stage is StageName.LOOKUP else callouts
    last_before = select(table.c.id).where(table.c.created_at < since).order_by(table.c.id.desc()).limit(1)
    new = select(func.count()).where(table.c.id > (tx.scalar(last_before) or 0))
    if table is callouts:
        new = new.where(callouts.c.source.in_(LIVE), callouts.c.state.not_in((State.HELD, State.CANCELLED)))
    return int(tx.scalar(new))


def _rate(per_minute: float) -> str:
    return f"{per_minute:,.0f}" if per_minute >= 10 else f"{round(per_minute, 1):g}"
