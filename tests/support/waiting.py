import os
import socket
import time
from contextlib import suppress
from datetime import timedelta
from itertools import count, islice

from app.core.times import utcnow

_FIRST_PORT, _BLOCKS, _BLOCK = 15_000, 34, 500
_offsets = count(os.getpid())


def until(condition, timeout=30, every=0.02):
    """Return the first true value of `condition()`. The timeout only ends a test that has already failed."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < timeout, f"the condition did not come true within {timeout} s"
        # Asking costs processor time that the awaited work needs, so a long wait asks less often.
        time.sleep(min(max(every, waited / 10), 10 * every))
    return value


def free_port():
    """From this process's own block, below the ports that the system hands out, so that it stays free."""
    block = int(os.environ.get("PYTEST_XDIST_WORKER", "").removeprefix("gw") or os.getpid()) % _BLOCKS
    for offset in islice(_offsets, _BLOCK):
        port = _FIRST_PORT + block * _BLOCK + offset % _BLOCK
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no port is free")


class Clock:
    """Real time, moved on by hand; or with `start`, a time that moves only by hand."""

    def __init__(self, start=None):
        self._start, self._offset = start, timedelta()

    def __call__(self):
        return (self._start or utcnow()) + self._offset

    def advance(self, **length):
        self._offset += timedelta(**length)
