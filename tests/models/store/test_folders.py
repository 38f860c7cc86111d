import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from live_support import stand_in_gait

from csid.drivers.errors import CsidError
from csid.models.sensor import Sensor
from csid.models.store.folders import BUNDLED, load_models


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED / "gesture", tmp_path / "mine")


def edit_card(folder, **changes):
    card = folder / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | changes))


def test_a_folder_replaces_the_bundled_model_of_its_task(folder):
    edit_card(folder, name="mine")

    names = {model.card.task: model.card.name for model in load_models([folder])}

    assert names == {"gait": "csid-gait", "gesture": "mine", "motion": "csid-motion"}


def test_two_models_of_one_task_are_refused(folder):
    with pytest.raises(CsidError, match="both gesture models"):
        load_models([folder, BUNDLED / "gesture"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "another release"),
        ({"labels": ["one"]}, "does not give 1 probabilities"),
        ({"labels": ["one", "one"]}, "a label stands twice"),
        ({"thresholds": {}}, "threshold 'complete' is missing"),
        ({"task": "gait"}, "does not fit the task gait"),
        ({"task": "breathing"}, "use custom for a model of your own"),
        ({"labels": []}, "is no valid card: labels"),
    ],
)
def test_a_card_that_does_not_fit_is_named(folder, changes, message):
    edit_card(folder, **changes)

    with pytest.raises(CsidError, match=message):
        load_models([folder])


@pytest.mark.parametrize("name", ["model.json", "model.onnx"])
@pytest.mark.parametrize(("size", "message"), [(500, "is damaged"), (300 << 20, "over the limit")])
def test_a_cut_or_huge_file_is_refused(folder, name, size, message):
    with (folder / name).open("r+b") as file:
        file.truncate(size)

    with pytest.raises(CsidError, match=message):
        load_models([folder])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"answer": [np.nan] * 7}, "gives NaN"),
        ({"answer": [3, -1, 0, 0, 0, 0, -1]}, "no probabilities"),
        ({"answer": [0] * 7}, "no probabilities"),
        ({"batch": 1}, r"has the shape \[1, \d+\], and csid gives \[\d+, \d+\]"),
    ],
)
def test_a_graph_that_would_mislead_or_crash_later_is_refused(tmp_path, options, message):
    with pytest.raises(CsidError, match=message):
        load_models([stand_in_gait(tmp_path / "model", **options)])


@pytest.mark.parametrize("task", ["gait", "gesture"])
def test_nan_weights_are_refused_also_without_a_checksum(tmp_path, task):
    folder = shutil.copytree(BUNDLED / task, tmp_path / "mine")
    model = onnx.load(folder / "model.onnx")
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            tensor.raw_data = np.full(tensor.dims, np.nan, np.float32).tobytes()
    onnx.save(model, folder / "model.onnx")
    edit_card(folder, graph_sha256=None)

    with pytest.raises(CsidError, match=r"does not fit .*(NaN|no probabilities)"):
        load_models([folder])


def test_a_zeroed_block_of_weights_is_refused(folder):
    with (folder / "model.onnx").open("r+b") as file:
        file.seek(200_000)
        file.write(bytes(4096))

    with pytest.raises(CsidError, match="checksum"):
        load_models([folder])


def test_two_models_of_one_name_are_told_apart(folder):
    edit_card(folder, name="csid-gait")

    assert set(Sensor(load_models([folder])).model_states) == {
        "csid-motion",
        "csid-gait (gait)",
        "csid-gait (gesture)",
    }


def test_a_tasks_name_stands_for_its_bundled_model():
    named = load_models([Path("gesture"), Path("gait")])

    assert [model.card for model in named] == [model.card for model in load_models()]
