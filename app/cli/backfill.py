"""The backfill command."""

import sys
import time
from typing import Annotated

import typer

from app.chains.chain_views import show_chain
from app.chains.chains import ChainState
from app.cli.common import DryRun, Json, Reason, Yes, actor, cell, opened, parsed, print_json, progress_bars
from app.core.errors import Conflict, RelayError
from app.core.times import iso
from app.core.typed_times import check_span, parse_typed
from app.queue import registry
from app.salesforce.sync import backfill
from app.service import Service


def run_backfill(
    since: Annotated[str, typer.Option(help="Closed at or after this date or time, in CASERELAY_TIMEZONE.")],
    until: Annotated[str | None, typer.Option(help="Closed before this. By default, now.")] = None,
    reason: Reason = "",
    dry_run: DryRun = False,
    yes: Yes = False,
    force: Annotated[
        bool,
        typer.Option(
            "--force",
            help="Allow dates whose callouts have been pruned, though their closures may be sent twice.",
        ),
    ] = False,
    json: Json = False,
) -> None:
    """Send the past closures that were never sent, and that today's rules allow."""
    with opened() as service:
        zone = service.settings.timezone
        start = parsed("--since", parse_typed, since, zone)
        end = parsed("--until", parse_typed, until, zone) if until else None
        try:
            check_span(start, end)
        except ValueError as error:
            raise RelayError(f"--until {until}: {error}") from None
        with service.db.read() as tx:
            walk = backfill.Backfill(since=start, until=end or backfill.next_second(tx))
            backfill.check_span(tx, walk, force)
            backfill.require_agreed_rules(tx)
            chain_id = None if dry_run else backfill.unfinished(tx, start, end)
            if chain_id is None and not dry_run:
                backfill.refuse_overlap(tx, walk)
        if chain_id is None:
            found, wanted = _count(service, walk)
            if json:
                print_json({"since": walk.since, "until": walk.until, "cases": found, "to_send": wanted})
            else:
                span = f"from {iso(start)} to {iso(walk.until)}"
                print(f"{wanted} closures to send, of {found} Cases closed {span}.")
            if dry_run or not wanted:
                return
            if not yes:
                typer.confirm("Send them to the workforce API?", abort=True, err=True)
            with service.db.write() as tx:
                chain_id = backfill.start(tx, walk, found, actor(), reason)
        _follow(service, chain_id)


def _count(service: Service, walk: backfill.Backfill) -> tuple[int, int]:
    """The Cases that were closed in the span, and their closures that would be sent."""
    found = wanted = 0
    with service.org_cases() as cases, progress_bars() as progress:
        counting = progress.add_task("Counting", total=None)
        for read, new in walk.count(service.db, cases):
            found, wanted = found + read, wanted + new
            progress.update(counting, completed=found)
        progress.remove_task(counting)
    return found, wanted


def _follow(service: Service, chain_id: int) -> None:
    """Only watches: the workers walk the Cases, and go on if this command ends."""
    print(f"The backfill is chain {chain_id}. It goes on if you leave with Ctrl-C.", file=sys.stderr)
    with progress_bars() as progress:
        walking = progress.add_task("Queueing")
        while True:
            with service.db.read() as tx:
                chain, workers = show_chain(tx, chain_id), registry.alive(tx)
            done, total = chain.current.records, chain.current.total
            progress.update(walking, completed=done, total=total, description=cell(chain.error or "Queueing"))
            if chain.state is not ChainState.RUNNING or not workers:
                break
            time.sleep(0.3)
    if chain.state in (ChainState.FAILED, ChainState.CANCELLED):
        raise Conflict(f"the backfill is {chain.state}; see `caserelay chains show {chain_id}`")
    ending = (
        "All its closures are queued"
        if chain.state is ChainState.DONE
        else "No worker is running, so the backfill waits for one"
    )
    print(f"{ending}. `caserelay status` shows the deliveries.", file=sys.stderr)
