"""Recordings, plots and reports are health data, like the journal."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def closed_to_others() -> Iterator[None]:
    """Files and folders that are made meanwhile are for their owner and group at most."""
    umask = os.umask(0o777)
    os.umask(umask | stat.S_IRWXO)
    try:
        yield
    finally:
        os.umask(umask)
