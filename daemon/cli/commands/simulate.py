"""`csid simulate`: write a simulated recording and its labels."""

from pathlib import Path

import click
import numpy as np
from click.core import ParameterSource

from ....drivers.errors import CsidError, UsageError
from ....drivers.outputs import FileKind, check_output
from ....drivers.simulator import script, worn
from ....drivers.simulator.background import Background
from ....drivers.simulator.mark import is_marked_simulated
from ....drivers.simulator.recording import Link, simulate_bytes
from ....drivers.simulator.room import CARRIERS_HZ
from ....models.datasets.label_writer import LabelWriter
from ....models.datasets.labels import is_simulated_row

TOUR = (
    "still,slow_walk,turn,fast_walk,stop,still,two_hand_wave,still,slow_walk,fog,slow_walk,stop,"
    "still,sit_down,still,stand_up,still"
)
_SIMULATED = FileKind("a simulated recording", is_marked_simulated)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_EXCLUSIVE = [("scene", "motion", "duration"), *[("background", o) for o in ("rate", "rx", "tx")]]


@click.command(epilog=f"Actions: {', '.join(script.ACTIONS)}.")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .dat file to write. Its labels go into labels.csv beside it.",
)
@click.option("--scene", default=TOUR, help="Steps such as still:2,slow_walk:5,fog,stop.")
@click.option(
    "--duration",
    type=click.FloatRange(1, script.MAX_DURATION_S),
    help="Seconds of a random scene.",
)
@click.option("--motion", type=_FILE, help="A CSV file of worn sensors to move the body by.")
@click.option("--background", type=_FILE, help="A real still recording to lay the body over.")
@click.option("--rate", default=100.0, type=click.FloatRange(1, 2000), help="Packets a second.")
@click.option("--band", default="5", type=click.Choice(list(CARRIERS_HZ)), help="In GHz.")
@click.option("--rx", default=3, type=click.IntRange(1, 3), help="Receive antennas.")
@click.option("--tx", default=1, type=click.IntRange(1, 3), help="Spatial streams.")
@click.option("--seed", default=0, type=click.IntRange(0), help="Picks person, room and card.")
def command(
    *,
    out: Path,
    scene: str,
    duration: float | None,
    motion: Path | None,
    background: Path | None,
    rate: float,
    band: str,
    rx: int,
    tx: int,
    seed: int,
) -> None:
    """Write a simulated recording and its labels.

    By default the scene is a tour of all activities, at 100 packets a second on 5 GHz.
    """
    _refuse_clashes()
    if np.isnan([rate, duration or 0]).any():
        raise UsageError("--rate and --duration must be numbers")
    if out.suffix.lower() in (".gz", ".xz", ".csv"):
        raise UsageError(f"--out is written as plain CSI: name it *.dat, not *{out.suffix}")
    labels = LabelWriter(out.parent)
    if any(row["path"] == out.name and not is_simulated_row(row) for row in labels.rows()):
        raise UsageError(f"{labels.path} lists {out.name} as a real recording: choose another name")
    if out.exists():
        check_output(out, _SIMULATED, [motion, background])
    rng = np.random.default_rng(seed)
    if motion:
        body = worn.follow(motion, rng)
    else:
        try:
            steps = script.random_script(rng, duration) if duration else script.parse_script(scene)
            body = script.perform(steps, rng)
        except CsidError as error:
            raise UsageError(str(error)) from error
    link = Link(rate, band, rx, tx, Background.load(background) if background else None)

    person = worn.wearer(motion) if motion else f"simulated-{seed}"
    about = {"person": person, "setup": f"simulated-{seed}", "trial": "1", "origin": "simulated"}
    rows = [
        about | {"label": label, "start_s": f"{start_s:.3f}", "end_s": f"{end_s:.3f}"}
        for label, start_s, end_s in body.spans
    ]
    with labels.replacing(out.name, rows) as outputs:
        outputs.write(out, _SIMULATED, simulate_bytes(body, link, seed))
    click.echo(f"simulated {body.duration_s:.1f} s: {out}, with labels in {labels.path}", err=True)


def _refuse_clashes() -> None:
    source_of = click.get_current_context().get_parameter_source
    for names in _EXCLUSIVE:
        given = [f"--{name}" for name in names if source_of(name) != ParameterSource.DEFAULT]
        if len(given) > 1:
            raise UsageError(f"{' and '.join(given)} exclude each other: give one")
