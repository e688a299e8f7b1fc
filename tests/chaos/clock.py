"""A wall clock that can be set wrong for the service alone. Its monotonic clock and the org's stay right.

On SQLite the service's clock is each process's `utcnow`, so `python -m tests.chaos.clock FILE ARGUMENTS`
runs `caserelay` with that moved. On PostgreSQL it is the server's, which libfaketime moves. Python cannot
run under libfaketime 0.9.10, since `time.sleep` fails there if the monotonic clock is left alone.
"""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from app.core import times


def find_libfaketime():
    return next(Path("/usr/lib").glob("*/faketime/libfaketime.so.1"), None)


class Offset:
    """Seconds to add to the time, in a file that is read anew each time. The format is libfaketime's."""

    def __init__(self, file):
        self.file = file

    def set(self, offset):
        draft = self.file.with_suffix(".new")
        draft.write_text(f"{offset.total_seconds():+.0f}\n")
        draft.chmod(0o644)
        draft.replace(self.file)

    def now(self):
        return datetime.now(UTC) + timedelta(seconds=int(self.file.read_text()))

    def for_libfaketime(self):
        return {
            "LD_PRELOAD": str(find_libfaketime() or ""),
            "FAKETIME_TIMESTAMP_FILE": str(self.file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }


if __name__ == "__main__":
    # Before any other module of the service imports the name.
    times.utcnow = Offset(Path(sys.argv.pop(1))).now
    from app.cli import main

    main()
