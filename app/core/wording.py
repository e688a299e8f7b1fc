"""The words and next steps for each code of `app.core.reasons`. Nothing is decided by them."""

from collections.abc import Sequence
from typing import NamedTuple

from app.core.reasons import RULES, EventNote, Held, Need, NoKey, Stopped, Why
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
RELEASE = RESEND.model_copy(update={"label": "Release it"})
NAME_AGENT = NextStep(label="Name its agent", command="caserelay resend {} --agent USER_ID", page=RESEND.page)
CANCEL = NextStep(label="Cancel it", command="caserelay cancel {}", page=RESEND.page)

MARK_DELIVERED = NextStep(
    label="Mark it as delivered", command="caserelay mark-delivered {} --reason REASON", page=RESEND.page
)

_IF_MISSING = (
    "ask the workforce API's owners whether they have this closure. If they do, mark the callout as "
    "delivered. If they do not, release it"
)
_WHO = (
    "find out who closed the Case, and name that agent on the callout's page. "
    "If nobody should be credited, cancel it"
)
_ONE_OF_THREE = MARK_DELIVERED, RELEASE, CANCEL
_EITHER = RELEASE, CANCEL

WORDING: dict[str, Wording] = {
    Why.OPEN: Wording("the Case is open"),
    Why.ALREADY_CLOSED: Wording("the Case was already closed before this change"),
    Why.NO_STATUS_CHANGE: Wording("the change did not touch the status"),
    Why.DELETED: Wording("the record was deleted"),
    Why.UNDELETED: Wording("the Case was restored from the recycle bin, which closes nothing"),
    Why.OTHER_OBJECT: Wording("the record is not a Case"),
    Why.MERGED: Wording("the Case was merged into another"),
    Why.IGNORED_STATUS: Wording("its status is in CASERELAY_IGNORED_STATUSES"),
    Why.IGNORED_AGENT: Wording(
        "the user who closed it, or would be credited, is in CASERELAY_IGNORED_AGENTS"
    ),
    Why.NOT_AN_AGENT: Wording("the user who closed it is not an agent, by CASERELAY_AGENT_USER_TYPES"),
    Why.FILTERED: Wording("the Case does not match CASERELAY_CASE_FILTER"),
    Why.REPEAT: Wording("the same agent closed the same Case within CASERELAY_REPEAT_WINDOW"),
    Why.TOO_OLD: Wording(
        "it was closed before sending began, or longer ago than callouts are kept", "a backfill can send it"
    ),
    Why.ALREADY_SENT: Wording("the Case has a receipt for this closure, so it was sent before"),
    Why.HAS_KEY: Wording(
        "the Case was closed before sending began and already has a key, so your old system probably sent it"
    ),
    Why.SELFTEST: Wording("`caserelay selftest` created the Case, so none of its closures is sent"),
    Need.CASE: Wording("the closure is waiting for caserelay to read its Case from Salesforce"),
    Need.FILTER: Wording("the closure is waiting for Salesforce to apply CASERELAY_CASE_FILTER"),
    Need.HISTORY: Wording("the closure is waiting for the Case's history, which shows who closed it"),
    Need.USER: Wording("the closure is waiting for Salesforce to say whether its user is an agent"),
    Need.RECEIPT: Wording(
        "the closure is waiting for caserelay to read the Case's receipt, "
        "which shows whether it was sent before downtime or a restore"
    ),
    Need.FIELDS: Wording(
        "the closure is waiting for the values of CASERELAY_WORKFORCE_FIELDS from Salesforce"
    ),
    Held.NO_CLOSER: Wording("nothing shows who closed the Case", _WHO, (NAME_AGENT, CANCEL)),
    Held.NOT_IN_HISTORY: Wording(
        "nothing shows who closed the Case, not even its history", _WHO, (NAME_AGENT, CANCEL)
    ),
    Held.EMPTY_AGENT_FIELD: Wording(
        "the Case's field {}, which names the agent to credit, holds no user",
        "name the agent on the callout's page. If nobody should be credited, cancel it",
        (NAME_AGENT, CANCEL),
    ),
    Held.IN_THE_FUTURE: Wording(
        "the closure is dated in the future",
        "check the sender's clock and this host's. The callout is sent when its time comes, unless you "
        "release or cancel it first",
        _EITHER,
    ),
    Held.HIDDEN_USER: Wording(
        "the integration user cannot see the user who closed the Case, who may not be an agent",
        "give the integration user View All Users, and the hold ends by itself. If you know that the user "
        "is an agent, you can release the callout now",
        _EITHER,
    ),
    Held.HIDDEN_CASE: Wording(
        "the integration user cannot see the Case, so CASERELAY_CASE_FILTER cannot be applied",
        "give the integration user View All on Case, and the hold ends by itself. If you know that the "
        "closure counts, you can release the callout now",
        _EITHER,
    ),
    Held.HIDDEN_FIELDS: Wording(
        "the integration user cannot see the Case, so the fields for the request cannot be read",
        "give the integration user View All on Case, and then release the callout. If you release it "
        "without that, those fields are sent empty",
        _EITHER,
    ),
    Held.EMPTY_USER_FIELD: Wording(
        "the request needs the agent's {}, which is empty or hidden",
        "fill in that field on the user in Salesforce, and then release the callout",
        _EITHER,
    ),
    Held.LATER_RECEIPT: Wording(
        "a later closure of the Case was sent before the database was restored, so this closure was "
        "probably sent too",
        _IF_MISSING,
        _ONE_OF_THREE,
    ),
    Held.KEY_WITHOUT_RECEIPT: Wording(
        "the Case was closed before caserelay started and already has a key, so your old system may have "
        "sent this closure",
        _IF_MISSING,
        _ONE_OF_THREE,
    ),
    Held.KEY_REPLACED: Wording(
        "the Case was closed before caserelay started, so your old system may have sent this closure. "
        "The Case's key cannot show that, because it is now a later closure's",
        _IF_MISSING,
        _ONE_OF_THREE,
    ),
    Held.FORCED_BEFORE_GAP: Wording(
        "its forced resend was waiting before downtime or a restore, and may have been sent since",
        "ask the workforce API's owners whether the resend arrived. If it did, mark the callout as "
        "delivered. If it did not, release it",
        _ONE_OF_THREE,
    ),
    Held.TOO_MANY: Wording(
        "its agent closed more Cases within an hour than CASERELAY_HOLD_ABOVE allows",
        "release the callouts if those closures were real work, and cancel them if they were a clean-up",
        _EITHER,
    ),
    Held.ASKING: Wording(
        "its agent or a rule has changed, so caserelay is asking Salesforce about the Case",
        "the hold ends by itself when Salesforce answers",
    ),
    Stopped.ERROR: Wording("{}"),
    Stopped.BUDGET_SPENT: Wording(
        "five requests got no clear answer, so the workforce API may already have received this closure. "
        "Ask its owners before you resend it. The last error: {}"
    ),
    Stopped.BY_OPERATOR: Wording("cancelled by {}"),
    Stopped.SAME_CLOSURE: Wording("it turned out to be the same closure as another callout's"),
    NoKey.NOT_GIVEN: Wording("no key was found in the API's reply"),
    NoKey.NO_REPLY: Wording("it was marked as delivered, with no reply to take a key from"),
    NoKey.LATER_CLOSURE: Wording("the Case gets the key of a later closure"),
    NoKey.CASE_DELETED: Wording("the Case is deleted, so the key was erased"),
    NoKey.GIVEN_UP: Wording("it was erased, because no CASERELAY_STORAGE_KEY could decrypt it"),
    EventNote.NEW: Wording("this is a new closure, and it was queued"),
    EventNote.RELEASED: Wording("this event ended the hold on a callout, which was then queued"),
    EventNote.NO_AGENT: Wording("this is a closure, but the event does not say who closed the Case"),
    EventNote.IN_DOUBT: Wording("this is a closure, but its callout is held. The callout's page says why"),
    EventNote.BY_RECEIPT: Wording("the Case's receipt shows that this closure was delivered before"),
    EventNote.KNOWN: Wording("this closure already has a callout"),
    EventNote.CORRECTED: Wording(
        "this event is a better source for who closed the Case, so the callout's agent was changed"
    ),
    EventNote.DISPUTED: Wording(
        "this event names another user as the closer, but the callout had already been sent"
    ),
    EventNote.OVERFLOW: Wording(
        "Salesforce made too many changes at once to report them. "
        "If an org is connected, reconcile finds them"
    ),
}


def cause(code: str, detail: str | None = None) -> str:
    return WORDING[code].cause.format(detail or "not recorded")


def in_words(code: str | None, detail: str | None = None) -> str | None:
    """A callout's reason, for a list, an export or the org's copy."""
    if code is None:
        return None
    remedy = sentence(WORDING[code].remedy)
    words = f"{cause(code, detail)}. {remedy}" if remedy else cause(code, detail)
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
