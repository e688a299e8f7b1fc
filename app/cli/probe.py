"""`caserelay probe`. It runs every few seconds, so it imports little."""

from pathlib import Path
from typing import Annotated

import typer

from app.monitoring import health_file


def probe(file: Annotated[Path, typer.Argument(help="The worker's --health-file.")]) -> None:
    """Check that this host's worker is running and can reach the database. Exits with 1 if not."""
    health_file.check(file)
    print("The worker is polling the database.")
