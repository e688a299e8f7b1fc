"""Keeps a copy of the org's users, so that a known agent's closure needs no call.

Agents are read ahead of time. Any other user is asked for when a closure first names them, since an org may
have millions of portal users. Every user in the copy follows the org, so erasure there is erasure here.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from simple_salesforce.format import format_soql
from sqlalchemy import delete, select

from app.callouts.records import State
from app.core.cases import Source
from app.core.ids import USER, parse_id
from app.core.reasons import PASSING_HOLDS
from app.core.redaction import storable
from app.core.times import EPOCH, iso, parse_time
from app.db import Database, Tx, among, checkpoints, clock
from app.db.schema import UNDELIVERED, callouts, users
from app.queue.periodic import PeriodicJob
from app.salesforce.client.org import BATCH, Org, Record, in_batches
from app.salesforce.client.walk import OVERLAP, Walk
from app.trigger import lookups
from app.trigger.lookups import Lookup

# The most held callouts that are looked up again in one run.
RECHECKED = 1000
# Agentforce agents and integration users have the UserType Standard, and only their licence tells them apart.
LICENCE = "Profile.UserLicense.LicenseDefinitionKey"
STANDARD, AGENTFORCE, INTEGRATION = "Standard", "Agentforce", "Integration"


class User(NamedTuple):
    id: str
    type: str | None = None  # None if the org does not show this user
    name: str | None = None
    email: str | None = None


@dataclass
class RefreshUsers(PeriodicJob):
    name = "users"

    db: Database
    org: Org
    interval: float

    def run(self, cursor: dict[str, Any] | None) -> dict[str, Any] | None:
        with self.db.read() as tx:
            wanted = tx.shared.agent_user_types
            last = checkpoints.get(tx, checkpoints.Name.USERS_READ)
            now = clock.org_now(tx)
            started = tx.gate.first_started_at or now
        types = ["Standard"] if "any" in wanted else sorted(wanted)
        changed_since = (parse_time(last.value["until"]) if last else started) - OVERLAP
        wanted_users = format_soql("SystemModstamp >= {}", changed_since)
        since = changed_since
        if last is None or last.value["types"] != types:
            in_org = sorted({STANDARD if each in (AGENTFORCE, INTEGRATION) else each for each in types})
            since, wanted_users = EPOCH, format_soql("(UserType IN {} OR {:literal})", in_org, wanted_users)
        place = Walk.model_validate(cursor) if cursor else Walk(since=since, until=now)
        rows, following = place.step(
            "SystemModstamp",
            lambda rest: query(self.org, f"WHERE {wanted_users} AND {rest}", "SystemModstamp"),
            now,
        )
        for batch in in_batches(rows, 5 * BATCH):
            with self.db.write() as tx:
                _save_changed(tx, [_user(self.org, row) for row in batch], types)
        if following:
            return following.as_cursor()
        with self.db.write() as tx:
            until = min(place.until, clock.age_now(tx))
            asked = _ask_again(tx, last.value["asked"] if last else 0)
            read = {"types": types, "until": iso(until), "asked": asked}
            checkpoints.put(tx, checkpoints.Name.USERS_READ, read)
        return None


def fetch(org: Org, user_ids: Collection[str]) -> list[User]:
    """One for each id, also where the org does not show it."""
    ids = sorted(user_ids)
    shown: dict[str, User] = {}
    for batch in in_batches(ids):
        rows = query(org, format_soql("WHERE Id IN {}", batch))
        shown |= {user.id: user for user in (_user(org, row) for row in rows)}
    return [shown.get(user_id, User(user_id)) for user_id in ids]


def save(tx: Tx, found: Sequence[User]) -> None:
    if found:
        tx.execute(delete(users).where(among(users.c.id, [user.id for user in found])))
        tx.insert(users, [user._asdict() for user in found])


def _save_changed(tx: Tx, changed: list[User], agent_types: list[str]) -> None:
    """Of users who are not agents, only those that the copy has already."""
    known = set(
        tx.execute(select(users.c.id).where(among(users.c.id, [user.id for user in changed]))).scalars()
    )
    types = {name.casefold() for name in agent_types}
    save(tx, [user for user in changed if user.id in known or (user.type or "").casefold() in types])


def _ask_again(tx: Tx, after: int) -> int:
    """An admin may have granted the missing access since, which must release the callouts by itself.

    Returns the callout id after which the next run goes on, so that every held callout has its turn.
    """
    held = select(*callouts.c["id", "case_id", "source", "agent_id"]).where(
        UNDELIVERED, callouts.c.state == State.HELD, callouts.c.reason.in_(PASSING_HOLDS)
    )
    rows = tx.execute(held.where(callouts.c.id > after).order_by(callouts.c.id).limit(RECHECKED)).all()
    agents = among(users.c.id, {row.agent_id for row in rows if row.agent_id})
    tx.execute(delete(users).where(agents, users.c.type.is_(None)))
    lookups.ask_for(tx, [Lookup(row.case_id, Source(row.source)) for row in rows])
    return int(rows[-1].id) if len(rows) == RECHECKED else 0


def query(org: Org, rest: str, *extra_fields: str) -> list[Record]:
    """A hidden name, e-mail address or licence is left out, since UserType alone settles most closures."""
    selections = [
        (fields, *licence, *extra_fields)
        for fields in ("Id, UserType, Name, Email", "Id, UserType, Name", "Id, UserType")
        for licence in ([LICENCE], [])
    ]
    return org.query_or_less(*(f"SELECT {', '.join(fields)} FROM User {rest}" for fields in selections))


def licence_of(row: Record) -> str:
    """Empty if the org does not show it."""
    return ((row.get("Profile") or {}).get("UserLicense") or {}).get("LicenseDefinitionKey") or ""


def _user(org: Org, row: Record) -> User:
    user_id, licence = parse_id(row["Id"], USER), licence_of(row)
    user_type, name, email = (
        row.get(key) and storable(row[key], 255) for key in ("UserType", "Name", "Email")
    )
    if licence.startswith("PID_DigitalAgent"):
        user_type = AGENTFORCE
    # Our own user may have a full licence.
    elif licence.endswith("INTEGRATION_USER") or user_id == org.session.user_id:
        user_type = INTEGRATION
    return User(user_id, user_type, name, email)
