"""`csid inspect`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Final

import click

from ....drivers.errors import CsidError
from .. import complain
from . import options

if TYPE_CHECKING:
    from ...recording.summary import Summary

_ROW: Final = "{:>9} {:>8} {:>10} {:>8}  {:<11} {:<12} {:>5}  {:<10}  {}"
_HEADINGS: Final = "records rejected duration_s rate_hz antennas rss_dbm gaps radio path"


@click.command("inspect")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@options.sender
@options.as_json
@click.option(
    "--plot",
    metavar="F.png",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw one file's amplitude, Doppler, packet timing and events.",
)
@options.models
def command(
    paths: tuple[str, ...],
    sender: int | None,
    as_json: bool,
    plot: Path | None,
    models: tuple[Path, ...],
) -> None:
    """Summarise recordings and folders of them, one row a file."""
    from ....drivers.recordings import find_recordings
    from ...recording.summary import summarise

    files, n_rows = find_recordings(paths), 0
    if plot and len(files) > 1:
        raise click.UsageError(f"--plot draws one file, and {len(files)} were given")
    for file in files:
        try:
            summary = summarise(file, sender)
        except CsidError as error:
            complain(str(error))
            continue
        if not (as_json or n_rows):
            click.secho(_ROW.format(*_HEADINGS.split()), bold=True)
        click.echo(summary.model_dump_json() if as_json else _row(summary))
        n_rows += 1
    if n_rows < len(files):
        sys.exit(1)
    if plot:
        from ....models.store.folders import load_models
        from ...report.plot import plot_recording

        plot_recording(files[0], plot, load_models(models), sender)


def _row(summary: "Summary") -> str:
    from ...process.text import plain
    from ...recording.summary import list_senders

    row = _ROW.format(
        summary.records,
        summary.rejected,
        f"{summary.duration_s:.2f}",
        f"{summary.rate_hz:.1f}",
        ",".join(summary.antennas),
        " ".join("  -" if rss is None else f"{rss:.0f}" for rss in summary.rss_dbm),
        summary.gaps,
        summary.radio,
        plain(summary.path) + " (dead clock: times are assumed)" * summary.clock_dead,
    )
    if len(summary.senders) > 1:
        row += f"\n{'senders':>9} {list_senders(summary.senders, summary.sender)}"
    return row
