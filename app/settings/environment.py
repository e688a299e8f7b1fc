"""Finds each setting's text: in the environment, in `.env`, or in the file that `NAME_FILE` names.

A slip here would leave a default in force, so whatever is not understood is refused. Messages name the
setting and never its value, which may be a secret.
"""

import os
import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from dotenv.parser import Binding, parse_stream

from app.core.errors import RelayError

PREFIX = "CASERELAY_"

_PLUGIN_PREFIX = f"{PREFIX}PLUGIN_"
# Kubernetes makes these from each Service whose name begins with "caserelay".
_KUBERNETES = re.compile(r"_(PORT$|PORT_|SERVICE_)")
_OUR_NAME = re.compile(rf"{PREFIX}\w+", re.IGNORECASE)
# A list whose first item is in double quotes. dotenv expects a value to end at the closing quote.
_QUOTED_LIST = re.compile(
    rf"(?:export +)?(?P<name>{PREFIX}\w+) *= *"
    r'(?P<value>"[^"\n]*"(?: *,(?: *"[^"\n]*"|[^",\n]*?))+)(?: +#.*)?',
    re.IGNORECASE,
)


class Variables(NamedTuple):
    """Those that have the prefix, by upper-case name."""

    environment: dict[str, str]
    env_file: dict[str, str]

    def refuse_unknown(self, settings: Collection[str]) -> None:
        known = [f"{name.upper()}{suffix}" for name in settings for suffix in ("", "_FILE")]
        for name in (*self.environment, *self.env_file):
            typed = name.removeprefix(PREFIX)
            is_from_kubernetes = name not in self.env_file and _KUBERNETES.search(name)
            if typed in known or name.startswith(_PLUGIN_PREFIX) or is_from_kubernetes:
                continue
            meant = get_close_matches(typed, known, n=1, cutoff=0.6)
            hint = f"did you mean {PREFIX}{meant[0]}?" if meant else f"a plugin's begin with {_PLUGIN_PREFIX}"
            raise RelayError(f"{name} is not a setting; {hint}")

    def text_of(self, setting: str) -> str | None:
        """The environment outranks `.env`, whichever of the two forms each uses. Empty counts as unset."""
        name = f"{PREFIX}{setting.upper()}"
        for place, variables in (("the environment", self.environment), (".env", self.env_file)):
            text, path = variables.get(name), variables.get(f"{name}_FILE")
            if text and path:
                raise RelayError(f"{name} and {name}_FILE are both set in {place}; keep one")
            if path:
                return _read_value(f"{name}_FILE", path)
            if text:
                return text
        return None

    def file_of(self, setting: str) -> Path | None:
        """The file that `text_of` reads, if it reads one."""
        name = f"{PREFIX}{setting.upper()}"
        for variables in (self.environment, self.env_file):
            if variables.get(name) or variables.get(f"{name}_FILE"):
                return None if variables.get(name) else Path(variables[f"{name}_FILE"]).absolute()
        return None

    def for_plugins(self) -> dict[str, str]:
        variables = self.env_file | self.environment
        return {name: text for name, text in variables.items() if name.startswith(_PLUGIN_PREFIX)}


def read(env_file: str | None, lists_of_text: Collection[str]) -> Variables:
    """`lists_of_text` are the settings whose items may have a comma in them."""
    in_file = _parse(_read_env_file(env_file), lists_of_text) if env_file else {}
    return Variables(_ours(os.environ), _ours(in_file))


def _ours(variables: Mapping[str, str]) -> dict[str, str]:
    return {name.upper(): text for name, text in variables.items() if name.upper().startswith(PREFIX)}


def _read_value(name: str, path: str) -> str:
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise RelayError(f"{name}: its file cannot be read: {error.strerror}") from None
    except ValueError:
        raise RelayError(f"{name}: its file is not UTF-8 text") from None
    if not text.strip():
        raise RelayError(f"{name}: its file is empty")
    return text.removesuffix("\n")


def _read_env_file(path: str) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (FileNotFoundError, IsADirectoryError):
        # A folder named .env is a virtual environment.
        return ""
    except (OSError, UnicodeError) as error:
        raise RelayError(f".env cannot be read as UTF-8 text: {error}") from None


def _parse(text: str, lists_of_text: Collection[str]) -> dict[str, str]:
    """Only dotenv's parser is used, because its loader would expand `${x}` in a secret."""
    variables: dict[str, str] = {}
    previous = ""
    for line in parse_stream(StringIO(text)):
        typed = line.original.string.strip()
        if line.key and line.value is not None:
            is_list = line.key.upper().removeprefix(PREFIX).lower() in lists_of_text
            variables[line.key] = f'"{line.value}"' if is_list and _is_one_item(line) else line.value
        elif quoted_list := _QUOTED_LIST.fullmatch(typed):
            variables[quoted_list["name"]] = quoted_list["value"]
        elif line.error or line.key:
            _refuse_if_ours(line, previous)
        previous = line.key or ""
    return variables


def _is_one_item(line: Binding) -> bool:
    """`"Closed, won"` is one item. In `"Merged,Spam"` the quotes are around a whole list."""
    is_quoted = line.original.string.partition("=")[2].lstrip().startswith('"')
    return is_quoted and bool(re.fullmatch(r"""[^,"'\[][^,"]*(,\s[^,"]+)+""", line.value or ""))


def _refuse_if_ours(line: Binding, previous: str) -> None:
    """Other programs share `.env`, so an unreadable line that is not about a setting is skipped."""
    if named := _OUR_NAME.search(line.original.string):
        raise RelayError(
            f"{named[0]}: its line in .env cannot be read. Write NAME=value, with no quotes around a value "
            "that has quotes in it"
        )
    # The first line of a wrapped list or CASE_FILTER would be valid on its own.
    if _OUR_NAME.fullmatch(previous) and re.match(r"(?i)[ \t]+\S|(AND|OR)\b", line.original.string):
        raise RelayError(f"{previous}: its value in .env goes on in the next line. Write it on one line")
