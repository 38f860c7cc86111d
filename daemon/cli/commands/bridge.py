"""`csid bridge`."""

from pathlib import Path

import click

from ....drivers.errors import UsageError
from . import options


@click.command("bridge")
@click.option(
    "--mqtt", metavar="URL", help="The broker: mqtt://USER@HOST:PORT, or mqtts:// for TLS."
)
@click.option(
    "--password-file", metavar="FILE", help="The broker's password.  [default: $CSID_MQTT_PASSWORD]"
)
@click.option(
    "--ca-file", metavar="FILE", help="Who may sign its certificate.  [default: the system's]"
)
@click.option("--name", help="This bridge's name in topics and ids.  [default: the host's]")
@click.option(
    "--metrics", metavar="[HOST:]PORT", help="Serve /metrics; without a host, on loopback."
)
@click.option("--share-freezes", is_flag=True, help="Pass on freezes, which are health data.")
@click.option("--allow-replays", is_flag=True, help="Let replays and the demo switch things.")
@options.config
@options.connect
@options.server_key
@options.client_key
def command(config_path: Path | None, **given: str | bool | None) -> None:
    """Pass events on to Home Assistant over MQTT, and health to Prometheus, until stopped.

    Options override the config's `bridge` section.
    """
    from ...config.settings import Config
    from ...process.extras import needs_extra
    from ...process.logs import configure_logging

    config = Config.load(config_path)
    bridge = config.bridge.with_options(**given)
    if not bridge.is_set:
        raise UsageError("give --mqtt or --metrics, or set one under `bridge:` in the config")
    with needs_extra("bridge"):
        from ...bridge.service import serve

    configure_logging(config.log.level, as_json=config.log.format == "json")
    serve(bridge.with_options(connect=bridge.connect or config.endpoint))
