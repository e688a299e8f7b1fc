from datetime import UTC, datetime, timedelta

import pytest

from app.simulator import Request, Workforce
from benchmarks.bad_days.figures import Wait, percentile, work_out
from tests.support.bad_days import Day, Fault
from tests.support.events import case_id

BEGAN = datetime(2031, 3, 3, tzinfo=UTC)


@pytest.mark.parametrize(
    ("unfinished", "expected"), [(1, Wait(5, True)), (5.5, Wait(5.5, True)), (50, Wait(6, False))]
)
def test_a_percentile_is_a_lower_bound_if_an_unfinished_wait_could_raise_it(unfinished, expected):
    waits = [*map(Wait, (2, 3, 4, 5, 6, 7, 8, 9, 10)), Wait(unfinished, True)]
    assert percentile(waits, 50) == expected


def test_only_a_reply_that_the_system_recorded_is_a_delivery():
    api = Workforce(0, lambda: BEGAN)
    for number, seconds in [(0, 30), (0, 40), (1, 2), (2, 30)]:
        answered_at = BEGAN + timedelta(seconds=seconds)
        api.accepted.append(Request(case_id(number), None, None, {}, BEGAN, {}, b"", 0, 200, answered_at))
    outcomes = [(0, "unknown"), (0, "success"), (1, "success"), (2, "unknown")]
    attempts = [(case_id(number), outcome) for number, outcome in outcomes]
    day = Day("", length=0, backlog=3, fault=Fault("hang", 0, 10))

    figures = work_out(day, api, attempts, lambda at: (at - BEGAN).total_seconds(), ended=100)

    assert (figures.median, figures.p90, figures.catch_up) == (Wait(40), Wait(100, True), Wait(90, True))
    assert (figures.wasted, figures.doubled, figures.undelivered) == (2, 1, 1)
