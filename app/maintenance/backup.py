"""A consistent copy of a running SQLite database."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import delete

from app.callouts.actions import set_paused
from app.core.errors import RelayError
from app.db import Database
from app.db.schema import workers


def back_up(db: Database, target: Path, actor: str) -> None:
    """The copy is paused, or restoring it would resend the callouts that were delivered after the backup."""
    if db.dialect != "sqlite":
        raise RelayError(
            "back up PostgreSQL with pg_dump, and run `caserelay pause` on the copy before it is used"
        )
    if target.exists():
        raise RelayError(f"{target} exists, and a backup overwrites nothing")
    # Write to a temporary file and rename it, so that the target is never incomplete or unpaused.
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, "draft.db")
        draft.touch(mode=0o600)
        try:
            with (
                closing(sqlite3.connect(db.url.database or "")) as live,
                closing(sqlite3.connect(draft)) as copy,
            ):
                live.backup(copy)
        except sqlite3.Error as error:
            raise RelayError(f"the backup failed: {error}") from None
        with closing(Database(f"sqlite:///{draft}")) as restored, restored.write() as tx:
            set_paused(tx, True, f"{actor} (backup)")
            tx.execute(delete(workers))
        draft.replace(target)
