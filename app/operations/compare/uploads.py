"""Keeps an export that was uploaded in the console, so that its comparison is a page that can be reloaded."""

import secrets
import zlib
from datetime import timedelta

from sqlalchemy import delete, insert, select

from app.core.errors import NotFound
from app.core.redaction import storable
from app.db import Database, Tx
from app.db.schema import uploads

KEPT = timedelta(hours=24)
# Viewers may upload too, so the space that uploads take is bounded.
MOST_KEPT = 20


def store(db: Database, name: str, content: bytes) -> str:
    token, packed = secrets.token_hex(16), zlib.compress(content, level=1)
    newest = select(uploads.c.token).order_by(uploads.c.created_at.desc()).limit(MOST_KEPT - 1)
    with db.write() as tx:
        tx.execute(delete(uploads).where(uploads.c.token.not_in(newest)))
        tx.execute(insert(uploads), token=token, name=storable(name, 200), content=packed, created_at=tx.now)
    return token


def load(tx: Tx, token: str) -> tuple[str, bytes]:
    """The file's name and content."""
    row = tx.execute(select(uploads).where(uploads.c.token == storable(token, 100))).first()
    if row is None:
        raise NotFound(
            "that file is no longer stored, because uploads are kept for only a day. Choose it again"
        )
    return row.name, zlib.decompress(row.content)


def prune(tx: Tx) -> int:
    return tx.execute(
        delete(uploads).where(~uploads.c.created_at.between(tx.now - KEPT, tx.now + KEPT))
    ).rowcount
