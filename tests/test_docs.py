"""The manual names only what exists."""

import re
import shlex

import pytest
from typer.main import get_command

from app.cli import cli
from app.settings import Settings
from tests.support.relay import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def read(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def test_every_setting_is_listed_once():
    first_cells = "".join(re.findall(r"^\|([^|]+)", read("docs/settings.md"), re.MULTILINE))
    assert sorted(re.findall(r"`(\w+)`", first_cells)) == sorted(map(str.upper, Settings.model_fields))


def test_every_log_event_is_listed():
    emitted = set(
        re.findall(
            r'"([a-z]+\.[a-z_]+)"', "".join(re.findall(r"\blog\.\w+\)?\(\s*[^)]*", read("app/**/*.py")))
        )
    )
    listed = read("docs/operations.md").partition("## Logs")[2].partition("\n## ")[0]
    assert emitted == set(re.findall(r"`([a-z]+\.[a-z_]+)`", listed))


def test_the_tests_that_hold_the_guarantees_exist():
    named = re.findall(r"`(test_\w+)`", read("docs/guarantees.md"))
    assert named
    assert [name for name in named if f"def {name}(" not in read("tests/**/test_*.py")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    text = page.read_text()
    for line in re.findall(
        r"(?:^|`)caserelay ([a-z][^`#\n]*)", "\n".join(re.findall(r"(?s)```.*?```|`[^`]+`", text)), re.M
    ):
        command, words = get_command(cli), shlex.split(re.sub(r"[\[\]]", "", line))
        while hasattr(command, "commands") and words:
            command = command.get_command(None, words.pop(0))
        options = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= options, line
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link
