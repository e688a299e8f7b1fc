"""Says in plain words what became of each closure of a Case, and what to do about it.

`preview`, `callouts show` and the console all use these words. They come from the Case's facts and callouts,
so they outlast the event log.
"""

from app.trigger.explain.explainer import IF_IT_IS_CLOSED, Explainer, stored_closures, user_ids
from app.trigger.explain.reasons import hold_words, in_words
from app.trigger.explain.results import Explained, Outcome, Person

__all__ = [
    "IF_IT_IS_CLOSED",
    "Explained",
    "Explainer",
    "Outcome",
    "Person",
    "hold_words",
    "in_words",
    "stored_closures",
    "user_ids",
]
