"""Ends a plugin process, and whatever it started, when its worker has died or frozen.

The plugin process cannot do this itself, since a plugin may hold Python's global lock. This file runs as a
script, and imports only the standard library so that it stays small.
"""

import os
import select
import signal
import sys
import time
from contextlib import suppress

# Seconds that an idle plugin process has to exit by itself, which flushes the plugins' files.
EXIT_TIME = 0.5


def main(process_group: int, lease: float) -> None:
    """The worker sends heartbeats on standard input. After a lease without one, its steps are another's."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while select.select([sys.stdin], [], [], lease)[0]:
        if not os.read(sys.stdin.fileno(), 4096):
            time.sleep(EXIT_TIME)
            break
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process_group, signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
