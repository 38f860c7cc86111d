"""When two labels, or two people's names, are the same."""

import unicodedata


def name_key(name: str) -> str:
    """What all spellings share: neither letter case, full-width forms nor a full stop matter."""
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
