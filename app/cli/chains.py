"""Chains and backfills."""

import json as json_text
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.common import Cursor, Id, Json, Limit, actor, opened, print_json, print_more, print_table

if TYPE_CHECKING:
    from app.chains.chain_views import LinkView

commands = typer.Typer(help="Look at chains and backfills, and retry or cancel them.", no_args_is_help=True)

ChainState = Literal["running", "done", "failed", "cancelled"]


@commands.command("list")
def list_chains(
    state: Annotated[ChainState | None, typer.Option(case_sensitive=False)] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
    json: Json = False,
) -> None:
    """List chains, newest first."""
    from app.chains import chain_views, chains

    with opened() as service, service.db.read() as tx:
        found = chain_views.list_chains(tx, chains.ChainState(state) if state else None, limit, cursor)
    if json:
        print_json(found)
        return
    rows = [
        (c.id, c.state, f"{c.current.position + 1}/{c.length}", c.current.name, _progress(c.current), c.error)
        for c in found.items
    ]
    print_table(("id", "state", "link", "job", "progress", "error"), rows)
    print_more(found.next_cursor)


@commands.command()
def show(chain_id: Id, json: Json = False) -> None:
    """Show each link's state, progress and error, and the shared variables."""
    from app.chains.chain_views import show_chain

    with opened() as service, service.db.read() as tx:
        chain = show_chain(tx, chain_id)
    if json:
        print_json(chain)
        return
    print(f"Chain {chain.id} is {chain.state}.\nShared: {json_text.dumps(chain.shared)}\n")
    rows = [(k.position + 1, k.name, k.kind, k.state, _progress(k), k.due_at, k.error) for k in chain.links]
    print_table(("link", "job", "kind", "state", "progress", "due", "error"), rows)


@commands.command()
def retry(chain_id: Id) -> None:
    """Resume a chain at the link and the chunk that failed."""
    from app.chains import chains

    with opened() as service, service.db.write() as tx:
        chains.retry(tx, chain_id, actor())
    print(f"Chain {chain_id} has resumed.")


@commands.command()
def cancel(chain_id: Id) -> None:
    """Stop a chain for good."""
    from app.chains import chains

    with opened() as service, service.db.write() as tx:
        chains.cancel(tx, chain_id, actor())
    print(f"Chain {chain_id} is cancelled.")


def _progress(link: "LinkView") -> str | None:
    if link.total is not None:
        return f"{link.records:,} of {link.total:,}"
    return f"{link.records:,}" if link.chunks else None
