"""`csid record`."""

import math
import shlex
from pathlib import Path

import click

from ....drivers.errors import CsidError
from . import options

_POSITIVE = click.FloatRange(min=0, min_open=True)


@click.command("record", context_settings={"show_default": True})
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@options.source
@options.sender
@options.connect
@options.config
@click.option("--duration", metavar="S", type=_POSITIVE, help="Stop after so many seconds.")
@click.option("--rotate-mb", type=_POSITIVE, default=1024, help="Start a new file at this size.")
@click.option("--rotate-minutes", type=_POSITIVE, default=60, help="Or after this time.")
@click.option("--label", "labels", metavar="L", multiple=True, help="A gesture to prompt for.")
@click.option(
    "--last",
    metavar="LABEL",
    help="Save the running daemon's latest gesture as an example of LABEL; `other` if it was none.",
)
@click.option("--count", type=click.IntRange(1, 999), default=10, help="Examples of each label.")
@click.option("--seconds", type=click.FloatRange(1, 60), default=4, help="Time for each example.")
@click.option("--person", default="p1", help="Who performs, for labels.csv.")
@click.option("--setup", default="room", help="Where, for labels.csv.")
def command(
    folder: Path,
    source: str | None,
    sender: int | None,
    connect: str | None,
    config_path: Path | None,
    duration: float | None,
    rotate_mb: float,
    rotate_minutes: float,
    labels: tuple[str, ...],
    last: str | None,
    count: int,
    seconds: float,
    person: str,
    setup: str,
) -> None:
    """Save raw CSI as the radio gave it. With --label, prompt for examples to teach gestures."""
    from ...config.settings import Config
    from ...process.logs import configure_logging
    from ...recording.continuous import Limits, record
    from ...recording.corrections import fetch_last_gesture
    from ...recording.examples import Examples, check_name
    from ...recording.tap import choose_sources, open_tap

    configure_logging("warning")
    config = Config.load(config_path)
    if last is not None:
        if labels or duration or sender is not None:
            raise click.UsageError("--last goes with none of --label, --duration and --sender")
        label, examples = check_name(last, "label"), Examples(folder, person, setup)
        daemon, names = choose_sources(config, source, connect)
        if daemon is None:
            which = f"has the source {source!r}" if source else "is running"
            raise CsidError(f"--last needs the daemon that saw the gesture, and none {which}")
        gesture = fetch_last_gesture(daemon, names)
        click.echo(examples.add(label, gesture.data))
        train = f"csid train gesture {shlex.quote(str(folder))} --start-from MODEL --out NEW"
        click.echo(
            f"Saved the {gesture.label} of {gesture.age_s:.0f} s ago as {label}. Next: {train}",
            err=True,
        )
        return
    if labels:
        examples = Examples(folder, person, setup)
        prompts = examples.plan(labels, count)
    if not labels or prompts:
        daemon, names = choose_sources(config, source, connect)
        if len(names) > 1:
            raise click.UsageError(f"choose a source with --source: {', '.join(names)}")
        with open_tap(config, daemon, names[0], sender) as tap:
            if labels:
                from ...recording.prompter import Prompter

                Prompter(tap, examples, seconds).record(prompts)
            else:
                limits = Limits(rotate_mb * 2**20, rotate_minutes * 60, duration or math.inf)
                record(tap, folder, limits)
    if labels:
        train = f"csid train gesture {shlex.quote(str(folder))} --out MODEL"
        click.echo(f"All examples are recorded. Next: {train}", err=True)
