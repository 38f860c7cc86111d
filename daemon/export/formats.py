"""Writes named arrays for numpy or MATLAB. Nothing is pickled."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Final

import numpy as np

from ...drivers.errors import CsidError
from ...drivers.inputs import CHUNK_SIZE
from ...drivers.outputs import FileKind, Outputs

_MARK: Final = "csid_export"  # the first array, which holds the format's version
EXPORT: Final = FileKind("an export of csid", lambda head: _MARK.encode() in head[:256])
_MAX_MAT_BYTES: Final = (2 << 30) - (1 << 10)  # of a variable


def write_arrays(out: Path, arrays: Mapping[str, Any]) -> None:
    """Write the file whole, in the format that its name ends in."""
    named: dict[str, Any] = {_MARK: 1, **arrays}
    # Both writers seek, and a copy in memory would double what a long recording needs.
    with TemporaryFile(dir=out.parent) as file, Outputs() as outputs:
        if out.suffix.lower() == ".mat":
            from scipy.io import savemat

            variables = {name: _for_matlab(name, it) for name, it in named.items()}
            savemat(file, variables, oned_as="column")  # type: ignore[arg-type]
        else:
            np.savez(file, **named)
        file.seek(0)
        outputs.write(out, EXPORT, iter(partial(file.read, CHUNK_SIZE), b""))


def _for_matlab(name: str, value: object) -> object:
    """Lists of text become cell arrays, since a matrix of characters is padded with spaces."""
    if not isinstance(value, np.ndarray):
        return value
    if value.nbytes > _MAX_MAT_BYTES:
        raise CsidError(f"{name} is over the 2 GiB that a .mat file holds: export to .npz")
    return value.astype(object) if value.dtype.kind == "U" else value
