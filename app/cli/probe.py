"""`caserelay probe`. It runs every few seconds, so it imports little."""

from pathlib import Path
from typing import Annotated

import typer

from app.monitoring import health_file


def probe(file: Annotated[Path, typer.Argument(help="The worker's --health-file.")]) -> None:
    """Exit with 1 unless this worker polls and reaches the database."""
    health_file.check(file)
    print("The worker is polling the database.")
