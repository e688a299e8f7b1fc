"""OpenTelemetry's instrumentation of HTTP clients records whole URLs, and some of ours are secrets (G8)."""

from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import context


@contextmanager
def untraced() -> Iterator[None]:
    """Requests that are made in this block get no span."""
    token = context.attach(context.set_value("suppress_instrumentation", True))
    try:
        yield
    finally:
        context.detach(token)
