"""Reads WORKFORCE_SUCCESS as people type it. `app.workforce.replies` applies the result."""

import re

_QUOTES = "\"'\u2018\u2019\u201c\u201d"
_QUOTED = re.compile(rf"[{_QUOTES}](.*)[{_QUOTES}]")
_NAME = rf"[^.\s=!<>~,|\[\]{{}}{_QUOTES}]+"
_PATH = re.compile(rf"{_NAME}(\.{_NAME})*")
_FORMS = "must be body, status, or one FIELD=VALUE that means success, such as status=OK or result.code=0"


def parse(typed: str) -> str:
    """Returns `body`, `status`, or `FIELD=VALUE` without quotes and with its letter case kept.

    A value that can never match would make every success an error, and the API would store each closure
    again at every retry. So anything that looks like a list or an expression is refused.
    """
    field, equals, value = (part.strip() for part in re.split("(==?|$)", typed, maxsplit=1))
    if not equals and (word := _unquoted(field).lower()) in ("body", "status"):
        return word
    # Docker's env files keep the quotes around a whole setting.
    if not _QUOTED.fullmatch(field) and (whole := _QUOTED.fullmatch(typed)):
        return parse(whole[1].strip())
    # JSONPath writes `results.0.code` as `$.results[0].code`.
    path = re.sub(r"\[(\d+)\]", r".\1", _unquoted(field)).removeprefix("$.").removeprefix(".")
    if not _PATH.fullmatch(path) or not _unquoted(value) or not value.isprintable():
        raise ValueError(_FORMS)
    if not re.fullmatch(rf"[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]", value):
        if re.search(rf"(?i)^[<>!]|[,;|&=*#\[{{{_QUOTES}]|\s(or|and)\s", value):
            raise ValueError(
                "takes only one value. If the punctuation is part of that value, put the value in quotes, "
                'as in message="OK, thanks"'
            )
        if value.lower() == "null":
            raise ValueError("cannot compare with null; name a field whose text or number means success")
    return f"{path}={_unquoted(value)}"


def _unquoted(text: str) -> str:
    return quoted[1].strip() if (quoted := _QUOTED.fullmatch(text)) else text
