"""Chains and backfills."""

import json as json_text
from typing import Annotated

import typer

from app.chains import chains
from app.chains.chain_views import LinkView
from app.cli.common import (
    Cursor,
    Id,
    Json,
    Limit,
    Reason,
    actor,
    cell,
    opened,
    print_json,
    print_page,
    print_table,
)
from app.monitoring.labels import LINK_KINDS
from app.salesforce.operations import chain_list

commands = typer.Typer(help="Look at chains and backfills, and retry or cancel them.", no_args_is_help=True)


@commands.command("list")
def list_chains(
    state: Annotated[chains.ChainState | None, typer.Option(case_sensitive=False)] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
    json: Json = False,
) -> None:
    """List chains, newest first."""
    with opened() as service, service.db.read() as tx:
        found = chain_list.list_chains(tx, state, limit, cursor)
    print_page(found, json, ("id", "name", "started", "state", "link", "progress", "callouts", "error"), _row)


def _row(chain: chain_list.ChainView) -> tuple[object, ...]:
    link, callouts = chain.current, chain.backfill and chain.backfill.summary()
    place = f"{link.position + 1}/{chain.length}"
    return (
        chain.id,
        chain.name,
        chain.created_at,
        chain.standing,
        place,
        _progress(link),
        callouts,
        chain.trouble,
    )


@commands.command()
def show(chain_id: Id, json: Json = False) -> None:
    """Show each link's state, progress and error, and the shared variables."""
    with opened() as service, service.db.read() as tx:
        chain = chain_list.show(tx, chain_id)
    if json:
        print_json(chain)
        return
    print(f"Chain {chain.id}, {chain.name}, started at {cell(chain.created_at)}, and is {chain.standing}.")
    if backfill := chain.backfill:
        print(f"Backfill from {cell(backfill.since)} to {cell(backfill.until)}. Progress counts Cases read.")
        print("Its callouts:", ", ".join(f"{count:,} {state}" for state, count in backfill.callouts.items()))
        if backfill.error:
            print(f"An error: {cell(backfill.error)}")
        if backfill.sending:
            print(f"Requests that are out, and may still be delivered: {backfill.sending:,}")
    print(f"Shared: {json_text.dumps(chain.shared)}\n")
    rows = [
        (k.position + 1, k.name, LINK_KINDS.get(k.kind, k.kind), k.state, _progress(k), k.due_at, k.error)
        for k in chain.links
    ]
    print_table(("link", "job", "kind", "state", "progress", "due", "error"), rows)


@commands.command()
def retry(chain_id: Id, reason: Reason = "") -> None:
    """Resume a chain at the link and the chunk that failed."""
    with opened() as service, service.db.write() as tx:
        chains.retry(tx, chain_id, actor(), reason=reason)
    print(f"Chain {chain_id} has resumed.")


@commands.command()
def cancel(chain_id: Id, reason: Reason = "") -> None:
    """Stop a chain for good. A backfill's unsent callouts are cancelled too."""
    with opened() as service:
        print(chain_list.cancel(service.db, service.settings, chain_id, actor(), reason=reason))


def _progress(link: LinkView) -> str | None:
    if link.total is not None:
        return f"{link.records:,} of {link.total:,}"
    return f"{link.records:,}" if link.chunks else None
