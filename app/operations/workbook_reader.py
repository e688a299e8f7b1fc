"""A program that reads a workbook from standard input, and prints its sheets as JSON.

calamine allocates a sheet's whole rectangle, and aborts the process when it cannot. Two far-apart cells in a
tiny file take gigabytes, so it runs in a process of its own, with a limit on memory.
"""

import io
import json
import resource
import sys
from contextlib import suppress

from python_calamine import CellError, SheetTypeEnum, load_workbook

MAX_MEMORY = 768 * 2**20


def main(most_rows: int) -> None:
    """Prints a line for each sheet: its name, its first row and column, and its rows."""
    # macOS refuses this limit.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    workbook = load_workbook(io.BytesIO(sys.stdin.buffer.read()))
    for name in (each.name for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.start:
            rows = sheet.to_python(nrows=most_rows, preserve_errors=True)
            for row in rows:
                row[:] = map(_text, row)
            print(json.dumps([name, *sheet.start, rows]))


def _text(value: object) -> str:
    return value.value if isinstance(value, CellError) else str(value).removesuffix(".0")


if __name__ == "__main__":
    main(int(sys.argv[1]))
