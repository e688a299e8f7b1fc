"""The actions that an operator can take on callouts, and which callouts each of them applies to."""

from enum import Enum, StrEnum
from typing import NamedTuple

from app.callouts.received import Received
from app.callouts.records import State
from app.callouts.views import Filter
from app.core.words import counted
from app.operations.standings import Standing


class Verb(StrEnum):
    """Each value is the action's name in the audit log."""

    RESEND = "resend"
    FORCE = "force_resend"
    RESEND_LOST = "resend_lost"
    CANCEL = "cancel"
    MARK_DELIVERED = "mark_delivered"
    VOID = "void"
    UNDO_VOID = "undo_void"
    RETRY_WRITEBACK = "retry_writeback"

    @property
    def sends(self) -> bool:
        return self in (Verb.RESEND, Verb.FORCE, Verb.RESEND_LOST)

    @property
    def needs_reason(self) -> bool:
        """These change the totals that bonuses are paid from, with no request to show for it."""
        return self in (Verb.VOID, Verb.MARK_DELIVERED)


class VerbWording(NamedTuple):
    """{} stands for a number of callouts, such as "3 callouts"."""

    to_do: str
    done: str
    effect: str


WORDING = {
    Verb.RESEND: VerbWording("Resend {}", "Queued {}", "They will be sent to the workforce API at once."),
    Verb.FORCE: VerbWording(
        "Force a resend of {}", "Queued a forced resend of {}", "They will be sent after any new closures."
    ),
    Verb.RESEND_LOST: VerbWording("Resend {}", "Queued {} that the export lacked", ""),
    Verb.CANCEL: VerbWording(
        "Cancel {}",
        "Cancelled {}",
        "They will not be sent, and will not count, unless you resend them. "
        "If one is a forced resend, its earlier delivery still counts.",
    ),
    Verb.MARK_DELIVERED: VerbWording(
        "Mark {} as delivered",
        "Marked {} as delivered",
        "They will count for their agents, and nothing will be sent. "
        "Do this only if the workforce API's owners have confirmed that they have these closures.",
    ),
    Verb.VOID: VerbWording(
        "Void {}",
        "Voided {}",
        "caserelay will stop counting them. The workforce API counts them until its owners remove them, so "
        "send them the list of corrections.",
    ),
    Verb.UNDO_VOID: VerbWording(
        "Undo the void of {}", "Undid the void of {}", "They will count again. Nothing is sent."
    ),
    Verb.RETRY_WRITEBACK: VerbWording(
        "Retry the write-back of {}",
        "Queued the write-back of {}",
        "caserelay will try again to write their keys to Salesforce. Nothing is sent to the workforce API.",
    ),
}


class Obstacle(Enum):
    """Why an action does not apply to a callout: what the callout is, and what to do instead."""

    SENDING = "being sent right now", "Wait for the reply, and then try again."
    NO_AGENT = "without an agent", "Name the user who closed the Case, on the callout's page or with --agent."
    HELD = "held", "To release held callouts, select that state."
    CANCELLED = "cancelled", "To include cancelled callouts, select that state."
    NEEDS_FORCE = "already delivered", "Only a forced resend sends a closure that the workforce API has."
    LATELY_FORCED = "part of a forced resend from the last hour", "To force one again, select it by itself."
    NEEDS_VOID = "already delivered", "To take a delivered closure out of the totals, void it."
    NEEDS_CANCEL = "not delivered", "Only a delivered callout can be voided. Cancel an unsent one instead."
    ALREADY_DELIVERED = "already delivered", ""
    ALREADY_CANCELLED = "already cancelled", ""
    VOIDED = "voided", ""
    NOT_VOIDED = "not voided", ""

    def refusal(self, callout_id: int) -> str:
        what, advice = self.value
        return f"callout {callout_id} is {what}. {advice}".rstrip(". ")

    def left_alone(self, count: int) -> str:
        what, advice = self.value
        verb, because = ("is", "it is") if count == 1 else ("are", "they are")
        return f"{counted(count, 'callout')} {verb} not included, because {because} {what}. {advice}".strip()


def why_not(verb: Verb, callout: Standing, matching: Filter) -> Obstacle | None:
    """A selection takes held and cancelled callouts only if it names their state, or the callouts."""
    if verb is Verb.RETRY_WRITEBACK:
        return None
    if verb is Verb.UNDO_VOID:
        return None if callout.voided else Obstacle.NOT_VOIDED
    if callout.voided:
        return Obstacle.VOIDED
    if callout.sending:
        return Obstacle.SENDING
    is_delivered, is_cancelled = callout.state is State.DELIVERED, callout.state is State.CANCELLED
    if verb in (Verb.CANCEL, Verb.VOID):
        if is_cancelled:
            return Obstacle.ALREADY_CANCELLED
        if verb is Verb.CANCEL:
            return Obstacle.NEEDS_VOID if is_delivered else None
        return None if callout.received is Received.YES else Obstacle.NEEDS_CANCEL
    if is_delivered and verb in (Verb.RESEND, Verb.MARK_DELIVERED):
        return Obstacle.NEEDS_FORCE if verb.sends else Obstacle.ALREADY_DELIVERED
    if not callout.has_agent:
        return Obstacle.NO_AGENT
    if verb is Verb.MARK_DELIVERED or matching.callout_ids is not None:
        return None
    if callout.state in (State.HELD, State.CANCELLED):
        return None if matching.state is callout.state else Obstacle[callout.state.name]
    # A forced resend that is waiting, or has failed.
    return Obstacle.NEEDS_FORCE if verb is Verb.RESEND and callout.received is Received.YES else None
