"""`csid report`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final

import click

from ....drivers.errors import UsageError
from ....drivers.outputs import FileKind, Outputs, check_output
from ....models.tasks import FreezeSetting
from .. import complain
from . import options

if TYPE_CHECKING:
    from ...report.track import Track
    from ...report.trials import Trial

_PAGE: Final = FileKind("a report", lambda head: b"<title>Gait and freezing report<" in head)
_FILE: Final = click.Path(dir_okay=False, path_type=Path)


@click.command("report")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--out", metavar="F.html", type=_FILE, help="Write the report, one printable page.")
@click.option("--spans", metavar="F.csv", type=_FILE, help="Marked trials, to be scored each.")
@click.option("--csv", "sheet", metavar="F.csv", type=_FILE, help="Write a row for each episode.")
@options.as_json
@options.models
@options.freezes
def command(
    *,
    paths: tuple[str, ...],
    out: Path | None,
    spans: Path | None,
    sheet: Path | None,
    as_json: bool,
    models: tuple[Path, ...],
    freezes: FreezeSetting | None,
) -> None:
    """Summarise journals or recordings: freezing, activities, gestures and missing signal.

    Days and times are local; set TZ for another zone. The table of trials has the columns
    trial, path, start_s and end_s; or, for times of day, trial, start and end. With it,
    recordings are played with --freezes test unless told otherwise.
    """
    from ...report.inputs import find_inputs, read_tracks
    from ...report.spreadsheet import EPISODES_TABLE, episodes_csv
    from ...report.trials import read_trials

    if not (out or sheet or as_json):
        raise click.UsageError("give --out, --csv or --json")
    if out:
        from ...report.page import render  # now, as it may name a missing extra

    inputs = find_inputs(paths)
    if out and sheet and out.resolve() == sheet.resolve():
        raise UsageError(f"--out and --csv both name {out}: give each its own file")
    for path, kind in ((out, _PAGE), (sheet, EPISODES_TABLE)):
        if path:
            check_output(path, kind, [*inputs.journals, *inputs.recordings, spans])
    tracks, problems = read_tracks(inputs, models, freezes or ("test" if spans else "watch"))
    trials = read_trials(spans, tracks) if spans else []
    with Outputs() as outputs:
        if out:
            outputs.write(out, _PAGE, render(tracks, trials, problems).encode())
        if sheet:  # Excel needs the byte order mark
            outputs.write(sheet, EPISODES_TABLE, episodes_csv(tracks, trials).encode("utf-8-sig"))
    if as_json:
        _print_figures(tracks, trials)
    for problem in problems:
        complain(problem)
    n_played = sum(capture.path is not None for track in tracks for capture in track.captures)
    sys.exit(1 if n_played < len(inputs.recordings) else 0)


def _print_figures(tracks: "Sequence[Track]", trials: "Sequence[Trial]") -> None:
    from ...report.figures import by_day, whole
    from ...report.local_time import local

    for track in tracks:
        broke_off = track.broke_off_s and local(track.broke_off_s).isoformat()
        click.echo(json.dumps({"of": "source"} | whole(track).as_dict() | {"broke_off": broke_off}))
        for _, _, figures in by_day(track):
            click.echo(json.dumps({"of": "day"} | figures.as_dict()))
    for name, figures in trials:
        click.echo(json.dumps({"of": "trial", "trial": name} | figures.as_dict()))
