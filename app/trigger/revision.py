"""What a known closure becomes when it is heard of again: a truer time, a number, a better agent. Pure."""

from dataclasses import replace

from app.core.cases import AgentSource, Closure
from app.trigger.rules import SAME_SAVE

# These sources name whoever made some change, which need not be the closing one.
_BY_CHANGE = (AgentSource.CHANGE, AgentSource.LAST_MODIFIED)


def revised(known: Closure, heard: Closure) -> Closure:
    best = _with_time(known, heard)
    if knows_better(heard, best):
        best.agent_id, best.agent_source = heard.agent_id, heard.agent_source
    return best


def knows_better(heard: Closure, known: Closure) -> bool:
    """Whether `heard` names the closer with more authority. A later sighting names only a later editor."""
    if heard.agent_source is None or (heard.is_sighting and heard.closed_at > known.closed_at + SAME_SAVE):
        return False
    return heard.agent_source.outranks(known.agent_source)


def _with_time(known: Closure, heard: Closure) -> Closure:
    """`known` at the best time that the two give, and without an agent that this time discredits."""
    best = replace(known, case_number=known.case_number or heard.case_number)
    if known.is_sighting and heard.closed_at < known.closed_at - SAME_SAVE:
        best.closed_at = heard.closed_at
        if known.agent_source in _BY_CHANGE:
            best.agent_id = best.agent_source = None
    if known.earliest and not heard.earliest:
        best.closed_at, best.earliest = heard.closed_at, None
    elif known.is_sighting and heard.earliest:
        best.earliest = min(heard.earliest, best.closed_at)
    return best
