import json
import time
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from journal_support import ZONE, at, eventful_night, save

from csid.daemon.cli.commands.report import command
from csid.daemon.report import track


@pytest.fixture(autouse=True)
def local_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", ZONE)
        time.tzset()
        yield
    time.tzset()


@pytest.fixture(autouse=True)
def set_now(monkeypatch):
    """Sets the time at which reports are made. At first it is before every journal."""

    def set_to(text):
        monkeypatch.setattr(track, "time", SimpleNamespace(time=at(text).timestamp))

    set_to("2000-01-01 00:00:00")
    return set_to


@pytest.fixture
def night(tmp_path):
    return save(tmp_path / "journal", *eventful_night())


@pytest.fixture
def report():
    """Runs `csid report --json`, and gives its rows of one kind."""

    def run(*args, of="source"):
        result = CliRunner().invoke(command, ["--json", *map(str, args)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return [row for row in map(json.loads, result.stdout.splitlines()) if row["of"] == of]

    return run
