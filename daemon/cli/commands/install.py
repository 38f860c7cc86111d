"""`csid install`."""

import os
import sys
from pathlib import Path

import click


@click.command("install")
@click.option(
    "--user",
    default=lambda: os.environ.get("SUDO_USER"),
    help="Who may listen, record and read the journal.  [default: whoever ran sudo]",
)
@click.option(
    "--root",
    metavar="DIR",
    default="/",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Install into this tree, and start nothing.",
)
@click.option(
    "--source",
    "sources",
    metavar="[NAME=]S",
    multiple=True,
    help="For the first config, an address as for `run`.  [default: netlink]",
)
@click.option(
    "--bridge/--no-bridge",
    default=None,
    help="Add or remove the bridge's unit.  [default: add it if the config sets `bridge`]",
)
def command(user: str | None, root: Path, sources: tuple[str, ...], bridge: bool | None) -> None:
    """Set csid up as a systemd service, and start it. An existing config is kept."""
    from ...install.service import install

    for line in install(root, Path(sys.argv[0]).resolve(), user, sources, bridge=bridge):
        click.echo(line)
