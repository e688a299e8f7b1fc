"""The manual names only what exists."""

import re
import shlex

import pytest
from typer.main import get_command

from app.cli import COMMANDS, cli
from app.core.reasons import Held
from app.monitoring import manual, problems
from app.settings import Settings
from tests.support.marks import on_sqlite
from tests.support.relay import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def read(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


def test_every_setting_is_listed_once():
    first_cells = "".join(re.findall(r"^\|([^|]+)", read("docs/settings.md"), re.MULTILINE))
    assert sorted(re.findall(r"`CASERELAY_(\w+)`", first_cells)) == sorted(
        map(str.upper, Settings.model_fields)
    )


def test_every_log_event_is_listed():
    emitted = set(
        re.findall(
            r'"([a-z]+\.[a-z_]+)"', "".join(re.findall(r"\blog\.\w+\)?\(\s*[^)]*", read("app/**/*.py")))
        )
    )
    listed = read("docs/log-events.md")
    assert emitted == set(re.findall(r"`([a-z]+\.[a-z_]+)`", listed))


def test_the_tests_that_hold_the_guarantees_exist():
    named = re.findall(r"`(test_\w+)`", read("docs/guarantees.md"))
    assert named
    assert [name for name in named if f"def {name}(" not in read("tests/**/test_*.py")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    text = page.read_text()
    code = re.findall(r"(?s)```.*?```|`[^`]+`", text)
    # In a block with prompts, the other lines are output.
    typed = ["\n".join(re.findall(r"(?m)^\$ (.*)", block)) or block for block in code]
    for line in re.findall(r"(?m)(?:^|`)caserelay ([a-z][^`#\n]*)", "\n".join(typed)):
        command, words = get_command(cli), shlex.split(re.sub(r"[\[\]]", "", line))
        while hasattr(command, "commands") and words and not words[0].startswith("-"):
            command = command.get_command(None, words.pop(0))
        options = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= options, line
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not heading or heading in map(anchor, headings(target)), f"{path}#{heading}"


def headings(page):
    return re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text()))


def anchor(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def test_the_readme_links_to_every_page():
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= set(
        re.findall(r"docs/[\w-]+.md", read("README.md"))
    )


def test_every_command_and_hold_is_listed():
    assert set(COMMANDS) <= set(re.findall(r"`caserelay ([\w-]+)`", read("docs/commands.md")))
    assert set(Held) - {Held.ASKING} <= set(re.findall(r"`(\w+)`", read("docs/trigger-rules.md")))


def test_every_problem_names_a_heading_that_explains_it():
    sections = dict(re.findall(r"(?s)### ([^\n]+)\n(.*?)(?=\n#|\Z)", read("docs/troubleshooting.md")))
    for name in problems.NAMES:
        assert f"`{name}`" in sections[manual.HEADINGS[name]]
    assert {manual.SALESFORCE_OUTAGE, manual.KEYS_REFUSED} <= set(sections)


@on_sqlite
def test_every_metric_is_listed(start_relay):
    served = set(re.findall(r"(?m)^# TYPE (\w+)", start_relay(org=True).get("/metrics").text))
    assert served <= set(re.findall(r"`(\w+)`", read("docs/metrics.md")))


def test_the_unit_in_the_manual_is_the_example():
    assert read("examples/caserelay-worker@.service") in read("docs/production.md")
