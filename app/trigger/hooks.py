"""`on_case_closed`, for plugin authors. `hook_kind` runs the hooks, so that intake runs no plugin code."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from app.core.cases import Closure
from app.jobs.chain import Chain, Transaction

Hook = Callable[[list[Closure], Transaction], Any]
H = TypeVar("H", bound=Hook)

# Seconds. A hook should only build chains, and leave the work to them.
TIMEOUT: float = 60

# Every hook that this process has imported, in order.
HOOKS: list[Hook] = []


def on_case_closed(hook: H) -> H:
    """Call `hook(closures, tx)` with each batch of new live closures whose agent is known."""
    HOOKS.append(hook)
    return hook


def by_name() -> dict[str, Hook]:
    """The hooks in order. Those that share a name, as lambdas do, are numbered."""
    named: dict[str, Hook] = {}
    seen: Counter[str] = Counter()
    for hook in HOOKS:
        name = f"{hook.__module__}.{getattr(hook, '__qualname__', type(hook).__name__)}"
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = hook
    return named


@dataclass(frozen=True)
class HookCall:
    name: str
    closures: list[Closure]


@dataclass(frozen=True)
class HookDone:
    started: list[Chain]
    deferred: Chain
