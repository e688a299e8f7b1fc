"""What a reply of the workforce API means. No I/O. docs/delivery.md has these rules as a table."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, StrEnum, auto
from typing import Any

from app.core.redaction import MASK, Redactor, labelled_keys, mask_after_label

MAX_RETRY_AFTER = 3600

_PLAIN_SUCCESS = json.dumps({"success": True, "secretKey": MASK})
_MISCONFIGURED = (401, 403, 404, 405, 407)


class Outcome(StrEnum):
    SUCCESS = "success"
    ERROR = "error"
    REJECTED = "rejected"
    UNKNOWN = "unknown"  # the API may have taken the request


class Sign(Enum):
    """What an attempt says of the API's health."""

    WELL = auto()
    NONE = auto()  # the API rejected this one Case, which says nothing about its health
    FAILING = auto()  # the fault may be the API's or the Case's
    SLOW = auto()
    BUSY = auto()
    DOWN = auto()


@dataclass(slots=True)
class Reply:
    outcome: Outcome
    sign: Sign
    error: str | None = None
    status_code: int | None = None
    response: str | None = None  # masked, and cut to size
    secret_key: str | None = None
    retry_after: str | None = None
    duration_ms: int = 0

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


def read_reply(status: int, body: bytes, retry_after: str | None, redact: Redactor) -> Reply:
    text = body.decode(json.detect_encoding(body), errors="replace")
    answer = _json_object(text)
    secret_key = _secret_key(answer)
    succeeded = 200 <= status < 300 and answer.get("success") is True
    if succeeded and secret_key and len(answer) == 2:
        return Reply(Outcome.SUCCESS, Sign.WELL, None, status, _PLAIN_SUCCESS, secret_key)

    if answer:
        # Serialise the JSON again, so that the secret key is escaped in a way that the redactor recognises.
        text = json.dumps(answer, ensure_ascii=False)
    # Outside JSON the end of a secret key cannot be found, so everything after its label is masked.
    response = redact(text if answer else mask_after_label(text), secret_key or "", *labelled_keys(text))
    if succeeded:
        return Reply(Outcome.SUCCESS, Sign.WELL, None, status, response, secret_key)

    outcome, sign, cause = _meaning(status, answer)
    if api_error := answer.get("error"):
        cause = redact(str(api_error), secret_key or "", *labelled_keys(text), limit=300)
    return Reply(outcome, sign, f"HTTP {status}: {cause}", status, response, retry_after=retry_after)


def _secret_key(answer: dict[str, Any]) -> str | None:
    """The reply's secret key. One that is not a string is kept as JSON text."""
    value = answer.get("secretKey")
    if value is None or isinstance(value, str):
        return value or None
    return json.dumps(value, ensure_ascii=False)


def _meaning(status: int, answer: dict[str, Any]) -> tuple[Outcome, Sign, str]:
    if status in (429, 503):
        return Outcome.ERROR, Sign.BUSY, "the API is overloaded"
    if status in (408, 504):
        return Outcome.ERROR, Sign.SLOW, "the API timed out"
    if status == 502:
        return Outcome.ERROR, Sign.DOWN, "a gateway cannot reach the API"
    if 300 <= status < 400 or status in _MISCONFIGURED:
        return Outcome.ERROR, Sign.DOWN, "check CASERELAY_WORKFORCE_URL and CASERELAY_WORKFORCE_HEADERS"
    if 400 <= status < 500 and status != 425:
        return Outcome.REJECTED, Sign.NONE, "the API rejected the request"
    if status < 300 and answer.get("success") is not False:
        return Outcome.ERROR, Sign.FAILING, 'the reply is not JSON with "success": true'
    return Outcome.ERROR, Sign.FAILING, "the API reported a failure"


def _json_object(text: str) -> dict[str, Any]:
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return answer if isinstance(answer, dict) else {}
