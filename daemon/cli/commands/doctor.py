"""`csid doctor`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Final

import click

from ....drivers.errors import CsidError
from ...doctor import CheckResult
from . import options

if TYPE_CHECKING:
    from ...config.settings import Config

_COLOURS: Final = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command("doctor")
@options.source
@options.sender
@options.connect
@options.config
@options.models
@click.option(
    "--seconds",
    type=click.FloatRange(2, 600),
    default=4,
    show_default=True,
    help="How long to watch each source.",
)
@options.as_json
def command(
    source: str | None,
    sender: int | None,
    connect: str | None,
    config_path: Path | None,
    models: tuple[Path, ...],
    seconds: float,
    as_json: bool,
) -> None:
    """Tell why no CSI arrives, or why it will not do, and how to mend it."""
    from ...config.settings import Config
    from ...process.logs import configure_logging
    from ...process.text import plain

    configure_logging("warning")
    healthy, heading = True, None
    config = Config.load(config_path, models=models)
    for result in _examine(config, source, sender, connect, seconds):
        healthy &= result.level != "problem"
        if as_json:
            click.echo(json.dumps(result._asdict()))
            continue
        if heading != (heading := plain(result.source or "this machine")):
            click.secho(heading, bold=True)
        level = click.style(f"{result.level:<7}", fg=_COLOURS[result.level])
        click.echo(f"  {level}  {plain(result.check)}: {plain(result.detail)}")
        if result.remedy:
            click.echo(f"           remedy: {result.remedy}")
    sys.exit(0 if healthy else 1)


def _examine(
    config: "Config", source: str | None, sender: int | None, connect: str | None, duration_s: float
) -> Iterator[CheckResult]:
    from ....drivers.radios import RADIOS
    from ....drivers.sources import serial_port
    from ....models.store.folders import load_models
    from ...doctor.host import check_host, check_privilege, check_serial_port
    from ...doctor.link import check_link
    from ...recording.tap import choose_sources, open_tap, settings_of

    models = load_models(config.models)
    daemon, names = choose_sources(config, source, connect)
    for name in names:
        # A daemon tells only names, so an address is known by the config or by being the name.
        known = not daemon or name in ("netlink", *(it.name for it in config.sources))
        address = settings_of(config, name).address if known or "://" in name else ""
        if port := serial_port(address):
            yield (plugged := check_serial_port(port.device))
            if plugged.level != "ok":
                continue
        if address == "netlink":
            yield from check_host()
            if not daemon:
                yield (privilege := check_privilege())
                if privilege.level != "ok":
                    continue
        kind = "serial://" if port else address
        expected = next((it for it in RADIOS if it.source and kind.startswith(it.source)), None)
        tuned = config.tune(models, next((it for it in config.sources if it.name == name), None))
        try:
            with open_tap(config, daemon, name, sender) as tap:
                results = list(check_link(tap, tuned, duration_s, expected))
        except CsidError as error:
            remedy = "mend that, or name the running daemon with --connect"
            results = [CheckResult("source", "problem", str(error), remedy)]
        yield from (result._replace(source=name) for result in results)
