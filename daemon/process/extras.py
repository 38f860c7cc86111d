"""Names a missing optional dependency."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...drivers.errors import CsidError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around imports: if one fails, say what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise CsidError(
            f"{error.name} is not installed: add csid's `{extra}` extra, "
            f"with pip install '.[{extra}]' in its source folder"
        ) from error
