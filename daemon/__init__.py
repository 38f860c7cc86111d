"""The service around the models: configuration, the loop, the bus and the command line.

The names below are the Python interface; the events that they give are in `events`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..drivers.arrays import CsiArrays
    from ..drivers.read_csi import read_csi
    from ..models.preprocessing import preprocess
    from .bus.client import subscribe
    from .playback.arrays import detect
    from .playback.files import replay

__all__ = ["CsiArrays", "detect", "preprocess", "read_csi", "replay", "subscribe"]
_HOMES = {
    "CsiArrays": "..drivers.arrays",
    "detect": ".playback.arrays",
    "preprocess": "..models.preprocessing",
    "read_csi": "..drivers.read_csi",
    "replay": ".playback.files",
    "subscribe": ".bus.client",
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that a subscriber loads no model and `--help` loads no numpy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
