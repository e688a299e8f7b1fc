"""SOQL's literals: values, LIKE patterns, and relative dates such as TODAY."""

import re
from datetime import UTC, datetime, timedelta

from app.simulator.faults import ApiError
from app.simulator.ids import full_id
from app.simulator.schema import Field
from app.simulator.tokens import DATETIME, NUMBER, STRING, Tokens, malformed

MAX_STRING = 4000

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", '"': '"', "'": "'", "\\": "\\"}
# In a pattern these stay escaped, for SQLite's LIKE.
_PATTERN_ESCAPES = _ESCAPES | {"%": r"\%", "_": r"\_", "\\": r"\\"}


def value(field: Field, token: str) -> object:
    if token.lower() == "null":
        return False if field.type == "boolean" else None
    if field.type == "boolean" and token.lower() in ("true", "false"):
        return token.lower() == "true"
    if field.type in ("int", "double") and NUMBER.fullmatch(token):
        return float(token)
    if field.type == "datetime" and DATETIME.fullmatch(token):
        try:
            return datetime.fromisoformat(token).timestamp()
        except ValueError:
            raise malformed(f"Invalid datetime: {token}") from None
    text = _text(field, token, _ESCAPES)
    if not field.holds_id:
        return text or None
    if not text:
        return None
    if record_id := full_id(text):
        return record_id
    raise ApiError("INVALID_QUERY_FILTER_OPERATOR", f"invalid ID field: {text}")


def pattern(field: Field, token: str) -> str:
    if field.holds_id or not field.length:
        raise ApiError("INVALID_QUERY_FILTER_OPERATOR", f"invalid operator on {field.type} field")
    return _text(field, token, _PATTERN_ESCAPES)


def date_range(tokens: Tokens, now: datetime) -> tuple[float, float] | None:
    """Read a relative date, if one comes next. Return its start and its exclusive end. The org is on UTC."""
    today = now.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    days = _days_from(today, tokens)
    if days is None:
        return None
    return today.timestamp() + days[0] * 86_400, today.timestamp() + days[1] * 86_400


def _days_from(today: datetime, tokens: Tokens) -> tuple[int, int] | None:
    if tokens.accept("LAST_N_DAYS", ":"):
        return -tokens.integer(), 1
    if tokens.accept("NEXT_N_DAYS", ":"):
        return 1, tokens.integer() + 1
    if tokens.accept("N_DAYS_AGO", ":"):
        days = tokens.integer()
        return -days, 1 - days
    sunday = -(today.isoweekday() % 7)
    month, year = today.replace(day=1), today.replace(month=1, day=1)
    next_month = (month + timedelta(days=31)).replace(day=1)
    last_month = (month - timedelta(days=1)).replace(day=1)
    ranges = {
        "TODAY": (0, 1),
        "YESTERDAY": (-1, 0),
        "TOMORROW": (1, 2),
        "LAST_90_DAYS": (-90, 1),
        "THIS_WEEK": (sunday, sunday + 7),
        "LAST_WEEK": (sunday - 7, sunday),
        "THIS_MONTH": ((month - today).days, (next_month - today).days),
        "LAST_MONTH": ((last_month - today).days, (month - today).days),
        "THIS_YEAR": ((year - today).days, (year.replace(year=year.year + 1) - today).days),
        "LAST_YEAR": ((year.replace(year=year.year - 1) - today).days, (year - today).days),
    }
    return ranges[tokens.take().upper()] if tokens.peek() in ranges else None


def _text(field: Field, token: str, escapes: dict[str, str]) -> str:
    def unescape(match: re.Match[str]) -> str:
        if match[1].lower() not in escapes:
            raise malformed(f"Invalid string literal: illegal character sequence '{match[0]}'")
        return escapes[match[1].lower()]

    if not (field.length and STRING.fullmatch(token)):
        message = f"value of filter criterion for field '{field.name}' must be of type {field.type}"
        raise ApiError("INVALID_FIELD", message)
    text = re.sub(r"\\(.)", unescape, token[1:-1])
    if len(text) > MAX_STRING:
        raise malformed(f"A string in WHERE holds at most {MAX_STRING} characters")
    return text
