"""What a reply of the workforce API means. No I/O. docs/replies.md has these rules as a table.

A reply is `unknown` unless it shows whether the API stored the request. A request that got an error is
repeated without limit, so a wrong `error` would make the API count one closure many times (G10).
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import Any, NamedTuple

from app.core.redaction import Redactor, labelled_keys, mask_after_label
from app.settings import PREFIX
from app.workforce import answers

CHECK_CERTIFICATE = f"check {PREFIX}WORKFORCE_CERT_FILE and {PREFIX}WORKFORCE_PRIVATE_KEY_FILE"

MAX_RETRY_AFTER = 3600
# Seconds within which a 503 is a refusal. After that, a gateway has probably passed the request on.
PROMPT_REFUSAL = 5

_SETTING = f"{PREFIX}WORKFORCE_SUCCESS"
# The first three are the redirects that ask for the request to be sent to another address.
_MISCONFIGURED = (301, 307, 308, 401, 403, 404, 405, 407, 410)
_RESET = re.compile(r"(?i)reset before headers|connection (was )?reset|reset by peer|ECONNRESET")
# Envoy says "disconnect/reset before headers" for every failure. These reasons mean that it sent nothing,
# or that HTTP/2 refused the request unread.
_NOT_PASSED_ON = re.compile(
    r"(?i)reset reason: (local |remote )?(connection failure|connection timeout|overflow|refused stream)"
)


class ReplyRules(NamedTuple):
    """WORKFORCE_KEY_FIELD and WORKFORCE_SUCCESS."""

    key_field: str | None = "secretKey"
    success: str = "body"


class Outcome(StrEnum):
    SUCCESS = "success"
    ERROR = "error"
    REJECTED = "rejected"
    UNKNOWN = "unknown"  # the API may have taken the request


class Fault(StrEnum):
    """The kinds of failure that have advice of their own."""

    WORKER_LOST = "worker_lost"
    TOKEN_ENDPOINT = "token_endpoint"
    CREDENTIALS = "credentials"
    UNTRUSTED = "untrusted"
    TOO_MANY = "too_many"
    ADDRESS = "address"
    NO_SUCCESS = "no_success"


@dataclass(slots=True)
class Reply:
    outcome: Outcome
    error: str | None = None
    status_code: int | None = None
    response: str | None = None  # masked, and cut to size
    secret_key: str | None = None
    unread: str | None = None  # a success's whole text, if we could not find a key in it
    retry_after: str | None = None
    duration_ms: int = 0
    # False for a plain 500, a 409 or a 2xx that reports failure, where the fault may be this one Case's.
    api_at_fault: bool = True
    fault: Fault | None = None

    def wait(self, now: datetime) -> float:
        """Seconds that `Retry-After` asks for."""
        text = (self.retry_after or "0").strip()
        try:
            if text.replace(".", "", 1).isdecimal():
                return min(float(text), MAX_RETRY_AFTER)
            moment = parsedate_to_datetime(text)
            return min((moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds(), MAX_RETRY_AFTER)
        except (ValueError, OverflowError):
            return 0


def read_reply(
    status: int,
    body: bytes,
    retry_after: str | None,
    redact: Redactor,
    rules: ReplyRules,
    personal: Sequence[str] = (),
    seconds: float = 0,
) -> Reply:
    """`personal` are values to mask, as the key is. `seconds` is how long the API took to reply."""
    text = body.decode(json.detect_encoding(body), errors="replace").strip()
    answer = answers.parse(text)
    secret_key = _secret_key(answer, rules.key_field)
    masked = [secret_key or "", *personal]
    if not 200 <= status < 300:
        outcome, cause = _meaning(status, text, seconds)
    elif (succeeded := _reports_success(status, text, answer, rules.success)) is None:
        error = f"HTTP {status}: {_not_understood(answer, rules.success)}"
        shape = answers.shape(text, answer)
        return Reply(Outcome.UNKNOWN, error, status, shape, retry_after=retry_after, fault=Fault.NO_SUCCESS)
    elif succeeded:
        unread = (text or "null") if rules.key_field and not secret_key else None
        return Reply(Outcome.SUCCESS, None, status, answers.shape(text, answer), secret_key, unread)
    else:
        outcome, cause = Outcome.ERROR, "the API reported a failure"

    if isinstance(answer, dict):
        # Serialise the JSON again, so that the secret key is escaped in a way that the redactor recognises.
        text = json.dumps(answer, ensure_ascii=False)
    masked += labelled_keys(text)
    # Outside JSON the end of a secret key cannot be found, so everything after its label is masked.
    response = redact(text if isinstance(answer, dict) else mask_after_label(text), *masked)
    if api_error := answers.find(answer, "error"):
        cause = redact(str(api_error), *masked, limit=300)
    if status in range(200, 300) and "=" in rules.success:
        # The setting may be wrong, and then this is a success with a key anywhere in it.
        response = answers.shape(text, answer)
        field, _, expected = rules.success.partition("=")
        found = redact(answers.shown_result(answers.find(answer, field)), *masked)
        cause += f' ({field} is "{found}", and {_SETTING} expects "{expected}")'
    api_at_fault = status not in (*range(200, 300), 409, 500)
    error = f"HTTP {status}: {cause}"
    return Reply(
        outcome,
        error,
        status,
        response,
        retry_after=retry_after,
        api_at_fault=api_at_fault,
        fault=_fault(status, text),
    )


def find_key(text: str, key_field: str | None) -> str | None:
    return _secret_key(answers.parse(text), key_field)


def _reports_success(status: int, text: str, answer: Any, setting: str) -> bool | None:
    """What a 2xx says under WORKFORCE_SUCCESS. None if it reports neither success nor failure."""
    if setting == "status":
        return True
    if setting == "body":
        return (not text and status in (201, 202, 204)) or answers.truth(answers.find(answer, "success"))
    field, _, expected = setting.partition("=")
    return answers.matches(answers.find(answer, field), expected)


def _not_understood(answer: Any, setting: str) -> str:
    field, has_value, _ = setting.partition("=")
    missing = (
        f'no text, number or boolean in "{field}"' if has_value else 'no "success" that is true or false'
    )
    if apparent := answers.apparent_success(answer):
        advice = f"If this reply means that the API stored the closure, set {_SETTING}={apparent}"
    elif has_value:
        advice = f"Check that {_SETTING} names the field in which the API reports success"
    elif isinstance(answer, dict | list):
        # Do not offer `status` here: it would also deliver a reply such as {"status": "BUSY"}.
        advice = f"Name the field and the value that mean success, as in {_SETTING}=status=OK"
    else:
        advice = (
            "Ask the API's owners whether every 2xx means that it stored the closure. "
            f"Only if so, set {_SETTING}=status"
        )
    return f"the reply has {missing}. {advice}"


def _meaning(status: int, text: str, seconds: float) -> tuple[Outcome, str]:
    """For any status but a 2xx."""
    if status == 503 and _RESET.search(text) and not _NOT_PASSED_ON.search(text):
        return Outcome.UNKNOWN, "a gateway lost its connection to the API after passing the request on"
    if status == 503 and seconds > PROMPT_REFUSAL:
        return Outcome.UNKNOWN, f"the reply took over {PROMPT_REFUSAL} s, so the API may have the request"
    if refusal := _refusal(status, text):
        return Outcome.ERROR, refusal
    if 400 <= status < 500:
        return Outcome.REJECTED, "the API rejected the request"
    if 300 <= status < 400:
        return Outcome.UNKNOWN, "the API redirects, as it may after accepting a request"
    # 524 is Cloudflare's form of 504.
    if status in (504, 524):
        return Outcome.UNKNOWN, "a gateway gave up waiting for the API"
    # A gateway also sends this when the API dies after reading the request.
    if status == 502:
        return Outcome.UNKNOWN, "a gateway got no answer from the API"
    return Outcome.UNKNOWN, "this status does not show whether the API stored the request"


def _refusal(status: int, text: str) -> str | None:
    """The cause, if the API stored nothing and a later try may succeed."""
    if status in (429, 503):
        return "the API is overloaded"
    if status == 500:
        return "the API reported a failure"
    if status == 408:
        return "the API timed out"
    if status == 409:
        return "the API is still working on an earlier request"
    if status == 425:
        return "the API is not ready for the request yet"
    if status in _MISCONFIGURED:
        return f"check {PREFIX}WORKFORCE_URL and the credentials"
    if _refuses_certificate(status, text):
        return f"a gateway refused the client certificate; {CHECK_CERTIFICATE}"
    return None


def _refuses_certificate(status: int, text: str) -> bool:
    """nginx does so with 400 and a page, or with codes of its own."""
    return status in (495, 496) or (status == 400 and "SSL certificate" in text)


def _fault(status: int, text: str) -> Fault | None:
    if status in (401, 403, 407) or _refuses_certificate(status, text):
        return Fault.CREDENTIALS
    if 300 <= status < 400 or status in (404, 405, 410):
        return Fault.ADDRESS
    if status == 429:
        return Fault.TOO_MANY
    return Fault.NO_SUCCESS if status < 300 else None


def _secret_key(answer: Any, key_field: str | None) -> str | None:
    """A key that is not a string is kept as JSON text."""
    value = answers.find(answer, key_field) if key_field else None
    return None if value is None else answers.as_text(value) or None
