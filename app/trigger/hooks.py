"""`on_case_closed`, for plugin authors. `hook_kind` runs the hooks, so that intake runs no plugin code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from app.core.cases import Closure
from app.jobs.chain import ChainData, Transaction

Hook = Callable[[list[Closure], Transaction], Any]
H = TypeVar("H", bound=Hook)

# Every hook that this process has imported, in order.
HOOKS: list[Hook] = []


def on_case_closed(hook: H) -> H:
    """Call `hook(closures, tx)` with each batch of new live closures whose agent is known."""
    HOOKS.append(hook)
    return hook


@dataclass(frozen=True)
class HookCall:
    number: int  # the hook's place in HOOKS
    closures: list[Closure]


@dataclass(frozen=True)
class HookDone:
    started: list[ChainData]
    deferred: ChainData
