"""Salesforce ids: 15 case-sensitive characters, and three more that record which of them are capitals."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits

_BASE62 = digits + ascii_uppercase + ascii_lowercase
_PAIRS = [a + b for a in _BASE62 for b in _BASE62]
_CAPITALS = str.maketrans(_BASE62, "0" * 10 + "1" * 26 + "0" * 26)
_CHECK = {f"{n:05b}"[::-1]: letter for n, letter in enumerate(ascii_uppercase + "012345")}
_SHAPE = re.compile(r"[0-9A-Za-z]{15}([0-9A-Za-z]{3})?")
_SPACE = 62**5
# Coprime with 62, so that no id repeats. Large, so that id order differs from creation order.
_STRIDE = 566_201_239


def _with_suffix(short: str) -> str:
    bits = short.translate(_CAPITALS)
    return short + _CHECK[bits[:5]] + _CHECK[bits[5:10]] + _CHECK[bits[10:]]


def full_id(value: object) -> str | None:
    """The 18-character form, or None if the value is not an id or its suffix does not match."""
    if not isinstance(value, str) or not _SHAPE.fullmatch(value):
        return None
    full = _with_suffix(value[:15])
    return full if full.startswith(value) else None


def make_id(prefix: str, serial: int) -> str:
    high, low = divmod(serial * _STRIDE % _SPACE, 62**2)
    first, middle = divmod(high, 62**2)
    return _with_suffix(f"{prefix}Qy00000{_BASE62[first]}{_PAIRS[middle]}{_PAIRS[low]}")


class Mint:
    """Generates unique ids. Each prefix has its own counter, so Case ids depend only on the seed."""

    def __init__(self, seed: int) -> None:
        start = Random(seed).randrange(_SPACE)
        self._serials: defaultdict[str, Iterator[int]] = defaultdict(lambda: itertools.count(start))

    def __call__(self, prefix: str) -> str:
        return make_id(prefix, next(self._serials[prefix]))
