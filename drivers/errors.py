"""The errors that users see as a line of text rather than a traceback."""


class CsidError(Exception):
    """Something the user can mend. The message names the cause and, if known, the remedy."""


class UsageError(CsidError):
    """A bad option or config. It exits with 2, which systemd does not answer with a restart."""
