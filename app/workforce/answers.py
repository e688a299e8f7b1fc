"""Reads the JSON body of a reply: finds and compares its members, and hides its values. No I/O."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from app.core.redaction import MASK

_TRUTH = {"true": True, "1": True, "false": False, "0": False}
# A member's name is shown only if it looks like this, since a name may itself be a secret.
_FIELD_NAME = re.compile(r"[A-Za-z_$@][A-Za-z_.:$@ -]{0,39}\d?")
# A result is shown only if it looks like words or a short code, such as QUEUE_FULL or E102.
_RESULT = re.compile(r"[A-Za-z_ .,-]{0,30}|[A-Z_-]{0,5}\d{1,5}")
_SHAPE_DEPTH, _SHAPE_LENGTH = 6, 1000

# The fields in which APIs usually report a result, most telling first, and the values that mean success.
_WORDS = ("ok", "success", "succeeded", "successful", "accepted", "created", "stored", "saved", "done")
_USUAL_SUCCESSES = {
    **dict.fromkeys(("status", "result", "state", "outcome"), _WORDS),
    **dict.fromkeys(("success", "ok"), ("true", *_WORDS)),
    **dict.fromkeys(("code", "resultcode", "statuscode", "errorcode", "errcode"), ("0", *_WORDS)),
}
# The members in which those fields are usually nested.
_ENVELOPES = ("result", "status", "response", "data", "meta")
_ENVELOPE_DEPTH = 2


def parse(text: str) -> Any:
    """None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def find(answer: Any, path: str) -> Any:
    """The value at a path such as `data.keys.0`, or None."""
    for name in path.split("."):
        answer = _member(answer, name)
    return answer


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def truth(value: Any) -> bool | None:
    return _TRUTH.get(str(value).strip().lower())


def matches(value: Any, typed: str) -> bool | None:
    """Whether a value is the one that a user typed. None if it is not text, a number or a boolean."""
    if not isinstance(value, str | int | float):
        return None
    if typed.lower() in ("true", "false"):
        return truth(value) is truth(typed)
    if type(value) in (int, float):
        with suppress(ArithmeticError):
            return Decimal(str(value)) == Decimal(typed)
    return as_text(value).strip().casefold() == typed.casefold()


def apparent_success(answer: Any) -> str | None:
    """A FIELD=VALUE that seems to report success, provided that no other result field disagrees.

    It is made only of the words listed above, so it cannot reveal a secret key.
    """
    results = list(_results(answer, _ENVELOPE_DEPTH))
    if not results or any(value.lower() not in successes for _, value, successes in results):
        return None
    path, value, _ = results[0]
    return f"{path}={value}"


def shown_result(value: Any) -> str:
    return text if _RESULT.fullmatch(text := as_text(value)) else MASK


def shape(text: str, answer: Any) -> str:
    """The body without its values, since any of them may be the secret key."""
    if isinstance(answer, dict | list):
        return json.dumps(_shape(answer, _SHAPE_DEPTH))[:_SHAPE_LENGTH]
    return f"({len(text):,} characters that are not a JSON object)" if text else ""


def _results(answer: Any, depth: int) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """The path and value of each usual result field, with the values that would mean success."""
    names = {_plain(name): name for name in answer} if isinstance(answer, dict) else {}
    for usual, successes in _USUAL_SUCCESSES.items():
        if usual in names and isinstance(value := answer[names[usual]], str | int | float):
            yield names[usual], as_text(value).strip(), successes
    for usual in _ENVELOPES:
        if usual in names and depth:
            for path, text, successes in _results(answer[names[usual]], depth - 1):
                yield f"{names[usual]}.{path}", text, successes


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
