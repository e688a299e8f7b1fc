"""Named tokens for the console and the operator API."""

import sys
from typing import Annotated

import typer

from app.auth import access
from app.auth.access import Role, Token
from app.cli.common import Json, Reason, actor, cell, opened, parsed, print_json, print_table
from app.core.typed_times import parse_typed

commands = typer.Typer(help="Named tokens for the console and the operator API.", no_args_is_help=True)


@commands.command()
def create(
    name: str,
    role: Annotated[Role, typer.Option(case_sensitive=False)] = Role.VIEWER,
    expires: Annotated[
        str | None, typer.Option(metavar="DATE", help="When it stops working, in CASERELAY_TIMEZONE.")
    ] = None,
    reason: Reason = "",
    json: Json = False,
) -> None:
    """Print a new token. Only its hash is stored, so it cannot be shown again."""
    with opened() as service, service.db.write() as tx:
        zone = service.settings.timezone
        expires_at = None if expires is None else parsed("--expires", parse_typed, expires, zone, tx.now)
        token = access.create_token(tx, name.strip(), role, actor(), expires_at, reason)
    if json:
        print_json({"name": name.strip(), "role": role, "token": token, "expires_at": expires_at})
    else:
        until = f", until {cell(expires_at)}" if expires_at else ""
        print(f"The {role} token for {name}{until}; it is shown only this once:", file=sys.stderr)
        print(token)


@commands.command("list")
def list_tokens(json: Json = False) -> None:
    """List the names, the roles and when each expires."""
    with opened() as service, service.db.read() as tx:
        tokens = access.list_tokens(tx)
    if json:
        print_json(tokens)
    else:
        print_tokens(tokens)


def print_tokens(tokens: list[Token]) -> None:
    rows = [
        (token.name, token.role, token.created_at, token.expires_at, "expired" if token.expired else "valid")
        for token in tokens
    ]
    print_table(("name", "role", "created", "expires", "state"), rows)


@commands.command()
def revoke(name: str, reason: Reason = "") -> None:
    """Revoke a token, and end its console sessions."""
    with opened() as service, service.db.write() as tx:
        access.revoke_token(tx, name.strip(), actor(), reason)
    print(f"Revoked {name}.")
