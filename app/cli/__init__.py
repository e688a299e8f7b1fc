"""The `caserelay` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
from typing import Annotated

import typer

from app.cli import (
    actions,
    callouts,
    chains,
    compare,
    operate,
    org,
    package,
    preview,
    report,
    run,
    setup,
    simulate,
    tokens,
)
from app.core.errors import Conflict, NotFound, RelayError

cli = typer.Typer(
    help="Relays Salesforce Case closures to a workforce-planning API, and writes its secret keys back.",
    no_args_is_help=True,
    add_completion=False,
    # Typer's tracebacks can show local variables, which may hold secrets.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (simulate.commands, run.commands, operate.commands, actions.commands, org.commands):
    cli.add_typer(commands)
cli.add_typer(report.commands)
cli.add_typer(compare.commands)
cli.add_typer(preview.commands)
cli.add_typer(package.commands)
cli.add_typer(setup.commands)
cli.add_typer(callouts.commands, name="callouts")
cli.add_typer(chains.commands, name="chains")
cli.add_typer(tokens.commands, name="tokens")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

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
