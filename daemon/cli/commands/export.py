"""`csid export`."""

import sys
from pathlib import Path

import click

from ....models.tasks import FreezeSetting
from .. import complain
from . import learning_options as learning
from . import options


@click.command("export")
@click.argument("path", type=learning.PATH)
@click.option(
    "--out",
    required=True,
    metavar="F.npz|F.mat|DIR",
    type=learning.PATH,
    help="The file to write or, for a folder of recordings, the folder.",
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["npz", "mat"], case_sensitive=False),
    help="Of a folder's files.  [default: npz]",
)
@learning.label_map
@options.models
@options.freezes
@options.sender
def command(
    *,
    path: Path,
    out: Path,
    kind: str | None,
    rules: tuple[str, ...],
    models: tuple[Path, ...],
    freezes: FreezeSetting | None,
    sender: int | None,
) -> None:
    """Write CSI, cleaned CSI, Doppler, labels and events as arrays, a file for each recording."""
    from ....drivers.errors import CsidError
    from ....drivers.outputs import check_output, make_folder
    from ....models.store.folders import load_models
    from ...export.contents import contents_of
    from ...export.formats import EXPORT, write_arrays
    from ...export.plan import destinations, labelled_recordings
    from ...labels.showing import with_progress
    from ...process.text import plain

    recordings = labelled_recordings(path, rules)
    targets = destinations(path, [it.path for it in recordings], out, kind)
    for recording, target in zip(recordings, targets, strict=True):
        if target.exists() or not path.is_dir():
            check_output(target, EXPORT, [recording.path])
    chosen, written, blind_spots = load_models(models, freezes or "watch"), {}, []
    for recording, target in with_progress([*zip(recordings, targets, strict=True)], "exporting"):
        try:
            contents = contents_of(recording, chosen, sender)
        except CsidError as error:
            complain(str(error))
            continue
        make_folder(target.parent)
        write_arrays(target, contents)
        written[target] = recording
        if len(sentences := contents["unwatched"]):
            blind_spots.append(plain(f"{contents['path']}: {'; '.join(sentences)}"))
        contents.clear()  # before the next recording is read
    for target in written:  # only now, so that a reader who leaves early stops nothing
        click.echo(target)
    if blind_spots:
        others = f" (and {len(blind_spots) - 1} more files: see their `unwatched`)"
        complain(blind_spots[0] + (others if len(blind_spots) > 1 else ""))
    if written:
        n_labelled = sum(bool(it.spans) for it in written.values())
        click.echo(f"files: {len(written)}, with labels: {n_labelled}", err=True)
    sys.exit(1 if len(written) < len(recordings) else 0)
