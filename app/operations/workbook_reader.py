"""A program that reads a workbook from standard input, and prints its sheets as JSON.

calamine allocates a sheet's whole rectangle, and aborts the process when it cannot. Two far-apart cells in a
tiny file take gigabytes, so it runs in a process of its own, with a limit on memory.
"""

import io
import json
import resource
import sys
from contextlib import suppress

from python_calamine import CalamineError, CalamineSheet, CellError, SheetTypeEnum, load_workbook

MAX_MEMORY = 768 * 2**20
# The exit code when standard error has the cause.
REFUSED = 3


def main(max_rows: int) -> None:
    # macOS refuses this limit.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        workbook = load_workbook(io.BytesIO(sys.stdin.buffer.read()))
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for name in names:
            _print_sheet(workbook.get_sheet_by_name(name, load_merged_cells=False), max_rows)
    except CalamineError as error:
        _refuse(str(error))


def _print_sheet(sheet: CalamineSheet, max_rows: int) -> None:
    """A line with the sheet's name, its first row and column, and its rows."""
    if sheet.height > max_rows:
        _refuse(f"the sheet {sheet.name!r} spans more than {max_rows:,} rows")
    if sheet.start:
        rows = sheet.to_python(preserve_errors=True)
        for row in rows:
            row[:] = map(_text, row)
        print(json.dumps([sheet.name, *sheet.start, rows]))


def _refuse(cause: str) -> None:
    print(cause, file=sys.stderr)
    sys.exit(REFUSED)


def _text(value: object) -> str:
    return value.value if isinstance(value, CellError) else str(value).removesuffix(".0")


if __name__ == "__main__":
    main(int(sys.argv[1]))
