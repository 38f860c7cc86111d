"""Between POSIX time and the local calendar."""

from datetime import UTC, date, datetime, time, timedelta


def local(posix_s: float) -> datetime:
    """A moment in the local time zone, to the millisecond."""
    return datetime.fromtimestamp(round(posix_s, 3), UTC).astimezone()


def clock_text(posix_s: float, form: str) -> str:
    """A local time for people, with its zone on a day on which the clocks change."""
    moment = local(posix_s)
    is_plain = clock_s(moment.date() + timedelta(1)) - clock_s(moment.date()) == 24 * 3600
    return moment.strftime(form if is_plain else f"{form} %Z")


def clock_s(day: date, hour: int = 0) -> float:
    """When a local day's clock shows this hour. Not every day has 24 of them."""
    return datetime.combine(day, time(hour)).timestamp()
