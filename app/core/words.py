"""Small pieces of English."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object], most: int = 10) -> str:
    first = ", ".join(map(str, items[:most]))
    return first if len(items) <= most else f"{first} and {len(items) - most:,} more"
