"""Events as text for people."""

from datetime import timedelta

import click

from ..events import (
    TOPICS,
    Activity,
    DaemonGone,
    EpisodeEnd,
    EpisodeStart,
    Event,
    SourceStatus,
    Status,
)
from ..process.text import plain

_COLOURS = {"gesture": "green", "activity": "cyan", "fog.start": "red", "fog.end": "yellow"}
_TOPIC_WIDTH = max(map(len, TOPICS))


def describe(message: Event | Status | DaemonGone) -> str:
    """One styled line; `click.echo` drops the colours where there is no terminal."""
    if isinstance(message, DaemonGone):
        what = "has stopped" if message.reason == "stopped" else "is not answering"
        return click.style(f"the daemon {what}; waiting for it", fg="red", bold=True)
    if isinstance(message, Status):
        parts = [f"{plain(name)}: {_health(source)}" for name, source in message.sources.items()]
        if message.journal and message.journal.error:
            parts.append(f"journal: {plain(message.journal.error)}")
        clock = f"{message.time.astimezone():%H:%M:%S}"
        return click.style(f"{clock:>10}  {'status':<{_TOPIC_WIDTH}}  {'; '.join(parts)}", dim=True)

    at_s = message.start_s
    if isinstance(message, EpisodeEnd) and message.end_s is not None:
        at_s = message.end_s
    when = f"{at_s:.2f} s"
    if message.time:
        moment = message.time + timedelta(seconds=at_s - message.start_s)
        when = f"{moment.astimezone():%H:%M:%S.%f}"[:10]
    notes = [f"{message.confidence:4.0%}"]
    if message.end_s is not None and not isinstance(message, Activity | EpisodeStart):
        notes.append(f"lasted {message.end_s - message.start_s:.1f} s")
    if isinstance(message, EpisodeEnd):
        notes.append(message.reason.replace("_", " "))
    where = plain(message.source)
    if message.simulated or message.origin == "simulated":
        where += " (simulated)"
    elif message.simulated_training:
        where += " (label learnt from simulation)"
    colour = _COLOURS.get(message.topic)
    topic = click.style(message.topic.ljust(_TOPIC_WIDTH), fg=colour, bold=bool(colour))
    what = f"{plain(message.label):<20} {', '.join(notes):<26}"
    return f"{when:>10}  {topic}  {what}  {click.style(where, dim=True)}"


def _health(source: SourceStatus) -> str:
    parts = [source.state.replace("_", " ")]
    if source.rate_hz:
        parts.append(f"{source.rate_hz:.0f} Hz")
        off = {name: model.reason for name, model in source.models.items() if not model.on}
        parts += [f"{plain(name)} off ({reason})" for name, reason in off.items()]
    if source.episode:
        parts.append("FROZEN")
    elif source.activity:
        parts.append(plain(source.activity))
    parts += map(plain, source.episodes)
    if source.simulated:
        parts.append("simulated")
    if source.dropped:
        parts.append(f"{source.dropped} dropped")
    return ", ".join(parts)
