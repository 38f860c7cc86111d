"""`csid replay`."""

import os
import sys
from pathlib import Path

import click

from ....models.tasks import FreezeSetting
from . import options


@click.command("replay")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.as_json
@click.option("--speed", metavar="N", type=float, help="Pace the replay; 1 is real time.")
@click.option("--publish", metavar="ENDPOINT", help="Wait for a subscriber, and publish to it.")
@click.option("--name", help="The source's name in events.  [default: the file's path]")
@options.config
@options.as_source
@options.sender
@options.models
@options.freezes
@click.option(
    "--jobs",
    metavar="N",
    type=click.IntRange(min=1),
    default=lambda: len(os.sched_getaffinity(0)),
    help="Processes that share the files.  [default: one a core]",
)
def command(
    *,
    paths: tuple[str, ...],
    as_json: bool,
    speed: float | None,
    publish: str | None,
    name: str | None,
    config_path: Path | None,
    source: str | None,
    sender: int | None,
    models: tuple[Path, ...],
    freezes: FreezeSetting | None,
    jobs: int,
) -> None:
    """Find the events in recordings and folders. Each file is a fresh stream."""
    from ...playback.files import replay
    from ...process.memory import keep_freed_memory
    from ..progress import ReplayProgress
    from ..terminal import describe

    keep_freed_memory()
    n_events = 0
    with ReplayProgress() as progress:
        for event in replay(
            paths,
            models=models,
            freezes=freezes,
            config=config_path,
            source=source,
            name=name,
            sender=sender,
            speed=speed,
            publish=publish,
            jobs=jobs,
            observer=progress,
        ):
            progress.echo(event.to_json() if as_json else describe(event))
            n_events += 1
    if not as_json and progress.played:
        click.echo(f"events: {n_events}, files: {progress.played}", err=True)
    sys.exit(1 if progress.failed else 0)
