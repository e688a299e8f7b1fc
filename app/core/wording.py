"""The words and next steps for each code of `app.core.reasons`. Nothing is decided by them."""

from collections.abc import Sequence
from typing import NamedTuple

from app.core.reasons import RULES, Held, Need, NoKey, Note, Stopped, Why
from app.core.steps import NextStep


class Wording(NamedTuple):
    cause: str  # a clause, in which {} stands for the detail that is stored with the code
    remedy: str = ""
    steps: tuple[NextStep, ...] = ()  # in which {} stands for the callout's id


class Told(NamedTuple):
    """What became of one closure, and what to do about it."""

    words: str
    guidance: str = ""
    steps: Sequence[NextStep] = ()


RESEND = NextStep(label="Resend it", command="caserelay resend {}", page="/callouts/{}")
NAME_AGENT = NextStep(label="Name its agent", command="caserelay resend {} --agent USER_ID", page=RESEND.page)
CANCEL = NextStep(label="Cancel it", command="caserelay cancel {}", page=RESEND.page)

MARK_DELIVERED = NextStep(
    label="Mark it as delivered", command="caserelay mark-delivered {} --reason REASON", page=RESEND.page
)

_IF_MISSING = "ask the API's owners. If they have it, mark it as delivered. If not, release it"
_ONE_OF_THREE = MARK_DELIVERED, RESEND, CANCEL
_EITHER = RESEND, CANCEL

