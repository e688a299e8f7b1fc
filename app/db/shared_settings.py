"""Settings that every process must agree on. They are stored on the gate row.

A value changes only when a process that names it has started. The others take the stored value.
"""

import json
from functools import lru_cache
from typing import Any

from app.db import audit
from app.db.database import Tx
from app.settings import SHARED, Settings

# The queue, the breaker and the boundary read these from columns of their own. The rest are one JSON text.
_COLUMNS = {"max_running_jobs": "job_limit", "workforce_rate_limit": "rate_limit", "start_at": "start_at"}


def current(tx: Tx, settings: Settings) -> Settings:
    """`settings` with the stored value of each shared one."""
    in_columns = {name: getattr(tx.gate, column) for name, column in _COLUMNS.items()}
    return settings.model_copy(update=_parse(tx.gate.shared_settings) | in_columns)


def one(tx: Tx, settings: Settings, name: str) -> Any:
    """One of those that are not in a column. It is much quicker than `current`."""
    return _parse(tx.gate.shared_settings).get(name, getattr(settings, name))


def as_text(settings: Settings) -> dict[str, str]:
    """The shared settings as a person would type them."""
    values = settings.model_dump(mode="json", include=set(SHARED))
    return {name.upper(): _text(values[name]) for name in SHARED}


def publish(tx: Tx, settings: Settings) -> None:
    """Store the shared settings that this process names, and audit each that changes."""
    defaults = {name: Settings.model_fields[name].default for name in SHARED}
    before = as_text(current(tx, settings.model_copy(update=defaults)))
    named = [name for name in SHARED if name in settings.model_fields_set]
    if "workforce_rate_limit" in named and settings.workforce_rate_limit != tx.gate.rate_limit:
        tx.set_gate(next_send_at=None)
    tx.set_gate(**{_COLUMNS[name]: getattr(settings, name) for name in named if name in _COLUMNS})
    stored = json.loads(tx.gate.shared_settings)
    stored |= settings.model_dump(mode="json", include=set(named) - set(_COLUMNS))
    tx.set_gate(shared_settings=json.dumps(stored))
    for name, value in as_text(current(tx, settings)).items():
        if value != before[name]:
            audit.record(tx, audit.SERVICE, "setting", f"{name}: from {before[name]} to {value}")


@lru_cache(maxsize=8)
def _parse(stored: str) -> dict[str, Any]:
    values = json.loads(stored)
    # They were checked when their process started.
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}


def _text(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(value)
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False)
    return "none" if value in (None, "") else str(value)
