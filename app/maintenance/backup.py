"""A consistent copy of a running SQLite database."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from app.core.errors import RelayError
from app.db import Database
from app.db.sqlite import existing_file
from app.maintenance.restore import mark_restored


def back_up(db: Database, target: Path, actor: str) -> None:
    """The copy is marked as restored, or it would resend what was delivered after the backup."""
    if db.file is None:
        raise RelayError(
            "back up PostgreSQL with pg_dump, and run `caserelay restore` on the copy before it is used"
        )
    if target.exists():
        raise RelayError(f"{target} exists, and a backup overwrites nothing")
    # Write to a temporary file and rename it, so that the target is never incomplete or unmarked.
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, "draft.db")
        draft.touch(mode=0o600)
        try:
            with (
                closing(sqlite3.connect(existing_file(db.file), uri=True)) as live,
                closing(sqlite3.connect(draft)) as copy,
            ):
                live.backup(copy)
        except sqlite3.Error as error:
            raise RelayError(f"the backup failed: {error}") from None
        with closing(Database(f"sqlite:///{quote(str(draft))}")) as restored, restored.write() as tx:
            mark_restored(tx, f"{actor} (backup)")
        draft.replace(target)
