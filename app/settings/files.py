"""Writes files that hold secrets, such as `.env`."""

from pathlib import Path

from app.settings.environment import PREFIX


def env_file_text(values: dict[str, str]) -> str:
    return "".join(f"{PREFIX}{name}={value}\n" for name, value in values.items())


def create_private(path: Path, text: str = "") -> None:
    """Create a file that only its owner can read. Raises `FileExistsError` rather than overwrite."""
    path.touch(mode=0o600, exist_ok=False)
    if text:
        path.write_text(text, encoding="utf-8")