WORDING: dict[str, Wording] = {
    Why.OPEN: Wording("the Case is open"),
    Why.ALREADY_CLOSED: Wording("the Case was already closed before this change"),
    Why.NO_STATUS_CHANGE: Wording("the change did not touch the status"),
    Why.DELETED: Wording("the record was deleted"),
    Why.UNDELETED: Wording("the Case was restored from the recycle bin, which closes nothing"),
    Why.OTHER_OBJECT: Wording("the record is not a Case"),
    Why.MERGED: Wording("the Case was merged into another"),
    Why.IGNORED_STATUS: Wording("its status is in CASERELAY_IGNORED_STATUSES"),
    Why.IGNORED_AGENT: Wording("its closer or agent is in CASERELAY_IGNORED_AGENTS"),
    Why.NOT_AN_AGENT: Wording("its user's type is not in CASERELAY_AGENT_USER_TYPES"),
    Why.FILTERED: Wording("the Case does not match CASERELAY_CASE_FILTER"),
    Why.REPEAT: Wording("it is a repeat of its agent's closure of the Case, within CASERELAY_REPEAT_WINDOW"),
    Why.TOO_OLD: Wording("it was closed before sending began, or has been pruned", "a backfill can send it"),
    Why.ALREADY_SENT: Wording("the Case has a receipt for this closure, so it was sent before"),
    Why.HAS_KEY: Wording(
        "it is from before sending began, and the Case has a key, so it was probably sent then"
    ),
    Why.SELFTEST: Wording("`caserelay selftest` created the Case, so none of its closures is sent"),
    Need.CASE: Wording("the closure waits for the Case to be read from the org"),
    Need.FILTER: Wording("the closure waits for the org to apply CASERELAY_CASE_FILTER"),
    Need.HISTORY: Wording(
        "the closure waits for the Case's history, to be sure of its closer and its status"
    ),
    Need.USER: Wording("the closure waits for the org to say whether its user is an agent"),
    Need.RECEIPT: Wording(
        "the closure waits for the Case's receipt to be read from the org, "
        "which shows whether it was sent before downtime or a restore"
    ),
    Need.FIELDS: Wording("the closure waits for the org to give the values in CASERELAY_WORKFORCE_FIELDS"),
    Held.NO_CLOSER: Wording("the closer is unknown", "", (NAME_AGENT, CANCEL)),
    Held.NOT_IN_HISTORY: Wording(
        "the closer is unknown, and CaseHistory does not name one", "", (NAME_AGENT, CANCEL)
    ),
    Held.EMPTY_AGENT_FIELD: Wording("{} names no user", "", (NAME_AGENT, CANCEL)),
    Held.IN_THE_FUTURE: Wording(
        "its closure time is in the future", "check this host's clock, then resend or cancel it", _EITHER
    ),
    Held.HIDDEN_USER: Wording(
        "the org does not show its agent",
        "give the integration user View All Users, or set CASERELAY_AGENT_USER_TYPES=any, or resend it",
        _EITHER,
    ),
    Held.HIDDEN_CASE: Wording(
        "the org does not show the Case, so CASE_FILTER cannot judge it",
        "give the integration user View All on Case, or resend it",
        _EITHER,
    ),
    Held.HIDDEN_FIELDS: Wording(
        "the org does not show the Case, so its fields cannot be read",
        "give the integration user View All on Case, or resend it with them empty",
        _EITHER,
    ),
    Held.EMPTY_USER_FIELD: Wording(
        "its agent's {} is empty or hidden", "fill it in on the user, then resend it", _EITHER
    ),
    Held.LATER_RECEIPT: Wording(
        "the Case has a receipt for a later closure that this database did not send, "
        "so this one was probably sent too",
        _IF_MISSING,
        _ONE_OF_THREE,
    ),
    Held.KEY_WITHOUT_RECEIPT: Wording(
        "it is from before this database's first start, and the Case already has a key",
        _IF_MISSING,
        _ONE_OF_THREE,
    ),
    Held.KEY_REPLACED: Wording(
        "it is from before sending began, and a later closure's key hides whether it was sent then",
        _IF_MISSING,
        _ONE_OF_THREE,
    ),
    Held.FORCED_BEFORE_GAP: Wording(
        "its forced resend was waiting before downtime or a restore, and may have gone since",
        "ask the API's owners. If the resend arrived, mark it as delivered. If not, release it",
        _ONE_OF_THREE,
    ),
    Held.TOO_MANY: Wording(
        "its agent has more closures within an hour than CASERELAY_HOLD_ABOVE allows (too_many)",
        "resend it if it counts",
        _EITHER,
    ),
    Held.ASKING: Wording("its agent or a rule has changed, and the org is being asked"),
    Stopped.ERROR: Wording("{}"),
    Stopped.BUDGET_SPENT: Wording(
        "the outcome of 5 attempts is unknown, so the API may have counted it; "
        "ask its owners before you resend. The last: {}"
    ),
    Stopped.BY_OPERATOR: Wording("cancelled by {}"),
    Stopped.SAME_CLOSURE: Wording("it turned out to be the same closure as another callout's"),
    Stopped.OTHER: Wording("{}", "", _EITHER),
    NoKey.NOT_GIVEN: Wording("no key was found in the API's reply"),
    NoKey.NO_REPLY: Wording("it was marked as delivered, with no reply to take a key from"),
    NoKey.LATER_CLOSURE: Wording("a later closure has taken its place on the Case"),
    NoKey.CASE_DELETED: Wording("the Case is deleted, so the key was erased"),
    NoKey.GIVEN_UP: Wording("it was given up, since no STORAGE_KEY could read it"),
    Note.NEW: Wording("a new closure; it was queued"),
    Note.RELEASED: Wording("it settled a held callout, which was queued"),
    Note.NO_AGENT: Wording("a closure, but nothing in it says who closed the Case"),
    Note.IN_DOUBT: Wording("a closure, but it is held for an operator. Its callout says why"),
    Note.BY_RECEIPT: Wording("the Case's receipt shows that this closure was delivered before"),
    Note.KNOWN: Wording("this closure already has a callout"),
    Note.CORRECTED: Wording("it named the closer with more authority, and the callout's agent was changed"),
    Note.DISPUTED: Wording("it names another closer, but the callout had already been sent"),
    Note.OVERFLOW: Wording("Salesforce left changes unreported; reconcile finds them if an org is connected"),
}


def cause(code: str, detail: str | None = None) -> str:
    return WORDING[code].cause.format(detail or "not recorded")


def in_words(code: str | None, detail: str | None = None) -> str | None:
    """A callout's reason, for a list, an export or the org's copy."""
    if code is None:
        return None
    words = "; ".join(filter(None, (cause(code, detail), WORDING[code].remedy)))
    return f"left out: {words}" if code in RULES else words


def sentence(clause: str) -> str:
    return clause and f"{clause[0].upper()}{clause[1:].rstrip('.')}."


def for_callout(callout_id: int | str, *steps: NextStep) -> list[NextStep]:
    return [
        NextStep(
            label=step.label,
            command=step.command and step.command.format(callout_id),
            page=step.page and step.page.format(callout_id),
        )
        for step in steps
    ]
