"""Between POSIX time and the local calendar."""

from datetime import UTC, date, datetime, time


def local(posix_s: float) -> datetime:
    """A moment in the local time zone, to the millisecond."""
    return datetime.fromtimestamp(round(posix_s, 3), UTC).astimezone()


def clock_s(day: date, hour: int = 0) -> float:
    """When a local day's clock shows this hour. Not every day has 24 of them."""
    return datetime.combine(day, time(hour)).timestamp()
