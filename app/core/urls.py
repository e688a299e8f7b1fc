"""Checks of the addresses in settings."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import HttpUrl, ValidationError


def require_encrypted(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" and not (parts.scheme == "http" and _is_loopback(parts.hostname or "")):
        raise ValueError("must be https; plain http is allowed only on loopback")
    return url


def parse_base_url(typed: str) -> str:
    """An address that paths are added to. The result does not end in a slash."""
    try:
        url = HttpUrl(typed)
    except ValidationError:
        raise ValueError("must be a whole address, such as https://example.com/path") from None
    if url.username or url.password or url.query is not None or url.fragment is not None:
        raise ValueError("must have no login, query or fragment")
    # The path goes into pages and cookies as it is.
    if not re.fullmatch(r"(/[\w.~-]+)*/*", url.path or "", re.ASCII):
        raise ValueError("its path may have only letters, digits and . _ ~ - between single slashes")
    return str(url).rstrip("/")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
