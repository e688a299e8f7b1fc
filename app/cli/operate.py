"""The service as a whole: pause, resume, backup and restore."""

from pathlib import Path

import typer

from app.auth.access import list_tokens
from app.callouts import sealed
from app.callouts.try_now import try_now as send_one
from app.cli.common import Reason, Yes, actor, opened
from app.cli.tokens import print_tokens
from app.core.words import counted
from app.maintenance.backup import back_up
from app.maintenance.restore import mark_restored
from app.operations.actions import set_paused

_AFTER_RESTORE = """Sending is paused. Before you resume it:

1. Start the service, and wait until the line `reconciled` in `caserelay status` has a time after
   that start.
2. {sent}
3. Every cancel and void since the backup is lost. To find them, search the workers' logs for
   `audit.recorded` lines with the action `cancel` or `void`. Each lists its Cases. Make them again.
4. Run `caserelay resume`.

The manual's page "Back up and restore" has the details."""
_WITH_RECEIPTS = (
    "The receipts on the Cases show what was sent since the backup. If `caserelay doctor` finds no receipt\n"
    "   field, ask the API's owners what they have, and run `caserelay mark-delivered --file` with that list."
)
_WITHOUT_ORG = (
    "No Salesforce org is connected, so nothing shows what was sent since the backup. Ask the API's owners\n"
    "   what they have, and run `caserelay mark-delivered --file` with that list."
)


def give_up_keys(reason: Reason = "", yes: Yes = False) -> None:
    """Erase the waiting secret keys that no STORAGE_KEY can read, so that the service starts again."""
    with opened() as service:
        sealer = service.settings.sealer
        with service.db.read() as tx:
            count = sealed.count_without(tx, sealer.marks)
        if count and not yes:
            typer.confirm(f"Erase {count:,} secret keys for good?", abort=True, err=True)
        if count:
            with service.db.write() as tx:
                count = sealed.give_up_unreadable(tx, sealer, actor(), reason)
    print(f"Erased {counted(count, 'key')}. Those Cases get a key only if you force a resend.")


def pause(reason: Reason = "") -> None:
    """Stop sending, in every process and across restarts. Events are still accepted."""
    with opened() as service, service.db.write() as tx:
        set_paused(tx, True, actor(), reason=reason)
    print("Sending is paused. Closures are still recorded.")


def resume(reason: Reason = "") -> None:
    """Start sending again."""
    with opened() as service, service.db.write() as tx:
        set_paused(tx, False, actor(), reason=reason)
    print("Sending has resumed.")


def try_now(reason: Reason = "") -> None:
    """Send one waiting retry now, to see whether the API is back."""
    with opened() as service, service.db.write() as tx:
        tried = send_one(tx, actor(), reason)
    print(tried.message)


def backup(target: Path) -> None:
    """Copy a running SQLite database to a new file. The copy opens paused."""
    with opened() as service:
        back_up(service.db, target, actor())
    print(f"Wrote {target}. It opens paused, and may hold secret keys: keep it private.")


def restore(reason: Reason = "") -> None:
    """Mark a database that has just been restored from a backup. Run it before starting anything."""
    with opened() as service, service.db.write() as tx:
        mark_restored(tx, actor(), reason)
        tokens = list_tokens(tx)
    print(_AFTER_RESTORE.format(sent=_WITH_RECEIPTS if tx.shared.org_connected else _WITHOUT_ORG))
    if tokens:
        print(
            "\nThe backup has these tokens. Run `caserelay tokens revoke` for any revoked since the backup."
        )
        print_tokens(tokens)
