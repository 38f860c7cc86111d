"""The service around the models: configuration, the loop, the bus and the command line.

`subscribe` and `replay` are the Python interface; the events they give are in `events`.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .client import subscribe
    from .playback import replay

# Or onnxruntime stores a device id and reports to its maker, from a machine with health data.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["replay", "subscribe"]
_HOMES = {"replay": ".playback", "subscribe": ".client"}


def __getattr__(name: str) -> object:
    # Imported on first use, so that a subscriber loads no model and `--help` loads no numpy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
