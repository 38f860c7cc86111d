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
@click.option(
    "--csv", "episodes", metavar="F.csv", type=_FILE, help="Write a row for each episode."
)
@click.option("--figures", metavar="F.csv", type=_FILE, help="Write a row for each trial and day.")
@click.option("--gaps", metavar="F.csv", type=_FILE, help="Write a row for each time not watched.")
@options.as_json
@options.models
@options.freezes
@options.sender
def command(
    *,
    paths: tuple[str, ...],
    out: Path | None,
    spans: Path | None,
    episodes: Path | None,
    figures: Path | None,
    gaps: Path | None,
    as_json: bool,
    models: tuple[Path, ...],
    freezes: FreezeSetting | None,
    sender: int | None,
) -> None:
    """Summarise journals or recordings: freezing, activities, gestures and missing signal.

    Days and times are local; set TZ for another zone. The table of trials has the columns
    trial, path, start_s and end_s; or, for times of day, trial, start and end. With it,
    recordings are played with --freezes test unless told otherwise.
    """
    from ...report.inputs import find_inputs, read_tracks
    from ...report.spreadsheet import EPISODES, FIGURES, GAPS
    from ...report.trials import read_trials

    wanted = ((episodes, EPISODES), (figures, FIGURES), (gaps, GAPS))
    sheets = [(path, sheet) for path, sheet in wanted if path]
    if not (out or sheets or as_json):
        raise click.UsageError("give --out, --csv, --figures, --gaps or --json")
    kinds = [(path, sheet.kind) for path, sheet in sheets]
    if out:
        from ...report.page import render  # now, as it may name a missing extra

        kinds.append((out, _PAGE))

    inputs = find_inputs(paths)
    for path, kind in kinds:
        if sum(path.resolve() == other.resolve() for other, _ in kinds) > 1:
            raise UsageError(f"two options both name {path}: give each its own file")
        check_output(path, kind, [*inputs.journals, *inputs.recordings, spans])
    setting = freezes or ("test" if spans else "watch")
    tracks, problems, n_failed = read_tracks(inputs, models, setting, sender)
    trials, unread = read_trials(spans, tracks) if spans else ([], [])
    with Outputs() as outputs:
        if out:
            outputs.write(out, _PAGE, render(tracks, trials, problems).encode())
        for path, sheet in sheets:
            outputs.write(path, sheet.kind, sheet.to_bytes(tracks, trials))
    if as_json:
        _print_figures(tracks, trials)
    if unread:
        complain(f"{spans}: these columns are not read: {', '.join(unread)}")
    for problem in problems:
        complain(problem)
    sys.exit(1 if n_failed else 0)


def _print_figures(tracks: "Sequence[Track]", trials: "Sequence[Trial]") -> None:
    from ...report.accuracy import accuracies
    from ...report.figures import by_day, moment, whole

    for track in tracks:
        own = {
            "broke_off": track.broke_off_s and moment(track, track.broke_off_s),
            "accuracy": [
                {"model": it.model, "measured": it.measured and it.measured.model_dump()}
                for it in accuracies(track)
            ],
            "gaps": [
                {"start": moment(track, start_s), "end": moment(track, end_s), "cause": cause}
                for start_s, end_s, cause in track.gaps
            ],
        }
        click.echo(json.dumps({"of": "source"} | whole(track).as_dict() | own))
        for _, _, figures in by_day(track):
            click.echo(json.dumps({"of": "day"} | figures.as_dict()))
    for trial in trials:
        click.echo(json.dumps({"of": "trial", "trial": trial.name} | trial.figures.as_dict()))
