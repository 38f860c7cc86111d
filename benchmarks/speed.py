"""Prints the tables in docs/performance.md. Run it on an idle machine, as root for netlink."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

# As the command line does, and for the baseline too: BLAS threads would count as processor time.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import arrays
import day
import live
import offline
import viewing
from table import Row, show

PARTS: dict[str, Callable[[Path], Iterable[Row]]] = {
    "packets": offline.per_packet,
    "files": offline.many_files,
    "live": lambda _: live.rows(),
    "commands": offline.commands,
    "arrays": arrays.rows,
    "teaching": offline.teaching,
    "viewing": lambda _: viewing.rows(),
    "day": lambda _: day.rows(),
    "soak": lambda _: [live.soak()],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; by default all")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := set(names) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        show(row for name in names for row in PARTS[name](Path(scratch)))
