"""Reads dates and times of day as people and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import Final

from ...drivers.errors import CsidError

_CLOCK: Final = re.compile(
    r"(?:(?P<date>.*\d)(?:T|,?\s+))??(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)"
    r"\s*(?P<half>[AP]M)?\s*(?P<offset>Z|[-+][\d:]+)?"
)
_DATES: Final = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"),
    *(
        form + year
        for form in (
            "%d.%m.",
            "%d/%m/",
            "%m/%d/",
            "%d %b ",
            "%d-%b-",
            "%d %B ",
            "%b %d, ",
            "%B %d, ",
        )
        for year in ("%Y", "%y")
    ),
    *("%d-%m-%Y", "%m-%d-%Y"),
)
_MAX_TIME_CHARS: Final = 60
TIME_ADVICE: Final = "write a date and time like 2027-01-31 14:05:30"


def read_moment_s(text: str, day: str, where: str) -> float:
    """POSIX time. The text is local unless it names its offset, and on `day` unless it has one."""
    parts = _CLOCK.fullmatch(text.upper()) if len(text) <= _MAX_TIME_CHARS else None
    dates = _readings(parts["date"] or day) if parts else set()
    if len(dates) > 1:
        raise CsidError(f"{where} could be on {min(dates)} or on {max(dates)}; {TIME_ADVICE}")
    if not (parts and dates):
        raise CsidError(f"{where} is {text!r}{f' on {day!r}' if day else ''}; {TIME_ADVICE}")
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "PM")
    try:
        moment = datetime.fromisoformat(
            f"{min(dates)}T{hour:02}{parts['rest']}{parts['offset'] or ''}"
        )
        posix_s = moment.timestamp()
    except (ValueError, OverflowError) as error:
        raise CsidError(f"{where} is {text!r}; {TIME_ADVICE}") from error
    if posix_s != moment.replace(fold=1).timestamp():
        raise CsidError(f"{where} {text} falls in a change of the clocks; add its offset, +01:00")
    return posix_s


def _readings(text: str) -> set[date]:
    """The days that a date may mean, as spreadsheets write them."""
    days = set()
    for form in _DATES:
        with suppress(ValueError):
            days.add(datetime.strptime(text, form).date())  # noqa: DTZ007
    return days
