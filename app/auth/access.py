"""Tokens, roles and console sessions.

Only hashes are stored. Tokens are long and random, so SHA-256 needs no salt or stretching.
"""

import hashlib
import hmac
import re
import secrets
from collections.abc import Iterable, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel, SecretStr
from sqlalchemy import ColumnElement, delete, insert, or_, select, update

from app.core.errors import Conflict, NotFound, RelayError
from app.core.times import iso
from app.db import Database, Tx, audit
from app.db.schema import sessions, tokens
from app.settings import Settings

SESSION_LIFETIME = timedelta(hours=12)
# Named tokens start with this, so that other wrong tokens are refused without a query.
_NAMED_TOKEN_PREFIX = "crt_"


class Role(StrEnum):
    METRICS = "metrics"  # reads /metrics and nothing else
    VIEWER = "viewer"
    OPERATOR = "operator"


@dataclass(frozen=True)
class SignedOnPerson:
    name: str
    role: Role


class Token(BaseModel):
    name: str
    role: Role
    created_at: datetime
    expires_at: datetime | None
    expired: bool


class _SignedOn(BaseModel):
    """What a person's session stores."""

    name: str
    issuer: str | None
    principals: frozenset[str]


# Whoever holds OPERATOR_TOKEN.
OPERATOR = SignedOnPerson("operator", Role.OPERATOR)


def is_one_of(token: str, known: Iterable[SecretStr]) -> bool:
    return _is_among(_digest(token), known)


def identify(db: Database, settings: Settings, token: str) -> SignedOnPerson | None:
    if is_one_of(token, settings.operator_token):
        return OPERATOR
    if not token.strip().startswith(_NAMED_TOKEN_PREFIX):
        return None
    with db.read() as tx:
        return _named_token_holder(tx, _digest(token))


def role_of(principals: Set[str], settings: Settings) -> Role | None:
    if not principals.isdisjoint(settings.oidc_operators):
        return Role.OPERATOR
    return None if principals.isdisjoint(settings.oidc_viewers) else Role.VIEWER


def create_token(
    tx: Tx, name: str, role: Role, actor: str, expires_at: datetime | None = None, reason: str = ""
) -> str:
    """Return the new token. Only its hash is stored, so it cannot be read again."""
    if not re.fullmatch(r"\w[\w.@ -]{0,63}", name):
        raise RelayError("a token's name is up to 64 letters, digits, spaces and the characters . @ - _")
    if expires_at and expires_at <= tx.now:
        raise RelayError("the token would have expired already; a date alone means the start of that day")
    reserved = name in (OPERATOR.name, audit.SERVICE)
    if reserved or tx.scalar(select(tokens.c.name).where(tokens.c.name == name)):
        raise Conflict(f"the name {name} is taken")
    token = _NAMED_TOKEN_PREFIX + secrets.token_urlsafe(32)
    row = {"name": name, "role": role, "digest": _digest(token), "expires_at": expires_at}
    tx.execute(insert(tokens).values(created_at=tx.now, **row))
    until = f", until {iso(expires_at)}" if expires_at else ""
    audit.record(tx, actor, "token.create", f"{name}, {role}{until}", reason=reason)
    return token


def list_tokens(tx: Tx) -> list[Token]:
    query = select(tokens, (~_unexpired(tx)).label("expired")).order_by(tokens.c.name)
    return list(map(Token.model_validate, tx.execute(query).mappings()))


def revoke_token(tx: Tx, name: str, actor: str, reason: str = "") -> None:
    """Delete the token, which also ends the console sessions that were opened with it."""
    if not tx.execute(delete(tokens).where(tokens.c.name == name)).rowcount:
        raise NotFound(f"there is no token named {name}")
    audit.record(tx, actor, "token.revoke", name, reason=reason)


def open_session(tx: Tx, token: str) -> str:
    """Return the cookie's value, for a token that `identify` has accepted."""
    return _open_session(tx, token_digest=_digest(token))


def open_person_session(tx: Tx, settings: Settings, name: str, principals: frozenset[str]) -> str:
    """Return the cookie's value. Of a person's groups, only those that the settings list are stored."""
    listed = principals & {*settings.oidc_operators, *settings.oidc_viewers}
    person = _SignedOn(name=name, issuer=settings.oidc_issuer, principals=listed)
    return _open_session(tx, person=person.model_dump(mode="json"))


def session_person(tx: Tx, settings: Settings, session: str) -> SignedOnPerson | None:
    """The role is looked up each time, so that a session ends with its token or its entry in the settings."""
    alive = sessions.c.digest == _digest(session), sessions.c.expires_at > tx.now
    row = tx.execute(select(sessions.c.token_digest, sessions.c.person).where(*alive)).first()
    if row is None:
        return None
    if row.person:
        person = _SignedOn.model_validate(row.person)
        role = role_of(person.principals, settings)
        return SignedOnPerson(person.name, role) if role and person.issuer == settings.oidc_issuer else None
    if _is_among(row.token_digest, settings.operator_token):
        return OPERATOR
    return _named_token_holder(tx, row.token_digest)


def redeem(tx: Tx, ticket: str) -> str | None:
    """Exchange a login link's ticket for a new session cookie, so that the link works only once."""
    session = secrets.token_urlsafe(32)
    traded = update(sessions).where(sessions.c.digest == _digest(ticket), sessions.c.expires_at > tx.now)
    return session if tx.execute(traded.values(digest=_digest(session))).rowcount else None


def close_session(tx: Tx, session: str) -> None:
    tx.execute(delete(sessions).where(sessions.c.digest == _digest(session)))


def _open_session(tx: Tx, **holder: object) -> str:
    session = secrets.token_urlsafe(32)
    tx.execute(delete(sessions).where(sessions.c.expires_at < tx.now))
    tx.execute(
        insert(sessions).values(digest=_digest(session), expires_at=tx.now + SESSION_LIFETIME, **holder)
    )
    return session


def _unexpired(tx: Tx) -> ColumnElement[bool]:
    return or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > tx.now)


def _named_token_holder(tx: Tx, digest: str) -> SignedOnPerson | None:
    query = select(tokens.c.name, tokens.c.role).where(tokens.c.digest == digest, _unexpired(tx))
    row = tx.execute(query).first()
    return SignedOnPerson(row.name, Role(row.role)) if row else None


def _is_among(digest: str, known: Iterable[SecretStr]) -> bool:
    return any(hmac.compare_digest(digest, _digest(token.get_secret_value())) for token in known)


def _digest(token: str) -> str:
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()
