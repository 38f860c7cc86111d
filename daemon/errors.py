"""Mistakes in what was asked for, as against failures in doing it."""

from ..drivers.errors import CsidError


class UsageError(CsidError):
    """A bad option or config. It exits with 2, which systemd does not answer with a restart."""
