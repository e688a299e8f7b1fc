"""Named tokens for the console and the operator API."""

import sys
from typing import Annotated, Literal

import typer

from app.cli.common import Json, actor, opened, print_json, print_table

commands = typer.Typer(help="Named tokens for the console and the operator API.", no_args_is_help=True)


@commands.command()
def create(
    name: str,
    role: Annotated[Literal["viewer", "operator"], typer.Option(case_sensitive=False)] = "viewer",
    json: Json = False,
) -> None:
    """Print a new token. Only its hash is stored, so it cannot be shown again."""
    from app.auth import access

    with opened() as service, service.db.write() as tx:
        token = access.create_token(tx, name.strip(), access.Role(role), actor())
    if json:
        print_json({"name": name.strip(), "role": role, "token": token})
    else:
        print(f"The {role} token for {name}; it is shown only this once:", file=sys.stderr)
        print(token)


@commands.command("list")
def list_tokens(json: Json = False) -> None:
    """List the names and roles."""
    from app.auth import access

    with opened() as service, service.db.read() as tx:
        tokens = access.list_tokens(tx)
    if json:
        print_json(tokens)
    else:
        print_table(("name", "role", "created"), [(t.name, t.role, t.created_at) for t in tokens])


@commands.command()
def revoke(name: str) -> None:
    """Revoke a token, and end its console sessions."""
    from app.auth import access

    with opened() as service, service.db.write() as tx:
        access.revoke_token(tx, name.strip(), actor())
    print(f"Revoked {name}.")
