"""Options that several commands share."""

from pathlib import Path
from typing import get_args

import click

from ....models.tasks import FreezeSetting


def _mac(text: str) -> int:
    from ....drivers.senders import parse_mac  # it imports numpy

    return parse_mac(text)


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
models = click.option(
    "--model",
    "models",
    metavar="DIR",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A model folder, in place of the bundled model of its task.",
)
freezes = click.option(
    "--freezes",
    type=click.Choice(get_args(FreezeSetting), case_sensitive=False),
    help="watch keeps false freezes rare; test finds most, for a supervised gait test.",
)
config = click.option(
    "--config", "config_path", metavar="FILE", type=click.Path(path_type=Path), help="Settings."
)
as_source = click.option(
    "--source", metavar="NAME", help="The config's source whose own settings apply."
)
connect = click.option(
    "--connect", metavar="ENDPOINT", help="The daemon's endpoint, if it is not the default one."
)
source = click.option(
    "--source",
    metavar="S",
    help="An address as for `run`, or a source's name.  [default: the running daemon's, else "
    "the config's]",
)
sender = click.option(
    "--sender",
    metavar="MAC",
    type=_mac,
    help="The sender to follow, of an ESP32 or Nexmon.  [default: the busiest]",
)
server_key = click.option("--server-key", metavar="FILE", help="A remote daemon's public key.")
client_key = click.option("--client-key", metavar="FILE", help="This client's secret key.")
