"""Finds data folders, which are at the top of a checkout but inside the package in a wheel."""

from pathlib import Path


def shipped(name: str) -> Path:
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name
