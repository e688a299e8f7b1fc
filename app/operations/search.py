"""Finds Cases from what a person has at hand: an id, a Case number, or a pasted Salesforce URL."""

import re
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import unquote

from sqlalchemy import select, union

from app.core.ids import CASE, as_id
from app.core.redaction import storable
from app.db import Database, Tx, among
from app.db.schema import WITHOUT_CALLOUT, callouts, events

_CASE_ID = re.compile(rf"(?<![0-9A-Za-z]){CASE}[0-9A-Za-z]{{12,15}}(?![0-9A-Za-z])")
# What people and spreadsheets put around a number, as in `Case #00001001` or `="00001001"`.
_AROUND_NUMBER = re.compile(r"(?i)^[\s='\"\u2018\u2019]*(case\b\s*(number|no\b\.?)?)?[\s:#]*|[\s'\"\u2019]+$")
# A whole number as a spreadsheet formats it, such as 1,001 or 1001.00.
_FORMATTED = re.compile(r"[1-9]\d{0,2}([,. '\xa0\u202f]\d{3})+([.,]0{1,2})?|\d+[.,]0{1,2}")
_PLAIN = re.compile(r"[1-9][0-9]{0,14}")
_WIDEST_NUMBER = 12


def case_id_in(text: str) -> str | None:
    for found in _CASE_ID.findall(unquote(text)):
        if case_id := as_id(found, CASE):
            return case_id
    return None


def find_cases(tx: Tx, references: Iterable[str]) -> dict[str, set[str]]:
    """The Case ids that each reference names; none for a number that no event has carried."""
    found = {text: {case_id} if (case_id := case_id_in(text)) else set() for text in references}
    untried = {text: _spellings(text) for text, case_ids in found.items() if not case_ids}
    # One spelling of each at a time, since the first is nearly always right.
    while tried := {text: number for text, left in untried.items() if (number := next(left, ""))}:
        cases = _by_number(tx, tried.values())
        found |= {text: cases[number] for text, number in tried.items() if number in cases}
        untried = {text: untried[text] for text, number in tried.items() if number not in cases}
    return found


def look_up(db: Database, references: Iterable[str]) -> dict[str, set[str]]:
    """`find_cases` in a transaction of its own, so that reading a long file holds no connection."""
    with db.read() as tx:
        return find_cases(tx, references)


def is_case_number(tx: Tx, text: str, except_of_callout: int) -> bool:
    other = callouts.c.case_number == text, callouts.c.id != except_of_callout
    return tx.execute(select(callouts.c.id).where(*other)).first() is not None


def existing_callouts(tx: Tx, ids: Iterable[int]) -> set[int]:
    return set(tx.execute(select(callouts.c.id).where(among(callouts.c.id, ids))).scalars())


def with_callouts(tx: Tx, case_ids: Iterable[str]) -> set[str]:
    return set(tx.execute(select(callouts.c.case_id).where(among(callouts.c.case_id, case_ids))).scalars())


def numbers_of(tx: Tx, case_ids: Collection[str]) -> dict[str, str]:
    """For Cases that may have no callout, whose numbers only the event log has."""
    named = among(events.c.case_id, case_ids), events.c.case_number.is_not(None)
    return {
        row.case_id: row.case_number
        for row in tx.execute(select(events.c.case_id, events.c.case_number).where(*named))
    }


def plain_number(text: str) -> int:
    """The value of a whole number that has no leading zero, and so could be a count. Otherwise 0."""
    digits = "" if text.startswith("0") else _bare(text)
    return int(digits) if _PLAIN.fullmatch(digits) else 0


def spellings(text: str) -> list[str]:
    return list(_spellings(text))


def _spellings(text: str) -> Iterator[str]:
    """The number as given, then padded to each width, because people and spreadsheets drop leading zeros."""
    given = storable(text, 255).strip()
    yield given
    number = _bare(given)
    others = [number, given.upper(), number.upper()]
    if number.isdecimal():
        digits = number.lstrip("0")
        others += [digits.zfill(width) for width in range(max(len(digits), 1), _WIDEST_NUMBER + 1)]
    yield from (other for other in dict.fromkeys(others) if other and other != given)


def _bare(text: str) -> str:
    number = text if text.isdecimal() else _AROUND_NUMBER.sub("", text)
    return re.sub(r"[.,]0{1,2}$|\D", "", number) if _FORMATTED.fullmatch(number) else number


def _by_number(tx: Tx, numbers: Collection[str]) -> dict[str, set[str]]:
    queries = (
        select(table.c.case_number, table.c.case_id).where(among(table.c.case_number, numbers), indexed)
        for table, indexed in ((callouts, callouts.c.case_number.is_not(None)), (events, WITHOUT_CALLOUT))
    )
    cases: dict[str, set[str]] = {}
    for number, case_id in tx.execute(union(*queries)):
        cases.setdefault(number, set()).add(case_id)
    return cases
