"""What the service assumes of an org, and what follows where an org differs."""

from typing import NamedTuple

from app.salesforce.setup.findings import DEPLOY, TRACK_STATUS


class Assumption(NamedTuple):
    statement: str
    if_not: str
    needed: bool = True  # whether the service fails without it
    unless: str | None = None  # another assumption that makes up for it


ASSUMPTIONS = {
    "view_all": Assumption(
        "The integration user sees every Case",
        "Assign Caserelay_Integration, or grant View All on Case.",
    ),
    "users": Assumption(
        "The integration user can read other users",
        "Grant View All Users, or set CASERELAY_AGENT_USER_TYPES=any.",
    ),
    "licences": Assumption(
        "The integration user can read users' licences",
        "Agentforce agents and other integrations' users are credited as people. Grant View All Profiles, "
        "or add those users to CASERELAY_IGNORED_AGENTS.",
        needed=False,
    ),
    "flow": Assumption(
        "The Flow is active",
        "Deploy the package, and activate the Flow's latest version in Setup, Flows.",
        needed=False,
    ),
    "own_cases": Assumption(
        "selftest can create, close and delete Cases",
        "Without that, selftest can check little else.",
    ),
    "closed_date": Assumption(
        "Closing a Case sets ClosedDate to that moment",
        "Closures may be held or missed. Check read access to ClosedDate, and this host's clock.",
    ),
    "reconcile": Assumption(
        "Reconcile's query finds a closed Case",
        "A closure whose message is lost is never sent.",
    ),
    "stamps": Assumption(
        "The Flow stamps a Case with ClosedDate and its closer",
        "caserelay must then find who closed each Case from its history. "
        "Activate the Flow, and let the stamps past your validation rules.",
        unless="history",
    ),
    "history": Assumption(
        "History records each closure and its closer",
        "caserelay must then rely on the stamps, and may miss a closure that is quickly reopened. "
        f"{TRACK_STATUS}",
        unless="stamps",
    ),
    "history_time": Assumption(
        "A closure's history row has the same time as ClosedDate",
        "The service still joins them, at the cost of more lookups.",
        needed=False,
    ),
    "history_labels": Assumption(
        "History holds statuses untranslated",
        "The service reads the translations in the integration user's language. `doctor` lists any others.",
        needed=False,
    ),
    "history_by_date": Assumption(
        "History can be queried by date",
        "The service reads it Case by Case, which costs more calls.",
        needed=False,
    ),
    "key": Assumption(
        "A closed Case takes a key, and then shows that it has one",
        "Closures are sent, but their keys stay in the service's database.",
    ),
    "receipt": Assumption(
        "The receipt is written with the key",
        f"A lost or restored database may send closures again. {DEPLOY}",
        needed=False,
    ),
    "owner": Assumption(
        "Writing a key leaves the owner as it is",
        "Each key would reassign its Case. Exempt the integration user from the automation that does it.",
    ),
    "reopen": Assumption(
        "Reopening a Case clears ClosedDate",
        "The service goes by IsClosed, so nothing is sent twice.",
        needed=False,
    ),
    "reclose": Assumption(
        "Closing a Case again sets a new ClosedDate",
        "Only history shows the second closure, so it waits for reconcile, and is lost without history.",
        unless="history",
    ),
    "closed_to_closed": Assumption(
        "A move between two closed statuses keeps ClosedDate",
        "Only history shows that it is no second closure. Without history it is sent as one.",
        unless="history",
    ),
    "bulk": Assumption(
        "200 Cases can be closed, and given keys, in one call",
        "The org's automation fails on that many. Write-back uses smaller calls, and so more of them.",
        needed=False,
    ),
    "message": Assumption(
        "Each closure is pushed to the running service",
        "Closures wait for reconcile. Check the Flow, Send Outbound Messages, and the queue in Setup, "
        "Outbound Messages. If nothing is meant to be pushed, set CASERELAY_RECONCILE_ONLY.",
    ),
}
