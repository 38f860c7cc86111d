"""Log lines, on standard error."""

import os
import sys
from contextlib import suppress

import structlog


def configure_logging(level: str = "info", *, as_json: bool = False) -> None:
    """Send structlog's output to standard error, for people or as JSON."""
    readable = structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty(), sort_keys=False)
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.JSONRenderer() if as_json else readable,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: structlog.WriteLogger(_Forgiving()),  # type: ignore[arg-type]
    )


class _Forgiving:
    """Standard error, except that a full disk or a closed pipe behind it stops nothing."""

    def write(self, text: str) -> None:
        with suppress(OSError):
            os.write(2, text.encode(errors="backslashreplace"))

    def flush(self) -> None:
        """Nothing is buffered."""
