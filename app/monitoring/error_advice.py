"""What the code of a stuck stage's last error says of its cause. It only sharpens a problem's words."""

from typing import NamedTuple

from app.monitoring.stages import NO_ORG
from app.workforce.replies import Fault


class Advice(NamedTuple):
    summary: str  # followed by "for 5 min"
    advice: str


_OF_ONE_CALL = {
    "QUERY_TIMEOUT": "Queries time out. If that lasts, ask Salesforce Support to index the field.",
    "UNABLE_TO_LOCK_ROW": "Something in Salesforce keeps Cases locked. Find that job, or wait for it to end.",
}

_LOW = Advice(
    "Salesforce has had too few API calls left",
    "The org's daily API calls are nearly spent. Find what else uses them, or wait.",
)
_DOWN = Advice(
    "Salesforce has been down or unreachable",
    "Check Salesforce's status page, and the network between Salesforce and this host.",
)
# The errors that stop every call to Salesforce.
_ORG_OUTAGES = {
    NO_ORG: Advice(
        "No worker has had the Salesforce login",
        "Give a worker the CASERELAY_SALESFORCE_* settings, and restart it.",
    ),
    "LOGIN_FAILED": Advice(
        "Salesforce has refused caserelay's login",
        "Correct the login in the CASERELAY_SALESFORCE_* settings, and restart caserelay. If it used to "
        "work, check that the integration user is not frozen, which Salesforce may do if calls come through "
        "a VPN or a proxy.",
    ),
    "ALLOWANCE_LOW": _LOW,
    "REQUEST_LIMIT_EXCEEDED": _LOW,
    "TIMEOUT": Advice(
        "Calls to Salesforce have been timing out",
        "Check Salesforce's status page. If Salesforce is up, a query or a trigger on Case may be too slow.",
    ),
    **dict.fromkeys(("NO_CONNECTION", "SERVER_UNAVAILABLE", "BAD_REPLY"), _DOWN),
}

_CREDENTIALS = Advice(
    "The workforce API has refused caserelay's credentials",
    "Correct CASERELAY_WORKFORCE_HEADERS, the OAuth settings or the client certificate, and restart.",
)
_OF_FAULT = {
    Fault.WORKER_LOST: Advice(
        "A worker died while sending, and no request has succeeded", "Find out why the worker stopped."
    ),
    Fault.TOKEN_ENDPOINT: Advice(
        "The workforce API's token endpoint has been down",
        "Check CASERELAY_WORKFORCE_TOKEN_URL. If it is right, tell the API's owners.",
    ),
    Fault.CREDENTIALS: _CREDENTIALS,
    Fault.UNTRUSTED: Advice(
        "The workforce API's certificate has not been trusted",
        "If it has expired, tell the API's owners. If your company issued it, set SSL_CERT_FILE.",
    ),
    Fault.TOO_MANY: Advice(
        "The workforce API has refused caserelay's requests as too many",
        "Ask its owners for the quota, and set CASERELAY_WORKFORCE_RATE_LIMIT below it.",
    ),
    Fault.ADDRESS: Advice(
        "The workforce API has not been at its address", "Correct CASERELAY_WORKFORCE_URL, and restart."
    ),
    Fault.NO_SUCCESS: Advice(
        "The workforce API has answered without reporting a success",
        "Open a retrying callout to read the API's reply, and ask the API's owners about it.",
    ),
}
NOTHING_ENDS = Advice(
    "Delivery to the workforce API has been stuck",
    "Closures are due, but no request has ended. If a worker has just died, another takes over its "
    "requests after CASERELAY_LEASE_SECONDS. Otherwise look for errors in the workers' logs.",
)
_NO_SUCCESS = "No request to the workforce API has succeeded"
# With no more closures waiting than this, the fault may lie with those Cases.
_FEW = 5


def of_org(code: str | None) -> str | None:
    return _OF_ONE_CALL.get(code or "")


def of_org_outage(code: str | None) -> Advice | None:
    return _DOWN if (code or "").startswith("HTTP_") else _ORG_OUTAGES.get(code or "")


def of_api(code: str | None, waiting: int) -> Advice:
    if code:
        return _OF_FAULT[Fault(code)]
    if waiting > _FEW:
        return Advice(_NO_SUCCESS, "The API is probably down. Tell its owners.")
    which = "Only 1 closure is" if waiting == 1 else f"Only {waiting} closures are"
    return Advice(
        _NO_SUCCESS,
        f"{which} waiting, so the API may be down, or may be failing on just those Cases. Open the retrying "
        "callouts to see its replies, and tell its owners.",
    )
