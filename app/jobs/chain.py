"""Building chains. Nothing here touches the database: a `Transaction` collects, and its owner commits."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

from pydantic import JsonValue, TypeAdapter

_VARIABLES = TypeAdapter(dict[str, JsonValue])


@dataclass(frozen=True)
class Link:
    """A job as it is stored."""

    name: str
    kind: str
    arguments: str
    # Shared variables to set when the link begins. If two joined chains both set "total", each gets its own.
    sets: dict[str, Any] = field(default_factory=dict)

    def as_chain(self) -> "Chain":
        chain = Chain()
        chain.links.append(self)
        return chain


class Chainable(Protocol):
    def as_chain(self) -> "Chain": ...


@dataclass(init=False, eq=False)
class Chain:
    """Jobs that run one at a time, in order, and share JSON variables."""

    links: list[Link]
    shared: dict[str, Any]
    own: dict[str, Any]  # the variables that `set_shared` gave this chain itself
    executed: bool = False

    def __init__(self, *jobs: Chainable) -> None:
        self.links, self.shared, self.own = [], {}, {}
        for job in jobs:
            self.then(job)

    def then(self, following: Chainable) -> Self:
        """Append a job, or a whole chain with its variables."""
        if isinstance(following, type) or not hasattr(following, "as_chain"):
            raise TypeError(f"then() takes a job, such as Report(), or a chain; not {following!r}")
        other = following.as_chain()
        if other.links:
            first, *rest = other.links
            self.links += [replace(first, sets=first.sets | other.own), *rest]
        else:
            self.own |= other.own
        self.shared = other.shared | self.shared
        return self

    def set_shared(self, name: str, value: Any) -> Self:
        variable = storable_variables({name: value})
        self.shared |= variable
        self.own |= variable
        # The first link may carry an earlier value, which would overwrite this one when it begins.
        if self.links and name in self.links[0].sets:
            self.links[0] = replace(self.links[0], sets=self.links[0].sets | variable)
        return self

    def execute(self, tx: "Transaction") -> None:
        """Start this chain if `tx` commits."""
        _open(tx).started.append(Chain(self))
        self.executed = True

    def execute_deferred(self, tx: "Transaction") -> None:
        """Join this chain to all others deferred on `tx`, and start them as one if it commits."""
        _open(tx).deferred.then(self)
        self.executed = True

    def as_chain(self) -> "Chain":
        return self


class Transaction:
    """Collects the chains that are to start together with some other change, or not at all."""

    def __init__(self) -> None:
        self.started: list[Chain] = []
        self.deferred = Chain()
        self.ended = False

    def end(self) -> list[Chain]:
        self.ended = True
        return [chain for chain in (*self.started, self.deferred) if chain.links]


def storable_variables(variables: dict[str, Any]) -> dict[str, Any]:
    """A copy of `variables`. Raises `TypeError` for one that would not come back from JSON as it went in."""
    copy: dict[str, Any] = {}
    for name, value in variables.items():
        try:
            copy |= json.loads(json.dumps(_VARIABLES.validate_python({name: value}), allow_nan=False))
        except ValueError:
            raise TypeError(
                f"the shared variable {name!r} cannot be stored: "
                "use text, finite numbers, booleans, None, lists, and dicts with text keys"
            ) from None
    return copy


def _open(tx: Transaction) -> Transaction:
    if not isinstance(tx, Transaction):
        raise TypeError("a chain is executed on a hook's `tx` or a job's `ctx.tx`")
    if tx.ended:
        raise RuntimeError("this transaction has ended, so the chain would never start")
    return tx
