"""Words for a clock that disagrees with the org's."""

from datetime import timedelta

from app.core.times import span
from app.db import Tx, clock

ADVICE = "Correct that clock. Sending goes on, and until then nothing is pruned or given up."


def summary(tx: Tx) -> str | None:
    """None while the clocks agree."""
    skew = clock.skew(tx)
    if not skew:
        return None
    whose = "This host's" if tx.dialect == "sqlite" else "The database server's"
    return f"{whose} clock is {span(abs(skew))} {'ahead of' if skew > timedelta(0) else 'behind'} the org's."
