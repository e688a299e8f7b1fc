from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from app.core.times import iso
from app.core.typed_times import parse_typed

SYDNEY = ZoneInfo("Australia/Sydney")
NOW = datetime(2026, 12, 30, 20, tzinfo=UTC)


@pytest.mark.parametrize(
    ("moment", "spellings"),
    [
        (
            "2026-12-30T13:00:00Z",
            ["Today", "2026-12-31", "2026/12/31", "20261231", "31.12.2026", "12/31/2026"],
        ),
        (
            "2026-11-30T13:00:00Z",
            [" 2026-12-1 ", "1 Dec 2026", "December 1, 2026", "01-Dec-2026", "1.12.2026"],
        ),
        ("2026-12-30T22:00:00Z", ["2026-12-31 9:00", "2026-12-31T09", "today 9 am", "20261231T090000"]),
        ("2026-12-30T10:30:00Z", ["yesterday 21:30", "2026-12-30, 9:30 PM", "2026-12-30 10:30 UTC"]),
        (
            "2026-12-30T08:00:00Z",
            ["2026-12-30T09:00+01:00", "2026-12-30T09:00:00 01:00", "2026-12-30 7:00 -0100"],
        ),
        ("2026-12-30T08:00:00Z", ["2026-12-30t08:00:00.250z", "2026-12-30 09:00+01"]),
        ("2026-04-04T15:30:00Z", ["2026-04-05 2:30+11:00"]),
    ],
)
def test_every_spelling_gives_the_same_moment(moment, spellings):
    assert {text: iso(parse_typed(text, SYDNEY, NOW)) for text in spellings} == dict.fromkeys(
        spellings, moment
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *(
            (text, "not a date")
            for text in ("2026-12-31 09.30", "2026-12-31T09.30", "2026-12-30+01:00", "09:30")
        ),
        *(
            (text, "not a date")
            for text in ("", "2026-12", "2026-02-30", "2026-12-31 25:00", "1/2/26", "today 13pm")
        ),
        ("03/04/2026", "2026-03-04 or 2026-04-03"),
        ("2026-04-05 2:30", "clocks changed"),
        ("2026-10-04 2:30", "clocks changed"),
        ("9999-01-01", "year"),
    ],
)
def test_what_has_no_reading_or_two_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_typed(text, SYDNEY, NOW)
