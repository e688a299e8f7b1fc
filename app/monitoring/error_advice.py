"""What a stuck stage's last error says of its cause. It only sharpens a problem's words."""

import re
from typing import NamedTuple

from app.callouts.results import WORKER_LOST
from app.monitoring.stages import NO_ORG
from app.workforce.tls import CHECK_CERTIFICATE

_LOGIN_REFUSED = re.compile(r"HTTP 40[013]")
# By the code that starts an error from Salesforce.
_ORG_ADVICE = {
    "QUERY_TIMEOUT": "Queries time out. If that lasts, ask Salesforce Support to index the field.",
    "UNABLE_TO_LOCK_ROW": "Something in Salesforce keeps Cases locked. Find that job, or wait for it to end.",
}


class Outage(NamedTuple):
    summary: str  # followed by "for 5 min"
    advice: str


# The errors that stop every call to Salesforce, by a pattern for their codes.
_ORG_OUTAGES = {
    NO_ORG: Outage(
        "No worker has had the Salesforce login",
        "Give a worker the CASERELAY_SALESFORCE_* settings, and restart it.",
    ),
    "LOGIN_FAILED": Outage(
        "Salesforce has refused caserelay's login",
        "Correct the CASERELAY_SALESFORCE_* login, and restart the service.",
    ),
    "ALLOWANCE_LOW|REQUEST_LIMIT_EXCEEDED": Outage(
        "Salesforce has had too few API calls left",
        "The org's daily API calls are nearly spent. Find what else uses them, or wait.",
    ),
    "TIMEOUT": Outage(
        "Calls to Salesforce have been timing out",
        "Check Salesforce's status page. If Salesforce is up, a query or a trigger on Case may be too slow.",
    ),
    r"NO_CONNECTION|SERVER_UNAVAILABLE|BAD_REPLY|HTTP_\d+": Outage(
        "Salesforce has been down or unreachable",
        "Check Salesforce's status page, and the network between Salesforce and this host.",
    ),
}


def of_org(error: str) -> str | None:
    return _ORG_ADVICE.get(error.partition(":")[0])


def of_org_outage(error: str) -> Outage | None:
    """A chain's error has the chain's name before the code."""
    found = (each for codes, each in _ORG_OUTAGES.items() if re.search(rf"(^|: )({codes})(:|$)", error))
    return next(found, None)


def of_api(error: str | None, status: int | None) -> tuple[str, str]:
    """A summary, which is followed by "for 5 min", and advice."""
    if error is None:
        return (
            "Delivery to the workforce API has been stuck",
            "Closures are due, but no request has ended. If a worker has just died, another takes over its "
            "requests after CASERELAY_LEASE_SECONDS. Otherwise look for errors in the workers' logs.",
        )
    if error == WORKER_LOST:
        return "Delivery: a worker was lost, and no request has succeeded", "Find out why the worker stopped."
    if error.startswith("login failed") and not _LOGIN_REFUSED.search(error):
        return (
            "Delivery: the workforce API's token endpoint has been down",
            "Check CASERELAY_WORKFORCE_TOKEN_URL, then tell its owners.",
        )
    if status in (401, 403, 407) or error.startswith("login failed") or CHECK_CERTIFICATE in error:
        return (
            "Delivery: the workforce API has refused our credentials",
            "Correct CASERELAY_WORKFORCE_HEADERS, the OAuth settings or the certificate, and restart.",
        )
    if "CERTIFICATE_VERIFY_FAILED" in error:
        return (
            "Delivery: the workforce API's certificate has not been trusted",
            "If it has expired, tell the API's owners. If your company issued it, set SSL_CERT_FILE.",
        )
    if status == 429:
        return (
            "Delivery: the workforce API has refused our requests as too many",
            "Ask its owners for the quota, and set CASERELAY_WORKFORCE_RATE_LIMIT below it.",
        )
    if status and (300 <= status < 400 or status in (404, 405, 410)):
        return (
            "Delivery: the workforce API has not been at its address",
            "Correct CASERELAY_WORKFORCE_URL, and restart.",
        )
    if status and status < 300:
        return (
            "Delivery: the workforce API has not reported a success",
            "Read an attempt's reply with `caserelay callouts show ID`, and ask the API's owners.",
        )
    return (
        "Delivery: no request to the workforce API has succeeded",
        "If it is still down, tell its owners. "
        "If only a few Cases wait, the fault may be theirs; the next good Case will tell.",
    )
