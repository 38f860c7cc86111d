import numpy as np
import pytest
import torch

from csid.models.gesture.features import N_FEATURES
from csid.models.store.model import Model
from csid.models.training.gesture.classifier import Classifier
from csid.models.training.gesture.convolutions import Convolutions
from csid.models.training.gesture.network import MEMORY_STEPS, WLstmA
from csid.models.training.gesture.package import Packaged, export, load_classifier
from csid.models.training.gesture.probe import Probe

CLASSES = ["(none)", "a", "b"]
FRAMES = np.random.default_rng(0).standard_normal((4 * MEMORY_STEPS, N_FEATURES), np.float32)


def untrained(n_corrections=0):
    torch.manual_seed(0)
    network, probe = WLstmA(N_FEATURES, 4), Probe(torch.arange(N_FEATURES), 3, 20, 8)
    probe.weights.normal_(0, 0.05)
    return Classifier(CLASSES, network, probe, Convolutions(3, network.phi), n_corrections).eval()


def step_by_step(classifier):
    """The exported graph's probabilities of a and b, and its completeness, [decision, 3]."""
    model = Model(*export(classifier, ["a", "b"], 0.5))
    state = {it.name: np.zeros(it.shape, np.float32) for it in model.session.get_inputs()[1:]}
    found = []
    for pair in FRAMES.reshape(-1, 2, N_FEATURES):
        probabilities, complete, *rest = model.run({"frames": pair, **state})
        state = dict(zip(state, rest, strict=True))
        found.append([*probabilities, *complete])
    return np.array(found)


def test_the_exported_graph_step_by_step_equals_the_classifier_on_a_whole_stream():
    complete, logits, _ = untrained().read(FRAMES)

    expected = torch.cat([logits.softmax(dim=1)[:, 1:], complete[:, None]], dim=1)
    np.testing.assert_allclose(step_by_step(untrained()), expected, atol=1e-4)


def test_a_correction_moves_probability_for_two_seconds_and_nowhere_else():
    plain, corrected = untrained(), untrained(n_corrections=1)
    for classifier in (plain, corrected):
        classifier.network.head.bias.data[0] = 9  # always complete
    corrected.centres[0], corrected.radii[0] = plain.read(FRAMES).described[30], 0.01
    corrected.wrong[0, 1] = corrected.right[0, 2] = 1

    expected = step_by_step(plain)
    expected[30:38, 1] += expected[30:38, 0]
    expected[30:38, 0] = 0

    np.testing.assert_allclose(step_by_step(corrected), expected, atol=1e-5)


@pytest.mark.parametrize("n_corrections", [0, 2])
def test_a_saved_classifier_loads_as_it_was(tmp_path, n_corrections):
    classifier = untrained(n_corrections)
    card, graph = export(classifier, ["a"], 0.5)

    Packaged(card, graph, classifier).save(tmp_path / "model")

    assert export(load_classifier(tmp_path / "model"), ["a"], 0.5)[1] == graph
