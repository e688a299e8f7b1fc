"""What OIDC_OPERATORS and OIDC_VIEWERS list: `ann@example.com` for an address, `group:ops` for a group.

Settings and a provider's claims are both put in this form, so an address never equals a group.
"""

import re
from string import ascii_lowercase, ascii_uppercase

_GROUP = "group:"
# `str.lower` would also turn the Kelvin sign into k, and so one person's address into another's.
_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)


def of_address(text: str) -> str | None:
    """None if the text is not an address."""
    return text.translate(_LOWER) if re.fullmatch(r"[^@\s:;*]+@[^@\s:;*]+", text) else None


def of_group(name: str) -> str:
    return f"{_GROUP}{name}"


def is_group(principal: str) -> bool:
    return principal.startswith(_GROUP)


def parse(typed: str) -> str:
    """An entry with an @ is an address, unless it begins with `group:`."""
    if is_group(typed) or "@" not in typed:
        return of_group(typed.removeprefix(_GROUP).strip())
    address = of_address(typed)
    if address is None:
        raise ValueError(f"{typed} is not one whole address; separate entries with commas")
    return address
