"""Turns a callout's stored reason into plain words."""

from typing import NamedTuple

from app.trigger import decisions
from app.trigger.diff import ASKING, rule_of
from app.trigger.events import explanation_of


class Words(NamedTuple):
    explanation: str
    advice: str


BY_ITSELF = "It goes on by itself; if it does not, run `caserelay status`."
_NAME_THE_AGENT = "Run `caserelay resend {id} --agent USER_ID` with the agent's id, or cancel it."
_RESEND_IF_MISSING = "If the API does not have it, run `caserelay resend {id}`; otherwise cancel it."

# For each reason to hold a callout: the cause, and how to end the hold.
_HOLDS = {
    decisions.NO_CLOSER: Words("nothing says who closed the Case", _NAME_THE_AGENT),
    decisions.NOT_IN_HISTORY: Words("neither the Case nor its history says who closed it", _NAME_THE_AGENT),
    decisions.UNDATED: Words(
        "the Case was seen closed, but the org does not show when it was closed",
        "If it counts, run `caserelay resend {id}`; otherwise cancel it.",
    ),
    decisions.IN_THE_FUTURE: Words(
        "its closure time is in the future",
        "Check this host's clock, then run `caserelay resend {id}` or cancel it.",
    ),
    decisions.HIDDEN_USER: Words(
        "the org does not show its agent, whose user type is therefore unknown",
        "Give the integration user View All Users, or set CASERELAY_AGENT_USER_TYPES=any, "
        "or run `caserelay resend {id}`.",
    ),
    decisions.HIDDEN_CASE: Words(
        "the org does not show the Case, so CASERELAY_CASE_FILTER cannot judge it",
        "Give the integration user View All on Case, or run `caserelay resend {id}`. "
        "If the Case is deleted and does not count, cancel it.",
    ),
    decisions.LATER_RECEIPT: Words(
        "the Case has a receipt for a later closure that this database did not send, "
        "so this one was probably sent too",
        _RESEND_IF_MISSING,
    ),
    decisions.KEY_WITHOUT_RECEIPT: Words(
        "it is from before this database's first start, and the Case already has a key", _RESEND_IF_MISSING
    ),
    ASKING: Words(ASKING, BY_ITSELF),
}


def hold_words(reason: str, callout_id: int | None = None) -> Words:
    # Any other reason has its advice after a semicolon, or else lacks an agent.
    own_cause, _, own_advice = reason.partition("; ")
    other = Words(
        own_cause, sentence(own_advice[:1].upper() + own_advice[1:]) if own_advice else _NAME_THE_AGENT
    )
    cause, advice = _HOLDS.get(reason, other)
    return Words(cause, advice.format(id=callout_id or "ID"))


def in_words(reason: str | None) -> str | None:
    """A callout's reason, with a sentence in place of a rule's name."""
    rule = rule_of(reason)
    return f"Left out. {explanation_of(rule)}" if rule else reason


def sentence(reason: str | None) -> str:
    return f"{(reason or 'no reason was recorded').rstrip('.')}."
