"""What an operator can do next. It is data, so a page shows a button or a link, and a terminal a command."""

from collections.abc import Iterable

from pydantic import BaseModel, Field


class NextStep(BaseModel, frozen=True):
    label: str
    command: str | None = None
    page: str | None = Field(None, description="A path in the console, to link to")
    confirm: str | None = Field(None, description="A path in the console that shows a plan and asks")
    action: str | None = Field(None, description="A path in the console, to post to")


def with_commands(words: str, steps: Iterable[NextStep]) -> str:
    """For a reader who has no buttons."""
    return " ".join([words, *(f"{step.label}: `{step.command}`." for step in steps if step.command)]).strip()
