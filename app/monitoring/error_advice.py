"""What a stuck stage's last error says of its cause. It only sharpens a problem's words."""

import re

from app.callouts.results import WORKER_LOST
from app.monitoring.stages import NO_ORG
from app.workforce.tls import CHECK_CERTIFICATE

_LOGIN_REFUSED = re.compile(r"HTTP 40[013]")
_SLOW_QUERY = "The org's queries time out. If that lasts, ask Salesforce Support to index the field."
_ORG_AWAY = "Check the org's status page, and the network between it and this host."
_NO_CALLS = "The org's daily API calls are nearly spent. Find what else uses them, or wait."
# By the start of an org's error.
_ORG_ADVICE = {
    NO_ORG: "Give a worker the CASERELAY_SALESFORCE_* settings, and restart it.",
    "LOGIN_FAILED": "Correct the CASERELAY_SALESFORCE_* login, and restart the service.",
    "QUERY_TIMEOUT": _SLOW_QUERY,
    "ALLOWANCE_LOW": _NO_CALLS,
    "REQUEST_LIMIT_EXCEEDED": _NO_CALLS,
    "UNABLE_TO_LOCK_ROW": "Something in the org keeps Cases locked. Find that job, or wait for it to end.",
    **dict.fromkeys(("NO_CONNECTION", "TIMEOUT", "SERVER_UNAVAILABLE", "HTTP_5"), _ORG_AWAY),
}


def of_org(error: str) -> str | None:
    return next((advice for start, advice in _ORG_ADVICE.items() if error.startswith(start)), None)


def of_api(error: str | None, status: int | None) -> tuple[str, str]:
    """A summary, which is followed by "for 5 min", and advice."""
    if error is None:
        return (
            "Delivery to the workforce API has been stuck",
            "A worker may just have died. Otherwise see what holds the slots: the running jobs, the window "
            "and the rate limit.",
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
