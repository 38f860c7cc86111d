"""`csid status`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ....drivers.errors import CsidError
from ...process.text import plain
from . import options

if TYPE_CHECKING:
    from ...events import SourceStatus, Status


@click.command("status")
@options.config
@options.connect
@options.as_json
@options.server_key
@options.client_key
def command(
    config_path: Path | None,
    connect: str | None,
    as_json: bool,
    server_key: str | None,
    client_key: str | None,
) -> None:
    """Print the daemon's state. Exit with 1 unless every source and the journal are ok."""
    from ...bus.client import ask_status

    if config_path and not connect:
        from ...config.settings import Config

        connect = Config.load(config_path).endpoint
    status = ask_status(connect, server_key, client_key)
    click.echo(status.to_json() if as_json else "\n".join(_describe(status)))
    if problems := list(_problems(status)):
        raise CsidError("; ".join(problems))


def _problems(status: "Status") -> Iterator[str]:
    if status.stopping:
        yield "the daemon is stopping"
    for name, source in status.sources.items():
        if source.state != "ok":
            yield f"{plain(name)} is not ok ({_state(source)}): try `csid doctor`"
    if status.journal and status.journal.error:
        yield f"the journal is not being written: {plain(status.journal.error)}"


def _describe(status: "Status") -> Iterator[str]:
    for name, source in status.sources.items():
        state = click.style(_state(source), fg="green" if source.state == "ok" else "red")
        origin = "simulated" if source.simulated else source.origin
        yield f"{click.style(plain(name), bold=True)}: {state}, {origin}"
        yield from (f"  {plain(what):<8} {plain(fact)}" for what, fact in _facts(source))
    if journal := status.journal:
        lost = f", {journal.dropped:,} lines lost" if journal.dropped else ""
        yield f"journal: {plain(journal.error or 'ok')}{lost}"
    else:
        yield "journal: none"


def _facts(source: "SourceStatus") -> Iterator[tuple[str, str]]:
    counts = f"{source.packets:,} so far, {source.dropped:,} lost, {source.rejected:,} damaged"
    pace = f"{source.rate_hz:.0f} a second, {source.lag_s:.2f} s late; " if source.rate_hz else ""
    yield "packets", pace + counts
    if now := [*source.episodes, *filter(None, [source.activity])]:
        yield "now", ", ".join(now)
    for name, model in source.models.items():
        yield model.task or name, f"on ({name})" if model.on else f"off: {model.reason}"


def _state(source: "SourceStatus") -> str:
    return plain(source.state.replace("_", " "))
