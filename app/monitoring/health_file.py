"""The health probe of a worker, which has no port to ask.

A worker touches a file of its own while the database shows its heartbeats. The probe only reads
the file's age, so it needs no settings and no database driver.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from app.core.errors import Conflict, RelayError

# Seconds between touches, and the age at which a file shows that its worker is frozen or dead.
INTERVAL, MAX_AGE = 1.0, 10.0


def prepare(path: Path) -> None:
    """Remove an earlier worker's file. Raises `RelayError` if the path cannot be used."""
    # Ours are empty. Any other file was named by mistake, and must not be deleted.
    if path.exists() and (not path.is_file() or path.stat().st_size):
        raise RelayError(f"--health-file: {path} exists, and is not a health file")
    try:
        path.touch()
        path.unlink()
    except OSError as error:
        raise RelayError(f"--health-file: {path} cannot be written: {error.strerror}") from None


async def keep(path: Path, is_healthy: Callable[[], bool]) -> None:
    """Runs until it is cancelled. `is_healthy` may block."""
    try:
        while True:
            _mark(path, await asyncio.to_thread(is_healthy))
            await asyncio.sleep(INTERVAL)
    finally:
        _mark(path, healthy=False)


def check(path: Path) -> None:
    """Raise `Conflict` unless the file's worker is healthy."""
    try:
        age = time.time() - path.stat().st_mtime
    except FileNotFoundError:
        raise Conflict(f"no {path}: its worker is not running, or does not reach the database") from None
    # The age is negative after the clock was set back.
    if abs(age) > MAX_AGE:
        raise Conflict(f"{path} is {age:.0f} s old: its worker is stuck or has died")


def _mark(path: Path, healthy: bool) -> None:
    # A full disk must not stop the worker. The probe fails instead.
    with suppress(OSError):
        if healthy:
            path.touch()
        else:
            path.unlink()
