import numpy as np
import pytest

from csid.drivers.radios.intel5300.encoder import encode
from csid.drivers.radios.intel5300.records import to_bytes
from csid.drivers.span import Span
from csid.models.datasets.labels import LabelledRecording
from csid.models.datasets.survey import survey
from csid.models.evaluation.control import static_channel_control
from support import still_channel


@pytest.mark.parametrize("in_blocks", [True, False])
def test_labels_recorded_in_blocks_leak_within_a_person_and_shuffled_ones_do_not(
    tmp_path, in_blocks
):
    rng, surveys = np.random.default_rng(0), []
    for person in range(4):
        labels = np.repeat([*"abcd"], 5)
        for trial, label in enumerate(labels if in_blocks else rng.permutation(labels)):
            # The room is a little different after every five clips.
            moved = 0.2 * still_channel(1, seed=10 + 4 * person + trial // 5)
            csi = still_channel(1, seed=person) + moved + rng.normal(0, 1, (20, 30, 3, 1))
            path = tmp_path / f"{person}-{trial}.dat"
            path.write_bytes(to_bytes(encode(csi, 50_000 * np.arange(20))))
            surveys.append(survey(LabelledRecording(path, [Span(str(label))], f"p{person}")))

    control = static_channel_control(surveys)

    assert control.chance == 0.25
    assert {it: control.leaks(it) for it in control.right} == {"random": in_blocks, "person": False}
    assert static_channel_control(surveys[:3]) is None
