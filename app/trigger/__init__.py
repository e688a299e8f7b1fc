"""Which changes are closures and who closed them (`rules`), and the handler that records them."""

from app.core.cases import Closure
from app.trigger.hooks import on_case_closed

__all__ = ["Closure", "on_case_closed"]
