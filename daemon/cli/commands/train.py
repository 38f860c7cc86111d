"""`csid train`: one subcommand for each task."""

import click

from .train_gait import command as gait
from .train_gesture import command as gesture


@click.group("train")
def command() -> None:
    """Train a model on your own recordings. It needs the `train` extra."""


command.add_command(gesture)
command.add_command(gait)
