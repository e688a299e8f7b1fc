"""The workers' settings are the truth.

Each worker registers its `Shared` values. When all agree, theirs are stored on the gate, and every process
reads them as `tx.shared`. While they differ, no callout is sent, so a rollout never mixes two APIs.
"""

import json
from collections.abc import Collection

from app.db import audit
from app.db.database import Tx
from app.db.shared_values import AS_TYPED, Shared
from app.settings import Settings

# These say how and how fast a closure is sent. A change to any other may change whether it is.
_NOT_RULES = ("MAX_RUNNING_JOBS", "WORKFORCE_RATE_LIMIT", "WORKFORCE_URL", "WORKFORCE_ENCODING")


def current(tx: Tx, settings: Settings) -> Settings:
    """`settings`, with the shared values that are in force."""
    return settings.model_copy(update={name: getattr(tx.shared, name) for name in AS_TYPED})


def agree(tx: Tx, registered: Collection[str]) -> bool:
    """Take each live worker's `Shared.as_json()`. Returns whether the stored settings have changed."""
    distinct = set(registered)
    if len(distinct) > 1:
        tx.set_gate(settings_differ_since=min(tx.now, tx.gate.settings_differ_since or tx.now))
        return False
    tx.set_gate(settings_differ_since=None)
    if not distinct or tx.gate.shared_settings in distinct:
        return False
    _store(tx, distinct.pop())
    return True


def differing(registered: Collection[str]) -> list[str]:
    """The names of the settings on which these workers differ."""
    values = [json.loads(each) for each in registered]
    names = dict.fromkeys(name for each in values for name in each)
    return [name.upper() for name in names if any(each.get(name) != values[0].get(name) for each in values)]


def _store(tx: Tx, agreed: str) -> None:
    before = Shared.defaults().with_stored(tx.gate.shared_settings).as_text()
    tx.shared = tx.shared.with_stored(agreed)
    changed = {name: value for name, value in tx.shared.as_text().items() if value != before[name]}
    for name, value in changed.items():
        audit.record(tx, audit.SERVICE, "setting", f"{name}: from {before[name]} to {value}")
    # A web process may have gone by its own rules while none were stored.
    if tx.gate.shared_settings == "{}" or changed.keys() - _NOT_RULES:
        tx.set_gate(rules_cursor=0)
    tx.set_gate(shared_settings=agreed)
