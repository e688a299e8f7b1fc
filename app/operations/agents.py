"""Finds agents in our copy of the org's users, by what a person would type."""

import re
from collections.abc import Collection

from sqlalchemy import func, select

from app.core.errors import RelayError
from app.core.ids import USER, as_id
from app.core.redaction import storable
from app.db import Tx, among
from app.db.schema import users

# Enough for a list of suggestions. Any other agent can still be typed in full.
SUGGESTED = 1000


def names_of(tx: Tx, user_ids: Collection[str]) -> dict[str, str]:
    named = select(users.c.id, users.c.name).where(among(users.c.id, user_ids), users.c.name.is_not(None))
    return {row.id: row.name for row in tx.execute(named)}


def suggestions(tx: Tx) -> list[str]:
    """Each as `find_agent` takes it back."""
    staff = select(users).where(users.c.name.is_not(None)).order_by(users.c.type != "Standard", users.c.name)
    return [f"{row.name}, {row.email or 'no e-mail'}, {row.id}" for row in tx.execute(staff.limit(SUGGESTED))]


def find_agent(tx: Tx, typed: str) -> str:
    """The id of the one user that an id, a name or an e-mail address means. An id need not be known."""
    text = " ".join(storable(typed, 600).split())
    ids = [as_id(word, USER) for word in re.findall(r"\b005[0-9A-Za-z]{12,15}\b", text)]
    if ids and ids[-1]:
        return ids[-1]
    # The databases fold letter case only in ASCII, or by their locale, so they just narrow the search.
    pattern = re.sub(r"[^a-z0-9@. ]", "_", text.lower())
    near = select(users).where(
        func.lower(users.c.name).like(pattern) | func.lower(users.c.email).like(pattern)
    )
    found = [
        row
        for row in tx.execute(near)
        if text.lower() in ((row.name or "").lower(), (row.email or "").lower())
    ]
    if not found:
        raise RelayError(f"no known user has the id, name or e-mail address {text!r}; an id starts with 005")
    if len(found) > 1:
        which = ", ".join(f"{row.id} ({row.email})" for row in found[:5])
        raise RelayError(f"{len(found)} users are called {text!r}; give one id of {which}")
    return str(found[0].id)
