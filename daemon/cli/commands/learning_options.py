"""Options of the commands that take labelled recordings."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)
GROUPS = click.Choice(["person", "setup"], case_sensitive=False)

label_map = click.option(
    "--map",
    "rules",
    metavar="OLD=NEW",
    multiple=True,
    help="Take the label OLD, which may hold *, as NEW. The first that fits counts.",
)
verdicts = click.option(
    "--csv", "table", metavar="F.csv", type=PATH, help="Write each clip's verdict."
)
plot = click.option("--plot", metavar="F.png", type=PATH, help="Draw the confusion matrix.")
cross_validate = click.option(
    "--cross-validate",
    "hold_out",
    type=GROUPS,
    help="Write no model: train without each person or set-up in turn, and score on it.",
)
folds = click.option(
    "--folds",
    "n_folds",
    default=5,
    show_default=True,
    type=click.IntRange(2, 100),
    help="The most models that a cross-validation trains.",
)
model_out = click.option("--out", metavar="MODEL", type=PATH, help="The folder to write.")
model_name = click.option("--name", help="The model's name in events.  [default: the folder's]")
credit = click.option("--credit", multiple=True, metavar="TEXT", help="A line for the model card.")
seed = click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1))


def check_purpose(out: Path | None, hold_out: str | None, *score_options: object) -> None:
    """A training either writes a model, or is cross-validated."""
    if bool(out) == bool(hold_out):
        raise click.UsageError("give either --out MODEL or --cross-validate person|setup")
    if out and any(score_options):
        raise click.UsageError("--json, --csv, --plot and --freezes go with --cross-validate")
