import numpy as np
import pytest

from csid.drivers.errors import CsidError
from csid.drivers.simulator.recording import Link, simulate
from csid.drivers.span import Span
from csid.models.datasets.labels import LabelledRecording
from csid.models.gait.features import FEATURES
from csid.models.training.gait.recorded import recorded_examples
from support import still_bytes


def examples_of(folder, data, *marks, simulated=False):
    (folder / "a.dat").write_bytes(data)
    recording = LabelledRecording(folder / "a.dat", list(marks), simulated=simulated)
    return recorded_examples(recording, np.random.default_rng(0))


@pytest.mark.parametrize("n_rx", [1, 2, 3])
def test_variants_of_a_recording_keep_its_marks_on_the_motion(tmp_path, n_rx):
    data, _ = simulate("still:20,slow_walk:4,still:3", Link(100, n_rx=n_rx), seed=1)

    examples, _ = examples_of(tmp_path, data, Span("walk", 20, 24))

    assert len({len(example.rows) for example in examples}) >= 4
    assert len({example.origin.recording for example in examples}) == 1
    for example in examples:
        level, is_marked = example.rows[1::2, FEATURES["level"]], example.allowed.sum(axis=1) <= 2
        assert np.median(level[is_marked]) > np.median(level[~is_marked]) + 0.5


def test_only_real_stillness_becomes_a_background(tmp_path):
    walk, _ = simulate("slow_walk:15", Link(20), seed=1)

    assert len(examples_of(tmp_path, still_bytes(15, 20), Span("empty"))[1]) == 1
    assert not examples_of(tmp_path, still_bytes(15, 20), Span("empty"), simulated=True)[1]
    assert not examples_of(tmp_path, walk, Span("walk"))[1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"not CSI", "not an Intel 5300"),
        (still_bytes(20, 5), "the link is too slow"),
        (still_bytes(0.2), "under half a second"),
        (still_bytes(0.01), "under half a second"),
    ],
    ids=["text", "slow", "short", "one packet"],
)
def test_unusable_recording_is_named(tmp_path, data, cause):
    with pytest.raises(CsidError, match=f"a.dat .*{cause}"):
        examples_of(tmp_path, data, Span("walk"))
