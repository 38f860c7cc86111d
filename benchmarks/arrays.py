"""Times `read_csi` beside csiread, and the other array calls, on simulated input."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import csiread
import numpy as np
from offline import MOTION, cpu_s, run
from table import CSID, Row

from csid.daemon import detect, preprocess, read_csi
from csid.drivers.simulator.recording import Link, simulate


def _with_csiread(path: Path, n_tx: int) -> None:
    """The quickest way: the shape is known, and the scaling is in place."""
    reader = csiread.Intel(str(path), nrxnum=3, ntxnum=n_tx, if_report=False)
    reader.read()
    reader.get_scaled_csi(inplace=True)


def rows(folder: Path) -> Iterator[Row]:
    """Processor time for a clip of 10 s at 100 Hz, and for a minute at 1 kHz."""
    path = folder / "arrays.dat"
    for scene, rate_hz, n_tx in [("slow_walk:10", 100, 1), (MOTION, 1000, 1), (MOTION, 1000, 3)]:
        path.write_bytes(simulate(scene, Link(rate_hz, n_tx=n_tx))[0])
        arrays = read_csi(path)
        readers = partial(read_csi, path), partial(_with_csiread, path, n_tx)
        # In turns, since the cost of fresh memory changes with the machine's state.
        ours_s, theirs_s = np.min([[cpu_s(it) for it in readers] for _ in range(4)], axis=0)
        cleaning_s, detecting_s = (cpu_s(partial(call, arrays)) for call in (preprocess, detect))
        export = run(CSID, "export", path, "--out", folder / "arrays.npz")
        yield Row(
            f"Arrays of {len(arrays.time_s):,} packets, 3x{n_tx}",
            f"`read_csi` {1e3 * ours_s:.0f} ms, {ours_s / theirs_s:.2f}x csiread's time; "
            f"`preprocess` {cleaning_s:.2f} s; `detect` {detecting_s:.2f} s; "
            f"`csid export` {export.wall_s:.1f} s, {export.peak_mb:.0f} MB",
        )
