"""The `caserelay` command. A command's module is imported only when it runs, so that `--help` is quick."""

import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from app.core.errors import Conflict, NotFound, RelayError

# Each command's module and function, or group of commands, and its line in `--help`.
COMMANDS = {
    "demo": ("demo", "demo", "Show the service at work in a simulator."),
    "simulate": ("simulate", "commands", "Run a simulated org and workforce API."),
    "init": ("init", "init", "Write a first .env."),
    "salesforce-package": ("package", "salesforce_package", "Write the Salesforce project."),
    "doctor": ("setup", "doctor", "Check the settings, the database and the org."),
    "selftest": ("setup", "run_selftest", "Try our assumptions in a sandbox."),
    "migrate": ("run", "migrate", "Create or upgrade the database."),
    "serve": ("run", "serve", "Run the web app and a worker."),
    "worker": ("run", "worker", "Run a worker alone."),
    "probe": ("probe", "probe", "Check that a worker is alive."),
    "status": ("operate", "status", "Say whether all is well, and what to do."),
    "preview": ("preview", "preview", "Explain why a Case is or is not sent."),
    "callouts": ("callouts", "commands", "List, show and export callouts."),
    "pause": ("operate", "pause", "Stop sending."),
    "resume": ("operate", "resume", "Start sending again."),
    "try-now": ("operate", "try_now", "Send one waiting retry now."),
    "resend": ("actions", "resend", "Send callouts again."),
    "cancel": ("actions", "cancel", "Cancel callouts."),
    "mark-delivered": ("actions", "mark_delivered", "Record that the workforce API has a callout."),
    "void": ("actions", "void", "Take delivered callouts out of the totals."),
    "backfill": ("backfill", "run_backfill", "Send past closures."),
    "retry-writeback": ("actions", "retry_writeback", "Write refused keys again."),
    "dismiss-keys": ("actions", "dismiss_keys", "Stop reporting refused or unfound keys."),
    "give-up-keys": ("operate", "give_up_keys", "Erase the keys that cannot be decrypted."),
    "report": ("report", "report", "Count closures by what became of them."),
    "compare": ("compare", "compare_export", "Check the workforce system's export against ours."),
    "corrections": ("corrections", "list_corrections", "List what the API's owners should remove."),
    "dismiss-missing": ("report", "dismiss_missing", "Stop reporting missing closures."),
    "chains": ("chains", "commands", "List, retry and cancel chains and backfills."),
    "tokens": ("tokens", "commands", "Create, list and revoke named tokens."),
    "backup": ("operate", "backup", "Copy a running SQLite database."),
    "restore": ("operate", "restore", "Mark a database as restored."),
}
# Typer's tracebacks can show local variables, which may hold secrets.
_PLAIN: dict[str, Any] = {
    "add_completion": False,
    "pretty_exceptions_enable": False,
    "rich_markup_mode": None,
}


class _LazyGroup(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Only the names, from which Typer suggests one for a misspelt command.
        self.commands = dict.fromkeys(COMMANDS, self)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module, name, _ = COMMANDS[cmd_name]
        found, parent = getattr(import_module(f"app.cli.{module}"), name), typer.Typer(**_PLAIN)
        if isinstance(found, typer.Typer):
            parent.add_typer(found, name=cmd_name)
        else:
            parent.command(cmd_name)(found)
        return get_group(parent).commands[cmd_name]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (*_, summary) in COMMANDS.items()])


cli = typer.Typer(
    cls=_LazyGroup,
    help="Relays Salesforce Case closures to a workforce-planning API, and writes its secret keys back.",
    no_args_is_help=True,
    **_PLAIN,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"caserelay {version('caserelay')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None: ...


def main() -> None:
    """Exits with 1 if an action is refused or a check fails, and with 2 if the command could not run."""
    try:
        cli(prog_name="caserelay")
    except (RelayError, OSError) as error:
        print(f"caserelay: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, Conflict | NotFound) else 2)
