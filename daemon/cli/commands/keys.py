"""`csid keys`."""

from pathlib import Path

import click


@click.command("keys")
@click.argument("name", type=click.Path(dir_okay=False, path_type=Path))
def command(name: Path) -> None:
    """Make a CURVE key pair: NAME.key to hand out, and NAME.key_secret to keep."""
    from ...bus.curve import make_keys

    public, secret = make_keys(name)
    click.echo(f"public key: {public}\nsecret key: {secret}")
