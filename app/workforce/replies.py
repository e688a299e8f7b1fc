"""What a reply of the workforce API means. No I/O. docs/delivery.md has these rules as a table."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import Any, NamedTuple

from app.core.redaction import MASK, Redactor, labelled_keys, mask_after_label
from app.workforce.tls import CHECK_CERTIFICATE

MAX_RETRY_AFTER = 3600
NOT_UNDERSTOOD = (
    'the reply has no "success" that is true or false; if any 2xx is a success, '
    "set CASERELAY_WORKFORCE_SUCCESS=status"
)

_MISCONFIGURED = (401, 403, 404, 405, 407, 410)
_TRUTH = {"true": True, "1": True, "false": False, "0": False}
# A member's name is shown only if it looks like this, since a name may itself be a secret.
_FIELD_NAME = re.compile(r"[A-Za-z_$@][A-Za-z_.:$@ -]{0,39}\d?")
_SHAPE_DEPTH, _SHAPE_LENGTH = 6, 1000


class ReplyRules(NamedTuple):
    """WORKFORCE_KEY_FIELD and WORKFORCE_SUCCESS."""

    key_field: str | None = "secretKey"
    success: str = "body"


class Outcome(StrEnum):
    SUCCESS = "success"
    ERROR = "error"
    REJECTED = "rejected"
    UNKNOWN = "unknown"  # the API may have taken the request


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
    # False for a plain 500 or a 409, where the fault may be this one Case's.
    api_at_fault: bool = True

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
) -> Reply:
    """`personal` are values to mask, as the key is."""
    text = body.decode(json.detect_encoding(body), errors="replace").strip()
    answer = _parse(text)
    says_success = _TRUTH.get(str(_member(answer, "success")).strip().lower())
    secret_key = _secret_key(answer, rules.key_field)
    if not 200 <= status < 300 or (says_success is False and rules.success == "body"):
        return _failure(status, text, answer, [secret_key or "", *personal], retry_after, redact)

    # A key may be anywhere in this reply, so none of its values is shown.
    shape = _shape_text(text, answer)
    if says_success or rules.success == "status" or (not text and status in (201, 202, 204)):
        unread = (text or "null") if rules.key_field and not secret_key else None
        return Reply(Outcome.SUCCESS, None, status, shape, secret_key, unread)
    return Reply(Outcome.UNKNOWN, f"HTTP {status}: {NOT_UNDERSTOOD}", status, shape, retry_after=retry_after)


def find_key(text: str, key_field: str | None) -> str | None:
    return _secret_key(_parse(text), key_field)


def _failure(
    status: int, text: str, answer: Any, masked: list[str], retry_after: str | None, redact: Redactor
) -> Reply:
    is_object = isinstance(answer, dict)
    if is_object:
        # Serialise the JSON again, so that the secret key is escaped in a way that the redactor recognises.
        text = json.dumps(answer, ensure_ascii=False)
    secrets = (*masked, *labelled_keys(text))
    # Outside JSON the end of a secret key cannot be found, so everything after its label is masked.
    response = redact(text if is_object else mask_after_label(text), *secrets)
    known = _meaning(status, text)
    outcome, cause = known or (Outcome.ERROR, "the API reported a failure")
    if api_error := _member(answer, "error"):
        cause = redact(str(api_error), *secrets, limit=300)
    api_at_fault = known is not None and status != 409
    error = f"HTTP {status}: {cause}"
    return Reply(outcome, error, status, response, retry_after=retry_after, api_at_fault=api_at_fault)


def _meaning(status: int, text: str) -> tuple[Outcome, str] | None:
    """None for a plain 500, and whatever else says no more than that."""
    if status in (429, 503):
        return Outcome.ERROR, "the API is overloaded"
    if status == 408:
        return Outcome.ERROR, "the API timed out"
    # 524 is Cloudflare's form of 504.
    if status in (504, 524):
        return Outcome.UNKNOWN, "a gateway gave up waiting for the API"
    # A gateway also sends this when the API dies after reading the request.
    if status == 502:
        return Outcome.UNKNOWN, "a gateway got no answer from the API"
    if status == 303:
        return Outcome.UNKNOWN, "the API redirects, as it may after accepting a request"
    if 300 <= status < 400 or status in _MISCONFIGURED:
        return Outcome.ERROR, "check CASERELAY_WORKFORCE_URL and the credentials"
    # nginx refuses a client certificate with 400 and a page, or with codes of its own.
    if status in (495, 496) or (status == 400 and "SSL certificate" in text):
        return Outcome.ERROR, f"a gateway refused our certificate; {CHECK_CERTIFICATE}"
    if status == 409:
        return Outcome.ERROR, "the API is still working on an earlier request"
    if 400 <= status < 500 and status != 425:
        return Outcome.REJECTED, "the API rejected the request"
    return None


def _parse(text: str) -> Any:
    """None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _member(value: Any, name: str) -> Any:
    """An object's member, however its name is spelt, or a list's item by its number."""
    if isinstance(value, list):
        return value[int(name)] if name.isdecimal() and int(name) < len(value) else None
    if not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    return next((member for spelt, member in value.items() if _plain(spelt) == _plain(name)), None)


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _secret_key(answer: Any, key_field: str | None) -> str | None:
    """A key that is not a string is kept as JSON text."""
    value = answer if key_field else None
    for name in (key_field or "").split("."):
        value = _member(value, name)
    if value is None or isinstance(value, str):
        return value or None
    return json.dumps(value, ensure_ascii=False)


def _shape_text(text: str, answer: Any) -> str:
    if isinstance(answer, dict | list):
        return json.dumps(_shape(answer, _SHAPE_DEPTH))[:_SHAPE_LENGTH]
    return f"({len(text):,} characters that are not a JSON object)" if text else ""


def _shape(value: Any, depth: int) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, dict) and depth:
        return {
            name if _FIELD_NAME.fullmatch(name) else MASK: _shape(member, depth - 1)
            for name, member in value.items()
        }
    if isinstance(value, list) and depth:
        return [_shape(item, depth - 1) for item in value[:1]]
    return MASK
