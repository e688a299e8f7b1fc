"""When PostgreSQL allows no more connections, threads wait in line for one that this process already has.

They do not simply try again. Each refused try starts a process on the server, and a thread that came later
could take every connection that is freed.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from sqlalchemy import Connection, Engine, QueuePool, exc

from app.db.engines import GATE_WAIT
from app.db.postgresql_session import NoRoom

# Seconds after which the first in line asks the server again, since another process may have made room.
ASK_AGAIN = 0.25


class ConnectionLine:
    def __init__(self, reader: Engine) -> None:
        self._reader = reader
        self._first_in_line, self._freed = threading.Lock(), threading.Event()

    @contextmanager
    def connect(self, engine: Engine) -> Iterator[Connection]:
        connection = self._wait_for(engine)
        try:
            with connection:
                yield connection
        finally:
            if engine is self._reader:
                self._freed.set()

    def _wait_for(self, engine: Engine) -> Connection:
        deadline, is_writer = time.monotonic() + GATE_WAIT, engine is not self._reader
        readers = cast(QueuePool, self._reader.pool)
        # The writer keeps its own connection, so it seldom needs the line.
        if (is_writer or not self._first_in_line.locked()) and (connection := _try(engine, deadline)):
            return connection
        with self._first_in_line:
            while True:
                self._freed.clear()
                if not readers.checkedin():
                    self._freed.wait(min(ASK_AGAIN, deadline - time.monotonic()))
                if is_writer:
                    # Idle readers would otherwise keep the writer out for good.
                    readers.dispose()
                if connection := _try(engine, deadline):
                    return connection


def _try(engine: Engine, deadline: float) -> Connection | None:
    """None if the server has no room, and there is still time to wait."""
    try:
        return engine.connect()
    except exc.DBAPIError as error:
        if not isinstance(error.orig, NoRoom) or time.monotonic() > deadline:
            raise
    return None
