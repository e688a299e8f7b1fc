"""Structured logs on standard error: JSON lines, or aligned text on a terminal."""

import logging
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass
from typing import TextIO

import structlog
from structlog.typing import FilteringBoundLogger, Processor

from app.core.redaction import Redactor

log: FilteringBoundLogger = structlog.get_logger()


def configure(level: str, redact: Redactor, stream: TextIO | None = None) -> None:
    stream = stream or sys.stderr
    render: Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if stream.isatty()
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            lambda logger, method, event: redact.known(str(render(logger, method, event))),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        cache_logger_on_first_use=True,
        logger_factory=lambda *_: _LineWriter(stream),
    )
    # Below WARNING, HTTP libraries log whole URLs, and those can hold tokens.
    logging.basicConfig(handlers=[_LibraryHandler(redact)], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


@dataclass(frozen=True)
class _LineWriter:
    stream: TextIO

    def msg(self, line: str) -> None:
        # Ignore a full disk or a closed pipe: a failure to log must not stop a reply from being recorded.
        with suppress(OSError):
            self.stream.write(f"{line}\n")
            self.stream.flush()

    debug = info = warning = error = critical = msg


class _LibraryHandler(logging.Handler):
    """Sends libraries' messages through the same renderer, with even the parts of secrets masked."""

    def __init__(self, redact: Redactor) -> None:
        super().__init__()
        self._redact = redact

    def emit(self, record: logging.LogRecord) -> None:
        level = logging.ERROR if record.levelno >= logging.ERROR else logging.WARNING
        texts = {"message": record.getMessage()}
        if record.exc_info:
            texts["exception"] = "".join(traceback.format_exception(*record.exc_info)).rstrip()
        masked = {name: self._redact.parts(text) for name, text in texts.items()}
        log.log(level, "library.message", logger=record.name, **masked)
