from collections import Counter
from itertools import pairwise

import pytest
from live_support import private_env, scene
from radio_support import esp32_lines, nexmon_payloads, pcap, pcapng

from csid.daemon.config.settings import Config
from csid.daemon.recording.examples import Examples, Prompt
from csid.daemon.recording.prompter import Prompter
from csid.daemon.recording.tap import open_tap
from csid.drivers.errors import CsidError, UsageError
from csid.drivers.recordings import load_packets
from csid.models.datasets.labels import read_recordings
from support import run_csid, still_bytes


def test_labels_come_shuffled_in_rounds_with_negatives(tmp_path):
    prompts = Examples(tmp_path, "p1", "room").plan(["a", "b", "c"], 20)

    labels = [prompt.label for prompt in prompts]
    assert Counter(labels) == {"a": 20, "b": 20, "c": 20, "still": 10, "other": 10}
    assert len(set(prompts)) == len(prompts)
    assert len(set(pairwise(labels))) > 12


def test_a_take_without_motion_is_repeated_and_a_session_resumes(tmp_path):
    folder, source = tmp_path / "clips", tmp_path / "in.dat"
    examples = Examples(folder, "p1", "room")
    for label in ("still", "other"):
        examples.save(Prompt(label, 1), still_bytes(1))
    command = ["record", folder, "--label", "挥手", "--count", 2, "--source", source]

    # Settling prompts 4 s, and each attempt a countdown of 3 s and 4 s to act in.
    source.write_bytes(scene("still:14.5,two_hand_wave,still:6"))
    cut_short = run_csid(*command, env=private_env(tmp_path))
    first = (folder / "挥手/p1_room_001.dat").read_bytes()
    source.write_bytes(scene("still:7.5,two_hand_wave,still:9"))
    resumed = run_csid(*command, env=private_env(tmp_path))

    assert (cut_short.returncode, resumed.returncode) == (1, 0)
    assert cut_short.stderr.count("no motion was seen") == 1
    assert "[1/1]" in resumed.stderr
    assert (folder / "挥手/p1_room_001.dat").read_bytes() == first
    recordings = read_recordings([folder])
    assert [(it.label, it.trial) for it in recordings[2:]] == [("挥手", "1"), ("挥手", "2")]
    assert recordings[3].path.read_bytes() in source.read_bytes()
    assert 5.5 < load_packets(recordings[3].path).time_s[-1] < 9.5


def test_a_deleted_clip_is_recorded_again_and_listed_once(tmp_path):
    Examples(tmp_path, "p1", "room").save(Prompt("wave", 1), b"first")
    (tmp_path / "wave/p1_room_001.dat").unlink()
    examples = Examples(tmp_path, "p1", "room")

    assert Prompt("wave", 1) in examples.plan(["wave"], 1)
    examples.save(Prompt("wave", 1), b"second")
    assert (tmp_path / "labels.csv").read_text() == (
        "path,label,person,setup,trial\nwave/p1_room_001.dat,wave,p1,room,1\n"
    )


def test_a_table_of_another_shape_is_left_alone(tmp_path):
    (tmp_path / "labels.csv").write_text("label;path\n")

    with pytest.raises(CsidError, match="cannot add"):
        Examples(tmp_path, "p1", "room")


@pytest.mark.parametrize("label", ["", "..", "a/b", "=1+1", "a\nb", "x" * 200])
def test_a_label_that_is_no_safe_name_is_refused(tmp_path, label):
    with pytest.raises(UsageError):
        Examples(tmp_path, "p1", "room").plan([label], 1)


@pytest.mark.parametrize(
    ("make", "suffix", "start"),
    [
        (lambda: b"".join(esp32_lines(15, 7.5, rate_hz=40)), ".csv", b"CSI_DATA,"),
        (lambda: pcapng(nexmon_payloads(15, 7.5, rate_hz=40)), ".pcap", pcap([])),
    ],
)
def test_an_example_is_a_recording_of_its_radio(tmp_path, make, suffix, start):
    (source := tmp_path / "in").write_bytes(make())
    examples = Examples(folder := tmp_path / "clips", "p1", "room")

    with open_tap(Config(), None, str(source)) as tap:
        Prompter(tap, examples, 4).record([Prompt("wave", 1)])

    (recording,) = read_recordings([folder])
    assert recording.path.suffix == suffix
    assert recording.path.read_bytes().startswith(start)
    assert load_packets(recording.path).time_s[-1] > 5.5
    assert Prompt("wave", 1) not in examples.plan(["wave"], 1)
