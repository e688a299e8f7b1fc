"""What the worker and the plugin process say to each other: a line with a length, then a type and JSON."""

import json
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, get_args

from pydantic import TypeAdapter

from app.jobs.steps import Failed, Step, StepDone
from app.trigger.hooks import HookCall, HookDone


@dataclass(frozen=True)
class Load:
    """Import the plugins."""


@dataclass(frozen=True)
class Loaded:
    """What the plugins define."""

    job_names: list[str] = field(default_factory=list)
    hook_names: list[str] = field(default_factory=list)
    crons: dict[str, str] = field(default_factory=dict)  # by schedule name


@dataclass(frozen=True)
class Began:
    """A step or hook is about to run. Only the child has its code, so this tells the worker its limits."""

    timeout: float
    retry_delays: tuple[float, ...]


@dataclass(frozen=True)
class Chunks:
    """A part of what a Batch's `start` yields, by chunk number."""

    contents: dict[int, str]


Request = Load | Step | HookCall
Result = Loaded | StepDone | HookDone | Failed
Message = Request | Result | Began | Chunks

_ADAPTERS: dict[bytes, TypeAdapter[Any]] = {
    kind.__name__.encode(): TypeAdapter(kind) for kind in get_args(Message)
}


def encode(message: Message) -> bytes:
    # Not pydantic's JSON, which refuses values that the database takes: lone surrogates and deep nesting.
    payload = f"{type(message).__name__} {json.dumps(message, default=_as_json)}".encode()
    return b"%d\n%s" % (len(payload), payload)


def decode(payload: bytes) -> Message:
    name, _, body = payload.partition(b" ")
    message: Message = _ADAPTERS[name].validate_python(json.loads(body))
    return message


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    return {each.name: getattr(value, each.name) for each in fields(value)}
