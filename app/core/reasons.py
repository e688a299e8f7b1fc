"""Why a closure is not sent, or a key not written, as codes. `app.core.wording` has their words.

Codes are stored and public, so none is ever renamed. No two of them are spelt alike.
"""

from enum import StrEnum


class Why(StrEnum):
    """Why a change is no closure, or a rule leaves a closure out."""

    OPEN = "open"
    ALREADY_CLOSED = "already_closed"
    NO_STATUS_CHANGE = "no_status_change"
    DELETED = "deleted"
    UNDELETED = "undeleted"
    OTHER_OBJECT = "other_object"

    MERGED = "merged"
    IGNORED_STATUS = "ignored_status"
    IGNORED_AGENT = "ignored_agent"
    NOT_AN_AGENT = "not_an_agent"
    FILTERED = "filtered"
    REPEAT = "repeat"
    TOO_OLD = "too_old"
    ALREADY_SENT = "already_sent"
    HAS_KEY = "has_key"
    SELFTEST = "selftest"


# A callout with one of these reasons was cancelled by a rule.
RULES = tuple(why.value for why in Why)


class Need(StrEnum):
    """What the org must be asked before a closure can go."""

    CASE = "case_unread"
    FILTER = "filter_unjudged"
    HISTORY = "history_unread"
    USER = "user_unknown"
    RECEIPT = "receipt_unread"
    FIELDS = "fields_unread"


class Held(StrEnum):
    """Why a callout is held."""

    NO_CLOSER = "no_closer"
    NOT_IN_HISTORY = "not_in_history"
    EMPTY_AGENT_FIELD = "empty_agent_field"
    IN_THE_FUTURE = "in_the_future"
    HIDDEN_USER = "hidden_user"
    HIDDEN_CASE = "hidden_case"
    HIDDEN_FIELDS = "hidden_fields"
    EMPTY_USER_FIELD = "empty_user_field"
    LATER_RECEIPT = "later_receipt"
    KEY_WITHOUT_RECEIPT = "key_without_receipt"
    KEY_REPLACED = "key_replaced"
    FORCED_BEFORE_GAP = "forced_before_gap"
    TOO_MANY = "too_many"
    ASKING = "asking"

    @classmethod
    def _missing_(cls, value: object) -> "Held | None":
        """Operators type these in any letter case, and with hyphens."""
        return cls.__members__.get(str(value).strip().upper().replace("-", "_"))


# With these reasons, the Case's key or receipt suggests a delivery that no attempt shows.
PROBABLY_SENT = (Why.HAS_KEY, Held.LATER_RECEIPT, Held.KEY_WITHOUT_RECEIPT, Held.KEY_REPLACED)
# Holds that may end by themselves, so the org is asked again.
PASSING_HOLDS = (Held.IN_THE_FUTURE, Held.HIDDEN_USER, Held.HIDDEN_CASE)
# Holds for a value of WORKFORCE_FIELDS. They are found when a callout is claimed, and not by the trigger.
FIELD_HOLDS = (Held.HIDDEN_FIELDS, Held.EMPTY_USER_FIELD)


class Stopped(StrEnum):
    """Why a callout is retrying, failed or cancelled, other than by a rule."""

    ERROR = "error"
    BUDGET_SPENT = "budget_spent"
    BY_OPERATOR = "by_operator"
    SAME_CLOSURE = "same_closure"


class NoKey(StrEnum):
    """Why a delivered callout puts no key on its Case."""

    NOT_GIVEN = "not_given"
    NO_REPLY = "no_reply"
    LATER_CLOSURE = "later_closure"
    CASE_DELETED = "case_deleted"
    GIVEN_UP = "given_up"


class EventNote(StrEnum):
    """What an event did to a callout."""

    NEW = "new_closure"
    RELEASED = "closer_named"
    NO_AGENT = "no_agent"
    IN_DOUBT = "in_doubt"
    BY_RECEIPT = "delivered_by_receipt"
    KNOWN = "already_recorded"
    CORRECTED = "agent_corrected"
    DISPUTED = "other_agent"
    OVERFLOW = "overflow"
