import json

import pytest
from bridge_support import source, status
from click.testing import CliRunner
from live_support import Daemon, sending

from csid.daemon.cli.commands import status as module
from csid.drivers.errors import CsidError


def ask(*args):
    """What is printed, and the failure that `csid` would turn into exit status 1."""
    result = CliRunner().invoke(module.command, args)
    assert isinstance(result.exception, CsidError | None)
    return result.stdout, str(result.exception or "")


def test_all_is_well_only_while_packets_come_even_with_a_task_turned_off(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("detect: {gait: off}")

    with Daemon(tmp_path, "--config", config) as daemon:
        waiting, failure = ask("--connect", daemon.endpoint, "--json")
        with sending(daemon.port):
            daemon.until(lambda it: it.episodes)
            text, no_failure = ask("--connect", daemon.endpoint)

    assert json.loads(waiting)["sources"]["room"]["state"] == "waiting"
    assert "room is not ok (waiting)" in failure
    assert not no_failure
    assert text.startswith("room: ok, live")
    assert "gait     off: turned off in the config" in text
    assert {event.label for event in daemon.events} == {"motion"}
    config.write_text(f"publish: {daemon.endpoint}")
    assert f"no daemon is running on {daemon.endpoint}:" in ask("--config", str(config))[1]


@pytest.mark.parametrize(
    ("heard", "failure"),
    [
        (status(journal={"error": "the disk is full", "dropped": 0}), "the disk is full"),
        (status({"room": source(), "\x1b[2J": source("a_later_state")}), r"\x1b[2J is not ok"),
        (status(stopping=True), "stopping"),
    ],
)
def test_any_fault_fails_it(monkeypatch, heard, failure):
    monkeypatch.setattr("csid.daemon.bus.client.ask_status", lambda *_: heard)

    assert failure in ask()[1]
