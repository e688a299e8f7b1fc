"""Finds agents in our copy of the org's users, by what a person would type."""

import re
from collections.abc import Collection

from sqlalchemy import func, select

from app.core.errors import RelayError
from app.core.ids import USER, as_id
from app.core.redaction import storable
from app.db import Row, Tx, among
from app.db.schema import users

# Enough for a list of suggestions. Any other agent can still be typed in full.
SUGGESTED = 1000
USER_ID = re.compile(r"\b005[0-9A-Za-z]{12,15}\b")


class Ambiguous(RelayError):
    def __init__(self, text: str, found: list[Row]) -> None:
        which = ", ".join(f"{row.id} ({row.email})" for row in found[:5])
        super().__init__(f"{len(found)} users are called {text!r}. Choose one by its id: {which}")
        self.candidates = list(map(_described, found[:20]))


def names_of(tx: Tx, user_ids: Collection[str]) -> dict[str, str]:
    named = select(users.c.id, users.c.name).where(among(users.c.id, user_ids), users.c.name.is_not(None))
    return {row.id: row.name for row in tx.execute(named)}


def described(tx: Tx, user_id: str) -> str:
    name = names_of(tx, [user_id]).get(user_id)
    return f"{name} ({user_id})" if name else user_id


def agent_types(tx: Tx) -> frozenset[str] | None:
    """AGENT_USER_TYPES in lower case. None if every user is an agent."""
    types = frozenset(name.casefold() for name in tx.shared.agent_user_types)
    return None if "any" in types else types


def suggestions(tx: Tx) -> list[str]:
    """Each as `find_agent` takes it back."""
    staff = select(users).where(users.c.name.is_not(None)).order_by(users.c.type != "Standard", users.c.name)
    if (types := agent_types(tx)) is not None:
        staff = staff.where(among(func.lower(users.c.type, type_=users.c.type.type), types))
    return list(map(_described, tx.execute(staff.limit(SUGGESTED))))


def find_agent(tx: Tx, typed: str, types: Collection[str] | None = None) -> str:
    """The id of the one user that an id, a name or an e-mail address means. An id need not be known.

    A user of one of the `types` is preferred, since an agent's portal user often has the same address.
    """
    text = " ".join(storable(typed, 600).split())
    ids = [as_id(word, USER) for word in USER_ID.findall(text)]
    if ids and ids[-1]:
        return ids[-1]
    # The databases fold letter case only in ASCII, or by their locale, so they just narrow the search.
    pattern = re.sub(r"[^a-z0-9@. ]", "_", text.lower())
    near = select(users).where(
        func.lower(users.c.name).like(pattern) | func.lower(users.c.email).like(pattern)
    )
    found = [
        row
        for row in tx.execute(near.order_by(users.c.id))
        if text.lower() in ((row.name or "").lower(), (row.email or "").lower())
    ]
    found = [row for row in found if (row.type or "").casefold() in (types or ())] or found
    if not found:
        raise RelayError(f"no known user has the id, name or e-mail address {text!r}; an id starts with 005")
    if len(found) > 1:
        raise Ambiguous(text, found)
    return str(found[0].id)


def _described(user: Row) -> str:
    return f"{user.name}, {user.email or 'no e-mail'}, {user.id}"
