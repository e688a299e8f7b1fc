"""Copies of a running database, as a disk snapshot makes them: nothing in a copy says that it is one."""

import sqlite3
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg


@contextmanager
def snapshot(url):
    """Gives the copy's URL, and deletes it at the end."""
    place, _, name = url.rpartition("/")
    copy = f"copy_{uuid.uuid4().hex}"
    if url.startswith("sqlite"):
        folder = Path(place.removeprefix("sqlite:///"))
        with closing(sqlite3.connect(folder / name)) as live, closing(sqlite3.connect(folder / copy)) as new:
            live.backup(new)
        yield f"{place}/{copy}"
        for file in folder.glob(f"{copy}*"):
            file.unlink()
        return
    with psycopg.connect(f"{place}/postgres", autocommit=True) as server:
        # A template may have no connections. The service makes new ones.
        server.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
        server.execute(f"CREATE DATABASE {copy} TEMPLATE {name}")
        yield f"{place}/{copy}"
        server.execute(f"DROP DATABASE {copy} WITH (FORCE)")
