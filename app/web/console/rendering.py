"""The templates, and how they format numbers and times. Every value is escaped unless it is `Markup`."""

import hashlib
import re
from datetime import datetime
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from app.core.times import in_zone, iso, span
from app.core.words import counted
from app.db.audit import MAX_REASON
from app.monitoring import labels

STATIC = Path(__file__).with_name("static")


def duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{round(milliseconds / 1000, 1):g} s"


def words(name: str) -> str:
    return re.sub(r"[_.]", " ", name)


def url(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


@pass_context
def _local(context: Context, moment: datetime, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    return moment.astimezone(context["zone"]).strftime(form)


@pass_context
def _stamp(context: Context, moment: datetime) -> Markup:
    return Markup('<time datetime="{}">{}</time>').format(iso(moment), _local(context, moment))


@pass_context
def _relative(context: Context, moment: datetime, now: datetime) -> Markup:
    length = span(abs(now - moment))
    if moment < now:
        text = "just now" if length == "0 s" else f"{length} ago"
    else:
        text = "now" if length == "0 s" else f"in {length}"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        iso(moment), _local(context, moment), text
    )


@pass_context
def _in_zone(context: Context, text: str | None) -> str:
    return in_zone(text or "", context["zone"])


@pass_context
def _with_code(context: Context, text: str) -> Markup:
    """Escape the text, and show what is between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(_in_zone(context, text)))))


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters.update(
    number="{:,}".format,
    counted=counted,
    duration=duration,
    words=words,
    span=span,
    iso=iso,
    in_zone=_in_zone,
    local=_local,
    stamp=_stamp,
    relative=_relative,
    with_code=_with_code,
)
templates.globals.update(
    url=url,
    labels=labels,
    max_reason=MAX_REASON,
    assets_version=hashlib.sha256(b"".join(map(Path.read_bytes, sorted(STATIC.iterdir())))).hexdigest()[:12],
)
