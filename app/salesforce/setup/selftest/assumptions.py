"""What the service assumes of an org, and what follows where an org differs."""

from typing import NamedTuple

from app.salesforce.setup.fixes import DEPLOY, TRACK_STATUS


class Assumption(NamedTuple):
    statement: str
    if_so: str
    if_not: str
    # Whether the service fails without it. A name means: unless that other assumption is confirmed.
    needed: bool | str = True


ASSUMPTIONS = {
    "view_all": Assumption(
        "The integration user sees every Case",
        "Reconcile and `report` miss none.",
        "Reconcile and `report` miss the Cases that are not shared. Assign Caserelay_Integration.",
    ),
    "users": Assumption(
        "The integration user can read other users",
        "Agents can be told from customers.",
        "Closures are held. Grant View All Users, or set AGENT_USER_TYPES=any.",
    ),
    "flow": Assumption(
        "The Flow is active",
        "It runs when a Case closes.",
        "Closures get no stamps and no outbound message. Deploy it, and activate it in Setup, Flows.",
        needed=False,
    ),
    "own_cases": Assumption(
        "selftest can create, close and delete Cases",
        "The other assumptions can be tried.",
        "Little else can be tried.",
    ),
    "closed_date": Assumption(
        "Closing a Case sets ClosedDate to that moment",
        "Each closure has a time that identifies it.",
        "Closures may be held or missed. Check read access to ClosedDate, and this host's clock.",
    ),
    "reconcile": Assumption(
        "Reconcile's query finds a closed Case",
        "A closure whose message is lost is still sent.",
        "A closure whose message is lost is never sent.",
    ),
    "stamps": Assumption(
        "The Flow stamps a Case with ClosedDate and its closer",
        "The closer is known even after an edit or a reopen.",
        "Closers must come from history. Activate the Flow, and let the stamps past your validation rules.",
        needed="history",
    ),
    "history": Assumption(
        "History records each closure and its closer",
        "A closure is found even if it is reopened unseen.",
        f"Closers must come from the stamps, and of two closures in a row one may be lost. {TRACK_STATUS}",
        needed="stamps",
    ),
    "history_time": Assumption(
        "A closure's history row is dated within 2 s of ClosedDate",
        "The two are known for one closure.",
        "The service still joins them, at the cost of more lookups.",
        needed=False,
    ),
    "history_labels": Assumption(
        "History holds statuses untranslated",
        "The service knows each of them.",
        "The service reads the translations in the integration user's language. `doctor` lists any others.",
        needed=False,
    ),
    "history_by_date": Assumption(
        "History can be queried by date",
        "Reconcile reads it with one call.",
        "The service reads it Case by Case, which costs more calls.",
        needed=False,
    ),
    "key": Assumption(
        "A closed Case takes a key, and then shows that it has one",
        "Keys reach their Cases, and a backfill skips those.",
        "Closures are sent, but their keys stay in the service's database.",
    ),
    "receipt": Assumption(
        "The receipt is written with the key",
        "A lost or restored database does not send the closure again.",
        f"A lost or restored database may send closures again. {DEPLOY}",
        needed=False,
    ),
    "owner": Assumption(
        "Writing a key leaves the owner as it is",
        "Write-back reassigns nothing.",
        "Each key would reassign its Case. Exempt the integration user from the automation that does it.",
    ),
    "reopen": Assumption(
        "Reopening a Case clears ClosedDate",
        "An open Case shows no closure.",
        "The service goes by IsClosed, so nothing is sent twice.",
        needed=False,
    ),
    "reclose": Assumption(
        "Closing a Case again sets a new ClosedDate",
        "The second closure is sent as one of its own.",
        "Only history shows the second closure, so it waits for reconcile, and is lost without history.",
        needed="history",
    ),
    "closed_to_closed": Assumption(
        "A move between two closed statuses keeps ClosedDate",
        "It is not sent as a second closure.",
        "Only history shows that it is no second closure. Without history it is sent as one.",
        needed="history",
    ),
    "bulk": Assumption(
        "200 Cases can be closed, and given keys, in one call",
        "Write-back needs one call for 200 keys.",
        "The org's automation fails on that many. Write-back uses smaller calls, and so more of them.",
        needed=False,
    ),
    "message": Assumption(
        "Each closure is pushed to the running service",
        "Closures are sent without waiting for reconcile.",
        "Closures wait for reconcile. Check the Flow, Send Outbound Messages, and the queue in Setup, "
        "Outbound Messages. If nothing is meant to be pushed, set RECONCILE_ONLY.",
    ),
}
