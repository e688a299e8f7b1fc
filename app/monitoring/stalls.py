"""The words for a stage that makes no progress. A cause that we know only sharpens the advice."""

import re
from typing import NamedTuple

from app.monitoring.stages import NO_ORG, Stage, StageName
from app.workforce.tls import CHECK_CERTIFICATE


class Words(NamedTuple):
    condition: str
    summary: str  # it is followed by "for 5 min."
    advice: str


_DOCTOR = "Run `caserelay doctor`."
_LOGIN_REFUSED = re.compile(r"HTTP 40[013]")
_KEPT = "Nothing is lost, and the backlog drains by itself afterwards."

_BY_STAGE = {
    StageName.INTAKE: Words(
        "intake_refusing",
        "Intake has refused Salesforce's messages",
        "Compare the outbound message's URL and fields with `caserelay salesforce-package`, and its token "
        "with CASERELAY_INGEST_TOKEN. Salesforce tries again for 24 hours.",
    ),
    StageName.LOOKUP: Words("lookup_stuck", "The lookup of Cases and users has been stuck", _DOCTOR),
    StageName.DELIVERY: Words(
        "api_down",
        "Delivery to the workforce API has been stuck",
        "A worker may just have died. Otherwise see what holds the slots: `caserelay status` shows the "
        "running jobs, the window and the rate limit.",
    ),
    StageName.WRITEBACK: Words("writeback_stuck", "The write-back of keys has been stuck", _DOCTOR),
    StageName.RECONCILE: Words("reconcile_stale", "Reconcile has been stuck", _DOCTOR),
    StageName.HISTORY: Words("history_stuck", "The reading of Case history has been stuck", _DOCTOR),
    StageName.PROOF: Words("proof_stuck", "The daily comparison with the org has been stuck", _DOCTOR),
    StageName.MIRROR: Words(
        "mirror_stuck",
        "The mirror of callouts in Salesforce has been stuck",
        f"{_DOCTOR} If you do not use the mirror, set CASERELAY_CALLOUT_MIRROR=off.",
    ),
    StageName.CHAINS: Words(
        "chain_stuck",
        "A chain has been stuck",
        "Fix the cause, or start a worker with the CASERELAY_PLUGINS or the org that it needs. "
        "`caserelay chains cancel ID` ends it.",
    ),
    StageName.HOUSEKEEPING: Words(
        "housekeeping_stuck", "Housekeeping has been stuck", "Look for `step.failed` in the service's log."
    ),
}
_SLOW_QUERY = "The org's queries time out. If that lasts, ask Salesforce Support to index the field."
_ORG_AWAY = "Check the org's status page, and the network between it and this host."
_NO_CALLS = "The org's daily API calls are nearly spent. Find what else uses them, or wait."
# By the start of an org's error.
_ORG_ADVICE = {
    NO_ORG: "Give a worker the CASERELAY_SALESFORCE_* settings, and restart it.",
    "LOGIN_FAILED": f"Correct the CASERELAY_SALESFORCE_* login, and restart the service. {_DOCTOR}",
    "QUERY_TIMEOUT": _SLOW_QUERY,
    "ALLOWANCE_LOW": _NO_CALLS,
    "REQUEST_LIMIT_EXCEEDED": _NO_CALLS,
    "UNABLE_TO_LOCK_ROW": "Something in the org keeps Cases locked. Find that job, or wait for it to end.",
    **dict.fromkeys(("NO_CONNECTION", "TIMEOUT", "SERVER_UNAVAILABLE", "HTTP_5"), _ORG_AWAY),
}


def of(stage: Stage, delivery_status: int | None) -> Words:
    words = _BY_STAGE[stage.name]
    if stage.error is None:
        return words
    if stage.name is StageName.DELIVERY:
        summary, advice = _of_delivery(stage.error, delivery_status)
        return Words(words.condition, summary, f"{advice} {_KEPT}")
    known = (advice for start, advice in _ORG_ADVICE.items() if stage.error.startswith(start))
    return words._replace(advice=next(known, words.advice))


def _of_delivery(error: str, status: int | None) -> tuple[str, str]:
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
    if status and (300 <= status < 400 or status in (404, 405)):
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
        "Delivery: the workforce API has been down",
        "Tell its owners. If only a few Cases wait, the fault may be theirs; the next good Case will tell.",
    )
