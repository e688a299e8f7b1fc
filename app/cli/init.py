"""`caserelay init`: a first .env."""

import secrets
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from app.cli.simulate import default_settings
from app.core.errors import Conflict
from app.settings.files import create_private, env_file_text

_OPTIONAL_RULES = """
# Leave out a closure if the same agent closed the same Case within this many seconds.
# CASERELAY_REPEAT_WINDOW=86400
# Hold an agent's closures for an operator if there are more than this within an hour.
# CASERELAY_HOLD_ABOVE=100
"""


def init(
    simulator: Annotated[bool, typer.Option("--simulator", help="Point it at `caserelay simulate`.")] = False,
    reconcile_only: Annotated[
        bool,
        typer.Option(
            "--reconcile-only",
            help="Receive no messages from Salesforce, and ask it for closures every minute instead.",
        ),
    ] = False,
) -> None:
    """Write .env, with fresh tokens."""
    values = {name: secrets.token_hex(24) for name in ("INGEST_TOKEN", "OPERATOR_TOKEN", "STORAGE_KEY")}
    # Absolute, so that it means the same file in any folder. Percent-encoded, it needs no quotes in .env.
    database = quote(Path("caserelay.db").absolute().as_posix(), safe="/:")
    values["DATABASE_URL"] = f"sqlite:///{database}"
    if reconcile_only:
        del values["INGEST_TOKEN"]
        values |= {"RECONCILE_ONLY": "true", "RECONCILE_INTERVAL": "60"}
    if simulator:
        values |= default_settings()
    text = "# Holds secrets: keep it out of version control.\n" + env_file_text(values)
    if simulator:
        following = "Next, run `caserelay simulate`, and beside it `caserelay serve`."
    else:
        text += "\n# Required.\n" + env_file_text({"SALESFORCE_ORG_ID": "", "WORKFORCE_URL": ""})
        text += "\n# To write keys back, look Cases up and reconcile.\n"
        text += env_file_text(
            dict.fromkeys(("SALESFORCE_URL", "SALESFORCE_CLIENT_ID", "SALESFORCE_CLIENT_SECRET"), "")
        )
        following = "Fill in its empty settings, then run `caserelay doctor`."
    text += _OPTIONAL_RULES
    try:
        create_private(Path(".env"), text)
    except FileExistsError:
        raise Conflict(".env exists already, and was left as it is") from None
    print(f"Wrote .env. {following}")
