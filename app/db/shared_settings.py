"""The workers' settings are the truth.

Each worker registers its `Shared` values. When all agree, theirs are stored on the gate, and every process
reads them as `tx.shared`. While they differ, no callout is sent and no periodic job starts, so a rollout
never mixes two APIs or two sets of rules.
"""

import json
from collections.abc import Collection
from dataclasses import replace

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
    # Compared as text, as in `agree`, so that the order of WORKFORCE_FIELDS counts here too.
    values = [{name: json.dumps(value) for name, value in json.loads(each).items()} for each in registered]
    names = dict.fromkeys(name for each in values for name in each)
    return [name.upper() for name in names if any(each.get(name) != values[0].get(name) for each in values)]


def _store(tx: Tx, agreed: str) -> None:
    before, tx.shared = Shared.defaults().with_stored(tx.gate.shared_settings), tx.shared.with_stored(agreed)
    is_first = not before.workforce_url
    if is_first:
        before = replace(before, workforce_url=tx.shared.workforce_url, org_connected=tx.shared.org_connected)
    was, now = before.as_text(), tx.shared.as_text()
    changed = [name for name in now if now[name] != was[name]]
    for name in changed:
        audit.record(tx, audit.SERVICE, "setting", f"{name}: from {was[name]} to {now[name]}")
    # Until the first were stored, a web process went by its own rules.
    if is_first or set(changed).difference(_NOT_RULES):
        tx.set_gate(rules_cursor=0)
    tx.set_gate(shared_settings=agreed)
