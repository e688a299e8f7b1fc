"""A callout's timeline: the closure, each attempt, what people did, and the write-back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from app.callouts.received import Evidence
from app.callouts.records import State, Writeback
from app.callouts.views import CalloutDetail
from app.core.times import span
from app.db.audit import AuditEntry
from app.operations.agents import USER_ID
from app.operations.explain import about_key
from app.web.console.rendering import duration, words
from app.workforce.replies import Outcome

_OUTCOMES = {
    None: ("busy", "is out now"),
    Outcome.SUCCESS: ("good", "was accepted"),
    Outcome.ERROR: ("warn", "failed"),
    Outcome.REJECTED: ("bad", "was rejected"),
    Outcome.UNKNOWN: ("warn", "has no known outcome, so the API may have received it"),
}
_DELIVERED_BY = {
    Evidence.RECEIPT: "Delivered, as the receipt on the Case shows",
    Evidence.OPERATOR: "Delivered, as an operator has confirmed",
}
_ACTIONS = {
    "resend": "Released or resent",
    "force_resend": "Resent by force",
    "resend_refused": "Refused: a resend that was requested",
    "resend_lost": "Found missing from the export, and resent",
    "cancel": "Cancelled",
    "mark_delivered": "Marked as delivered",
    "try_now": "Tried at once",
    "void": "Voided",
    "undo_void": "The void was undone",
    "change_agent": "Agent changed",
    "retry_writeback": "Write-back retried",
}
_KEY_TONES = {
    Writeback.PENDING: "ahead",
    Writeback.WRITTEN: "good",
    Writeback.FAILED: "bad",
    Writeback.SKIPPED: "quiet",
}


@dataclass(frozen=True)
class TimelineEntry:
    at: datetime | None
    tone: str
    title: str
    note: str | None = None
    error: str | None = None
    response: str | None = None


def timeline(
    callout: CalloutDetail, audit_entries: list[AuditEntry], names: Mapping[str, str]
) -> list[TimelineEntry]:
    """`names` are those of the users whose ids the entries have."""
    actions = [_action(entry, names) for entry in reversed(audit_entries)]
    steps = [
        TimelineEntry(callout.closed_at, "quiet", "Closed in Salesforce"),
        TimelineEntry(callout.created_at, "quiet", "Recorded", f"source: {words(callout.source)}"),
        *sorted([*actions, *_attempts(callout)], key=lambda step: step.at or callout.created_at),
    ]
    if callout.next_attempt_at:
        steps.append(
            TimelineEntry(callout.next_attempt_at, "ahead", f"Attempt {callout.attempt_count + 1} is due")
        )
    # During a forced resend, the write-back that is stored belongs to the earlier delivery.
    if callout.writeback and callout.state is State.DELIVERED:
        tone, title = _KEY_TONES[callout.writeback], about_key(callout.writeback, callout.no_key).rstrip(".")
        at = callout.written_at if callout.writeback is Writeback.WRITTEN else None
        steps.append(TimelineEntry(at, tone, title, error=callout.writeback_error))
    return steps


def _agent(user_id: str, name: str | None) -> str:
    return f"{name} ({user_id})" if name else user_id


def _action(entry: AuditEntry, names: Mapping[str, str]) -> TimelineEntry:
    detail = USER_ID.sub(lambda found: _agent(found[0], names.get(found[0])), entry.detail)
    note = detail if entry.callout_id else f"as part of a bulk action, in a batch of {detail}"
    return TimelineEntry(
        entry.at, "quiet", f"{_ACTIONS.get(entry.action, entry.action)} by {entry.actor}", note
    )


def _attempts(callout: CalloutDetail) -> Iterator[TimelineEntry]:
    idle_since = callout.created_at
    for attempt in callout.attempts:
        tone, outcome = _OUTCOMES[attempt.outcome]
        if attempt.outcome is Outcome.SUCCESS and attempt.evidence is not Evidence.REPLY:
            note = attempt.agent_id and f"for {_agent(attempt.agent_id, attempt.agent_name)}"
            yield TimelineEntry(attempt.started_at, tone, _DELIVERED_BY[attempt.evidence], note)
            continue
        note = f"waited {span(attempt.started_at - idle_since)}"
        if attempt.duration_ms is not None:
            note += f", took {duration(attempt.duration_ms)}"
        if attempt.agent_id:
            note = f"for {_agent(attempt.agent_id, attempt.agent_name)}; {note}"
        title = f"Attempt {attempt.number} {outcome}"
        yield TimelineEntry(attempt.started_at, tone, title, note, attempt.error, attempt.response)
        idle_since = attempt.started_at + timedelta(milliseconds=attempt.duration_ms or 0)
