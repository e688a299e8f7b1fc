"""Finds Cases from what a person has at hand: an id, a Case number, or a pasted Salesforce URL."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from sqlalchemy import select, union

from app.core.ids import CASE, as_id
from app.core.redaction import storable
from app.db import Tx, among
from app.db.schema import WITHOUT_CALLOUT, callouts, events

_CASE_ID = re.compile(rf"(?<![0-9A-Za-z]){CASE}[0-9A-Za-z]{{12,15}}(?![0-9A-Za-z])")
# What people and spreadsheets put around a number, as in `Case #00001001` or `="00001001"`.
_AROUND_NUMBER = re.compile(r"(?i)^[\s='\"\u2018\u2019]*(case\b\s*(number|no\b\.?)?)?[\s:#]*|[\s'\"\u2019]+$")
_WIDEST_NUMBER = 12


def case_id_in(text: str) -> str | None:
    return next(filter(None, (as_id(found, CASE) for found in _CASE_ID.findall(unquote(text)))), None)


def find_cases(tx: Tx, references: Iterable[str]) -> dict[str, set[str]]:
    """The Case ids that each reference names; none for a number that no event has carried."""
    found = {text: set(filter(None, [case_id_in(text)])) for text in references}
    candidates_of = {text: spellings(text) for text, case_ids in found.items() if not case_ids}
    numbers = {number for candidates in candidates_of.values() for number in candidates}
    queries = (
        select(table.c.case_number, table.c.case_id).where(among(table.c.case_number, numbers), indexed)
        for table, indexed in ((callouts, callouts.c.case_number.is_not(None)), (events, WITHOUT_CALLOUT))
    )
    cases: dict[str, set[str]] = {}
    if numbers:
        for number, case_id in tx.execute(union(*queries)):
            cases.setdefault(number, set()).add(case_id)
    for text, candidates in candidates_of.items():
        found[text] = next((cases[number] for number in candidates if number in cases), set())
    return found


def is_case_number(tx: Tx, text: str, except_of_callout: int) -> bool:
    other = callouts.c.case_number == text, callouts.c.id != except_of_callout
    return tx.execute(select(callouts.c.id).where(*other)).first() is not None


def is_callout_id(tx: Tx, number: int) -> bool:
    return tx.execute(select(callouts.c.id).where(callouts.c.id == number)).first() is not None


def with_callouts(tx: Tx, case_ids: Iterable[str]) -> set[str]:
    return set(tx.execute(select(callouts.c.case_id).where(among(callouts.c.case_id, case_ids))).scalars())


def bare_number(text: str) -> str:
    return _AROUND_NUMBER.sub("", text)


def spellings(text: str) -> list[str]:
    """The number as given, then padded to each width, because people and spreadsheets drop leading zeros."""
    number = bare_number(storable(text, 255))
    digits = number.lstrip("0")
    padded = (
        [digits.zfill(width) for width in range(len(digits), _WIDEST_NUMBER + 1)] if digits.isdigit() else []
    )
    return [number, number.upper(), *padded]
