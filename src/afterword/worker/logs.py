"""Structured logs on standard error. Entries name the meeting, stage and attempt, and hold no transcript."""

import logging
import sys
from contextlib import suppress
from typing import TextIO

import structlog
from structlog.typing import EventDict, Processor


def _in_our_words(_: object, __: str, entry: EventDict) -> EventDict:
    return {("meeting" if key == "flow" else key): value for key, value in entry.items() if value is not None}


def set_up_logs(level: int = logging.INFO, stream: TextIO | None = None) -> None:
    """Readable lines on a terminal, and JSON anywhere else."""
    stream = stream or sys.stderr
    renderer: Processor = structlog.processors.JSONRenderer(ensure_ascii=False)
    if stream.isatty():
        renderer = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    structlog.configure(
        processors=[
            _in_our_words,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Logger(stream),
    )


class _Logger:
    """A log on a full disk must not stop the work that it describes."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def _write(self, line: str) -> None:
        with suppress(OSError, ValueError):  # or closed
            self._stream.write(line + "\n")
            self._stream.flush()

    debug = info = warning = error = critical = _write
