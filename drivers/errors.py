"""The one error that users see as a line of text rather than a traceback."""


class CsidError(Exception):
    """Something the user can mend. The message names the cause and, if known, the remedy."""
