"""The settings that decide what is sent and where, as one value. It holds no credential."""

import json
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from app.core.redaction import MASK
from app.core.times import iso, parse_time
from app.settings import Settings


@dataclass(frozen=True, eq=False)
class Shared:
    """Each field but `org_connected` is the setting of that name."""

    max_running_jobs: int
    workforce_rate_limit: float | None
    workforce_url: str
    workforce_encoding: str
    workforce_fields: dict[str, str]
    start_at: datetime | None
    case_filter: str | None
    repeat_window: float | None
    hold_above: int | None
    agent_user_types: tuple[str, ...]
    agent_field: str | None
    ignored_agents: tuple[str, ...]
    ignored_statuses: tuple[str, ...]
    closed_statuses: tuple[str, ...]
    salesforce_prefix: str
    org_connected: bool

    @staticmethod
    def of(settings: Settings) -> "Shared":
        return Shared(
            **{name: getattr(settings, name) for name in AS_TYPED},
            workforce_url=_address(settings),
            org_connected=settings.salesforce_url is not None,
        )

    @staticmethod
    def defaults() -> "Shared":
        defaults = {name: Settings.model_fields[name].default for name in AS_TYPED}
        return Shared(**defaults, workforce_url="", org_connected=False)

    def with_stored(self, stored: str) -> "Shared":
        return _with_stored(self, stored)

    def as_json(self) -> str:
        return json.dumps(asdict(self), default=iso)

    def as_text(self) -> dict[str, str]:
        """As a person would type them."""
        return {name.upper(): _text(value) for name, value in json.loads(self.as_json()).items()}


# The fields that hold a setting's value unchanged.
AS_TYPED = [each.name for each in fields(Shared) if each.name not in ("workforce_url", "org_connected")]


@lru_cache(maxsize=16)
def _with_stored(own: Shared, stored: str) -> Shared:
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in json.loads(stored).items()
    }
    if values.get("start_at"):
        values["start_at"] = parse_time(values["start_at"])
    return Shared(**asdict(own) | values)


def _address(settings: Settings) -> str:
    """Any value in the query string may be a credential."""
    url = urlsplit(str(settings.workforce_url))
    query = "&".join(
        f"{name}={MASK}" if value else MASK for name, value in parse_qsl(url.query, keep_blank_values=True)
    )
    address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
    return f"{address}?{query}" if query else address


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value) or "none"
    if isinstance(value, dict | bool):
        return json.dumps(value, ensure_ascii=False)
    return "none" if value in (None, "") else str(value)
