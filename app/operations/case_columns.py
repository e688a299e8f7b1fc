"""One column of a sheet: its header, and the Case ids or numbers in it. A count is never taken for a Case."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from xlsxwriter.utility import xl_col_to_name

from app.callouts.views import MAX_CASES
from app.core.errors import RelayError
from app.operations.search import bare_number, case_id_in
from app.operations.sheets import Sheet

# These are matched against `word(cell)`.
CASE_HEADER = re.compile(r"(case){1,2}(id|id18|number|no)?")
TOTAL = re.compile(
    r"(grand|sub|sous|record)?(totals?|count|sum)(of\w+)?"
    r"|(zwischen|gesamt)?summe|gesamt(ergebnis)?|anzahl|recuento|totalgeneral|totale|totaal|合計|小計"
)

_NUMBER = re.compile(r"\d{1,3}([,. '\xa0\u202f]\d{3})+|\d+([.,]0{1,2})?|[A-Za-z]{1,8}-?\d{3,}")
# What a title or a footer is not: one word that starts with a digit, or text around a reference.
DAMAGED = re.compile(r"^\d\S*$|\b500\w{12}|\b0\d{5}")
# Salesforce starts its Case numbers here, so a smaller number without zeros is more likely a count or an age.
_USUAL_FIRST_NUMBER = 1000


def clean(cell: str) -> str:
    """Spreadsheets keep leading zeros as ="0001" or as '0001."""
    return cell.strip().lstrip("=").strip("\"'\ufeff\u200b ")


def word(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def reference(cell: str) -> str | None:
    if len(cell) >= 15 and re.fullmatch(r"\w+|https?://\S+", cell):
        return case_id_in(cell)
    number = bare_number(cell) if len(cell) < 30 else ""
    if len(number) < 15 and _NUMBER.fullmatch(number):
        return re.sub(r"[.,]0{1,2}$|[,.'\s]", "", number)
    return None


def is_id(found: str) -> bool:
    return len(found) == 18


def is_padded(found: str) -> bool:
    """Longer than a postal code, which can start with a zero too."""
    return found.startswith("0") and len(found) >= 6


def is_plain_number(found: str) -> bool:
    return found.isdecimal() and (found == "0" or not found.startswith("0"))


def is_small(found: str) -> bool:
    return is_plain_number(found) and int(found) < _USUAL_FIRST_NUMBER


@dataclass(eq=False)
class Column:
    sheet: Sheet
    index: int
    header: str
    first_row: int  # the one below the header

    @property
    def place(self) -> str:
        letters: str = xl_col_to_name(self.sheet.left + self.index)
        return f"{self.sheet.name}!{letters}" if self.sheet.name else letters

    def __str__(self) -> str:
        return f"{self.place} ({self.header[:60]!r})" if self.header else self.place

    @cached_property
    def cells(self) -> dict[int, str]:
        """Those that are not empty, by row."""
        body = islice(enumerate(self.sheet.rows), self.first_row, None)
        return {at: row[self.index] for at, row in body if self.index < len(row) and row[self.index].strip()}

    @cached_property
    def sample(self) -> list[str]:
        """The references among the first cells, which tell what kind of column this is."""
        return list(filter(None, (reference(clean(cell)) for cell in islice(self.cells.values(), 200))))

    @property
    def is_named(self) -> bool:
        """The header says that it holds the Cases. "Id" says so only above Case ids."""
        name = word(self.header)
        return bool(CASE_HEADER.fullmatch(name)) or (name == "id" and any(map(is_id, self.sample)))

    @cached_property
    def cases(self) -> dict[int, str]:
        """The references by row. Raises if a cell is damaged, or could be a count."""
        found, others, distinct = {}, {}, set()
        for at, cell in self.cells.items():
            text = clean(cell)
            named = reference(text)
            if named:
                found[at] = named
                distinct.add(named)
            elif text:
                others[at] = text
            if len(distinct) > MAX_CASES:
                raise RelayError(f"column {self} has more than {MAX_CASES:,} Cases; split the file")
        cases = self._without_counts(found)
        first, last = min(cases, default=0), max(cases, default=0)
        for at, text in others.items():
            # A report has a title above its rows, a footer below them, and labels between its groups.
            is_label = word(text) == word(self.header) != "" or TOTAL.fullmatch(word(text))
            if not is_label and (first < at < last or DAMAGED.search(text)):
                raise self._refusal(at, "is neither a Case id nor a Case number")
        return cases

    def _without_counts(self, found: dict[int, str]) -> dict[int, str]:
        plain = {at: int(text) for at, text in found.items() if is_plain_number(text)}
        totals = {at for at, count in plain.items() if count <= len(found) and self._is_labelled_total(at)}
        cases = {at: text for at, text in found.items() if at not in totals}
        mostly_plain = 2 * (len(plain) - len(totals)) > len(cases)
        mostly_small = 2 * sum(map(is_small, cases.values())) > len(cases)
        for above, (at, text) in enumerate(cases.items()):
            if at not in plain:
                continue
            # Labels come in every language, so also doubt a number that could count the rows, and stands out.
            is_alone = sum(map(bool, self.sheet.rows[at])) == 1
            could_count = plain[at] <= (above if is_alone else len(cases))
            is_last_and_exact = plain[at] == above == len(cases) - 1
            stands_out = not mostly_plain or (is_small(text) and not mostly_small) or is_last_and_exact
            if (could_count and stands_out) or self._is_labelled_total(at):
                raise self._refusal(at, "may be a count; remove the row, or write the Case with its zeros")
        return cases

    def _is_labelled_total(self, at: int) -> bool:
        return any(TOTAL.fullmatch(word(cell)) for cell in self.sheet.rows[at][: self.index] if cell)

    def _refusal(self, at: int, cause: str) -> RelayError:
        return RelayError(f"column {self}, row {self.sheet.top + at + 1}: {self.cells[at][:80]!r} {cause}")
