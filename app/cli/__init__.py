"""The `caserelay` command. A command's module is imported only when it runs, so that `--help` is quick."""

import gc
import sys
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperGroup
from typer.main import get_group

from app.core.errors import Conflict, NotFound, RelayError


class Command(NamedTuple):
    module: str
    function: str  # or a group of commands
    summary: str
    example: str = ""


HEADINGS = {
    "Try it": {
        "demo": Command("demo", "demo", "Show caserelay at work in a simulator."),
        "simulate": Command(
            "simulate", "commands", "Run a simulated Salesforce org and workforce API.", "close"
        ),
    },
    "Set it up": {
        "init": Command("init", "init", "Write a first .env file.", "--simulator"),
        "salesforce-package": Command(
            "package",
            "salesforce_package",
            "Write the project to deploy to Salesforce.",
            "salesforce --url https://relay.example.com --integration-user relay@example.com",
        ),
        "doctor": Command(
            "setup", "doctor", "Check the settings, the database and Salesforce.", "--case 00001042"
        ),
        "selftest": Command(
            "setup", "run_selftest", "Check in a sandbox that Salesforce behaves as expected."
        ),
        "tokens": Command(
            "tokens", "commands", "Create, list and revoke named tokens.", "create wallboard --role viewer"
        ),
    },
    "Run it": {
        "serve": Command("run", "serve", "Run the web app and a worker.", "--host 0.0.0.0 --port 8000"),
        "worker": Command("run", "worker", "Run a worker alone."),
        "migrate": Command("run", "migrate", "Create or upgrade the database."),
        "probe": Command("probe", "probe", "Check that a worker is running."),
        "backup": Command("operate", "backup", "Copy a running SQLite database.", "copy.db"),
        "restore": Command("operate", "restore", "Mark a database as restored from a backup."),
    },
    "See what is happening": {
        "status": Command("status", "status", "Say whether all is well, and what to do.", "--check"),
        "preview": Command("preview", "preview", "Explain why a Case is or is not sent.", "00001042"),
        "callouts": Command("callouts", "commands", "List, show and export callouts.", "list --state failed"),
        "chains": Command("chains", "commands", "List, retry and cancel chains and backfills.", "show 3"),
    },
    "Fix something": {
        "pause": Command("operate", "pause", "Stop sending.", '--reason "The API is being upgraded"'),
        "resume": Command("operate", "resume", "Start sending again."),
        "try-now": Command("operate", "try_now", "Send one waiting retry now."),
        "resend": Command(
            "actions",
            "resend",
            "Resend failed callouts, or release held ones.",
            "--state failed --day yesterday",
        ),
        "cancel": Command(
            "actions", "cancel", "Cancel callouts that must not be sent.", '00001042 --reason "A test Case"'
        ),
        "mark-delivered": Command(
            "actions",
            "mark_delivered",
            "Record that the workforce API has a callout.",
            '00001042 --reason "Confirmed by the API team"',
        ),
        "void": Command(
            "actions",
            "void",
            "Take delivered callouts out of the totals.",
            '00001042 --reason "Closed by mistake"',
        ),
        "backfill": Command(
            "backfill", "run_backfill", "Send past closures.", "--since 2026-03-01 --dry-run"
        ),
        "retry-writeback": Command("actions", "retry_writeback", "Retry the keys that Salesforce refused."),
        "dismiss-keys": Command(
            "actions", "dismiss_keys", "Stop reporting keys that were refused or not found."
        ),
        "give-up-keys": Command("operate", "give_up_keys", "Erase the keys that cannot be decrypted."),
    },
    "Count and audit": {
        "report": Command(
            "report", "report", "Count closures by what became of them.", "--day yesterday --by agent"
        ),
        "compare": Command(
            "compare",
            "compare_export",
            "Compare the workforce system's export with what was sent.",
            "march.csv --since 2026-03-01 --until 2026-04-01",
        ),
        "corrections": Command(
            "corrections",
            "list_corrections",
            "List what the API's owners should remove.",
            "--since 2026-03-01 --until 2026-04-01 --csv",
        ),
        "dismiss-missing": Command("report", "dismiss_missing", "Stop reporting missing closures."),
    },
}
COMMANDS = {name: command for commands in HEADINGS.values() for name, command in commands.items()}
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
        module, name, _, example = COMMANDS[cmd_name]
        # The first character keeps Click from wrapping the line.
        epilog = f"\b\nExample:\n  caserelay {cmd_name} {example}" if example else None
        found, parent = getattr(import_module(f"app.cli.{module}"), name), typer.Typer(**_PLAIN)
        if isinstance(found, typer.Typer):
            parent.add_typer(found, name=cmd_name, epilog=epilog)
        else:
            parent.command(cmd_name, epilog=epilog)(found)
        return get_group(parent).commands[cmd_name]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, commands in HEADINGS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:18}", command.summary) for name, command in commands.items()])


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
    # We make many objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(20_000)
    try:
        cli(prog_name="caserelay")
    except (RelayError, OSError) as error:
        print(f"caserelay: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, Conflict | NotFound) else 2)
