"""Salesforce record ids. The rest of the code uses only the 18-character form."""

import re
from functools import lru_cache, partial
from typing import Annotated

from pydantic import AfterValidator

CASE, USER, ORG = "500", "005", "00D"

_NOUNS = {CASE: "Case", USER: "user", ORG: "org", "": "Salesforce"}
_SHAPE = re.compile(r"[0-9A-Za-z]{15}(?:[A-Za-z0-5]{3})?")
_SUFFIX = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345"
_ONE_IF_CAPITAL = bytes(ord("1" if "A" <= chr(code) <= "Z" else "0") for code in range(256))


def parse_id(text: str, prefix: str = "") -> str:
    """Return the 18-character form of an id, or raise `ValueError`."""
    record_id = as_id(text, prefix)
    if record_id is None:
        start = f", starting with {prefix}" if prefix else ""
        raise ValueError(f"not a {_NOUNS[prefix]} id (15 or 18 letters and digits{start})")
    return record_id


def as_id(value: object, prefix: str = "") -> str | None:
    """Return the 18-character form of `value`, or None if it is not an id with that prefix."""
    if not isinstance(value, str):
        return None
    text = value.strip()
    if not _SHAPE.fullmatch(text):
        return None
    record_id = _canonical(text)
    return record_id if record_id and record_id.startswith(prefix) else None


# Large enough for a batch of a file's cells, each of which is looked at twice.
@lru_cache(maxsize=8192)
def _canonical(text: str) -> str | None:
    body, suffix = text[:15], text[15:].upper()
    if suffix in ("", expected := _suffix_of(body)):
        return body + expected
    if body not in (body.lower(), body.upper()):
        return None
    # A tool has changed the id to all lower or all upper case, and the suffix restores it.
    capitals = sum(_SUFFIX.index(letter) << 5 * group for group, letter in enumerate(suffix))
    body = "".join(c.upper() if capitals >> i & 1 else c.lower() for i, c in enumerate(body))
    return body + suffix if _suffix_of(body) == suffix else None


def _suffix_of(body: str) -> str:
    """It encodes which characters are capitals, five to a letter."""
    capitals = int(body.encode().translate(_ONE_IF_CAPITAL)[::-1], 2)
    return _SUFFIX[capitals & 31] + _SUFFIX[capitals >> 5 & 31] + _SUFFIX[capitals >> 10]


CaseId = Annotated[str, AfterValidator(partial(parse_id, prefix=CASE))]
UserId = Annotated[str, AfterValidator(partial(parse_id, prefix=USER))]
OrgId = Annotated[str, AfterValidator(partial(parse_id, prefix=ORG))]
