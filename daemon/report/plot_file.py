"""Saves a matplotlib figure as an output."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Final

from ...drivers.errors import UsageError
from ...drivers.outputs import FileKind, check_output, write_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS: Final = (".png", ".pdf", ".svg", ".jpg")
_MAKER: Final = "Matplotlib"  # which names itself in what it writes
_PLOT: Final = FileKind("a plot", lambda ends: _MAKER.encode() in ends)


def check_plot_path(out: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse, before the work is done, a name that a plot cannot have."""
    if out.suffix.lower() not in _FORMATS:
        raise UsageError(f"cannot draw {out}: end its name in one of {', '.join(_FORMATS)}")
    check_output(out, _PLOT, inputs)


def save_plot(figure: "Figure", out: Path) -> None:
    """Write the figure in the format that the name ends in."""
    image, suffix = io.BytesIO(), out.suffix.lower()
    extra = {"pil_kwargs": {"comment": _MAKER}} if suffix == ".jpg" else {}
    with warnings.catch_warnings(action="ignore"):  # about each glyph that the font lacks
        figure.savefig(image, format=suffix[1:], dpi=130, **extra)  # type: ignore[arg-type]
    write_output(out, _PLOT, image.getvalue())
