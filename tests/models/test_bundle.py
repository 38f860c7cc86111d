import json
import shutil

import pytest

from csid.drivers.errors import CsidError
from csid.models.bundle import BUNDLED, load_bundles


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED / "gesture", tmp_path / "mine")


def edit_card(folder, **changes):
    card = folder / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | changes))


def test_a_folder_replaces_the_bundled_model_of_its_task(folder):
    edit_card(folder, name="mine")

    names = {bundle.card.task: bundle.card.name for bundle in load_bundles([folder])}

    assert names == {"gait": "csid-gait", "gesture": "mine"}


def test_two_models_of_one_task_are_refused(folder):
    with pytest.raises(CsidError, match="both gesture models"):
        load_bundles([folder, BUNDLED / "gesture"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "another release"),
        ({"labels": ["one"]}, "does not give 1 probabilities"),
        ({"labels": ["one", "one"]}, "a label stands twice"),
        ({"thresholds": {}}, "threshold 'complete' is missing"),
        ({"task": "gait"}, "does not run as model.json says"),
    ],
)
def test_a_card_that_does_not_fit_is_named(folder, changes, message):
    edit_card(folder, **changes)

    with pytest.raises(CsidError, match=message):
        load_bundles([folder])


@pytest.mark.parametrize("name", ["model.json", "model.onnx"])
@pytest.mark.parametrize(("size", "message"), [(500, "is damaged"), (300 << 20, "over the limit")])
def test_a_cut_or_huge_file_is_refused(folder, name, size, message):
    with (folder / name).open("r+b") as file:
        file.truncate(size)

    with pytest.raises(CsidError, match=message):
        load_bundles([folder])
