import subprocess
import sys
from dataclasses import astuple

import numpy as np
import pytest

from csid.drivers.recordings import find_recordings, read_packets
from csid.models.sensor import Sensor
from csid.models.store.folders import default_model
from support import DATA, ROOT, require


def test_damaged_streams_give_no_crash_no_nan_and_the_same_however_chunked():
    command = [sys.executable, ROOT / "benchmarks/fuzz.py", "--streams", "25"]

    result = subprocess.run(command, capture_output=True, text=True, check=False)

    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("25 damaged streams")


@pytest.mark.parametrize(("name", "n_files"), [("radio-format", 8), ("esp32", 8), ("nexmon", 72)])
def test_every_real_file_gives_no_nan_and_the_same_events_however_chunked(name, n_files):
    require((DATA / name).exists(), "needs $CSID_DATA")
    paths, models = find_recordings([DATA / name]), [default_model("motion")]

    def check(frames):
        assert all(np.isfinite(field).all() for field in astuple(frames))

    def events(path, chunk_size):
        (sensor := Sensor(models)).on_frames = check
        found = sensor.run(read_packets(path, chunk_size=chunk_size))
        return [(it.topic, it.start_s, it.end_s, round(it.confidence, 3)) for it in found]

    assert len(paths) == n_files
    for path in paths:
        assert events(path, 1 << 20) == events(path, 60_001 if n_files > 8 else 4001), path
