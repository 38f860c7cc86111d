"""Finds out why no CSI arrives, or why what arrives will not do."""

from typing import Literal, NamedTuple


class CheckResult(NamedTuple):
    """The result of one check. Unless it is "ok", it has a remedy."""

    check: str
    level: Literal["ok", "warning", "problem"]
    detail: str
    remedy: str | None = None
    source: str | None = None
