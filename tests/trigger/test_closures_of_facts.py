"""Facts that are hard to bring about in a given order, and the closures that they must give."""

from datetime import UTC, datetime, timedelta

from app.trigger.closures import closures
from app.trigger.facts import Fact, FactKind


def fact(kind, second, **values):
    return Fact(kind, datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=second), **values)


def test_a_date_takes_its_closing_row_though_another_user_changed_the_status_just_afterwards():
    row = {"basis": "case_history", "closes": True}
    first, second = closures(
        [
            fact(FactKind.CLOSING_ROW, 0, user_id="ann", **row),
            fact(FactKind.OPEN, 5),
            fact(FactKind.CLOSING_ROW, 200, user_id="bob", **row),
            date := fact(FactKind.CLOSED, 200, user_id="cy", basis="last_modified_by"),
            fact(FactKind.CLOSED_TO_CLOSED, 202),
            fact(FactKind.HISTORY_READ, 200),
        ]
    )
    assert (date in first.facts, date in second.facts, second.closer.user_id) == (False, True, "bob")
