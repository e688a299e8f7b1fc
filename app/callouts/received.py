"""Does the workforce API have this callout? This is the only place that answers, and it asks the attempts.

Every delivery has a successful attempt, however caserelay learnt of it. A closure counts for the agent of its
last successful attempt, and `callouts.agent_id` holds that agent from the first success on.
"""

from enum import IntEnum, StrEnum
from typing import Any

from sqlalchemy import ColumnElement, FromClause, ScalarSelect, case, func, literal_column, select

from app.db.schema import attempts, callouts
from app.workforce.replies import Outcome


class Received(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


class Evidence(StrEnum):
    """How an attempt's outcome is known."""

    REPLY = "reply"
    RECEIPT = "receipt"
    OPERATOR = "operator"


def _answer(received: Received) -> ColumnElement[int]:
    # Not a parameter, since PostgreSQL cannot group by an expression that has one.
    return literal_column(str(received.value))


def of_attempt(attempt: FromClause) -> ColumnElement[int]:
    """An attempt has no outcome while its request is out."""
    outcome = attempt.c.outcome
    return case(
        (outcome == Outcome.SUCCESS.value, _answer(Received.YES)),
        (outcome.is_(None) | (outcome == Outcome.UNKNOWN.value), _answer(Received.MAYBE)),
        else_=_answer(Received.NO),
    )


# An alias, so that these expressions also work in a query that joins the attempts.
made, _later = attempts.alias("made"), attempts.alias("later")


def over_attempts(value: ColumnElement[Any], *conditions: ColumnElement[bool]) -> ScalarSelect[Any]:
    """An aggregate of each callout's attempts. `value` and `conditions` use the columns of `made`."""
    own = select(value).select_from(made).where(made.c.callout_id == callouts.c.id, *conditions)
    return own.correlate(callouts).scalar_subquery()


SUCCEEDED = of_attempt(made) == _answer(Received.YES)

RECEIVED: ColumnElement[int] = case(
    # This only saves the look-up, for the millions that are delivered.
    (callouts.c.state == "delivered", _answer(Received.YES)),
    else_=func.coalesce(over_attempts(func.max(of_attempt(made))), _answer(Received.NO)),
)
API_HAS_IT = _answer(Received.YES) == RECEIVED
API_LACKS_IT = _answer(Received.NO) == RECEIVED

# A forced resend does not move the first delivery.
FIRST_DELIVERED_AT = case(
    (callouts.c.forced > 0, over_attempts(func.min(made.c.started_at), SUCCEEDED)),
    else_=callouts.c.delivered_at,
)

# Two requests that the API may have stored. Two successes under different keys are a forced resend, which is
# meant to be stored again. An operator's word is no further request, and nor is one that is still out.
# It counts, because PostgreSQL may answer an EXISTS by reading the attempts of every callout.
POSSIBLY_DOUBLED = (
    select(func.count())
    .where(
        made.c.callout_id == callouts.c.id,
        _later.c.callout_id == made.c.callout_id,
        _later.c.number > made.c.number,
        _later.c.outcome.is_not(None),
        *(each.c.evidence != Evidence.OPERATOR.value for each in (made, _later)),
        *(of_attempt(each) > _answer(Received.NO) for each in (made, _later)),
        ~SUCCEEDED
        | (_later.c.outcome == Outcome.UNKNOWN.value)
        | (_later.c.key_version == made.c.key_version),
    )
    .correlate(callouts)
    .scalar_subquery()
    > literal_column("0")
).label("possibly_doubled")
