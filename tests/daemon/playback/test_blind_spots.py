import json
import re

import pytest
from click.testing import CliRunner

from csid.daemon.cli.commands.replay import command
from csid.models.motion.detector import CARD
from support import still_bytes


def stderr_of(*args):
    result = CliRunner().invoke(command, ["--json", *map(str, args)], catch_exceptions=False)
    assert result.exit_code == 0
    assert all(map(json.loads, result.stdout.splitlines()))
    return result.stderr


def seconds(text, model, cause):
    return float(
        re.search(rf"{model}.* could not watch for ([\d.]+) s of [\d.]+: {cause}", text)[1]
    )


def test_a_link_that_was_watched_throughout_gets_no_line(tmp_path):
    (path := tmp_path / "good.dat").write_bytes(still_bytes(5))

    assert stderr_of(path) == ""


def test_each_cause_gets_its_time(tmp_path):
    parts = [still_bytes(5), still_bytes(5, start_us=15e6), still_bytes(20, 4, start_us=20e6)]
    (path := tmp_path / "poor.dat").write_bytes(b"".join(parts))

    text = stderr_of(path)

    assert seconds(text, "csid-motion", "no signal") == 10
    assert seconds(text, "csid-motion", "too slow") == pytest.approx(20, abs=2.5)


@pytest.mark.parametrize(("name", "length_s"), [("slow_link", 32), ("jittery_ht40", 71)])
def test_a_real_link_below_a_models_least_rate_is_too_slow(data, tmp_path, name, length_s):
    card = CARD.model_copy(update={"name": "mine", "min_rate_hz": 20})
    (tmp_path / "model.json").write_text(card.model_dump_json())

    text = stderr_of(data / f"format/{name}.dat", "--model", tmp_path)

    assert seconds(text, "mine", "too slow") == pytest.approx(length_s, abs=1)


def test_a_file_that_is_mostly_zeros_is_damaged(tmp_path):
    good = still_bytes(3)
    (path := tmp_path / "zeros.dat").write_bytes(good + bytes(19 * len(good)))

    assert "about 57 s, 95% of the file: damaged" in stderr_of(path)
