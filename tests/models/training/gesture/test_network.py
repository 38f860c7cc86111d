import numpy as np
import torch

from csid.models.gesture.features import N_FEATURES
from csid.models.store.model import Model
from csid.models.training.gesture.network import MEMORY_STEPS, Streaming, WLstmA
from csid.models.training.gesture.package import export


def test_the_exported_graph_step_by_step_equals_the_network_on_a_whole_stream():
    torch.manual_seed(0)
    network = WLstmA(N_FEATURES, 4).eval()
    frames = torch.randn(4 * MEMORY_STEPS, N_FEATURES)
    model = Model(*export(network, ["(none)", "a", "b"], ["b"], 1.0, 0.5, 0.0))
    state = {name: value.numpy() for name, value in Streaming.blank_state().items()}

    found = []
    for pair in frames.reshape(-1, 2, N_FEATURES).numpy():
        probabilities, complete, *rest = model.run({"frames": pair, **state})
        state = dict(zip(state, rest, strict=True))
        found.append([*probabilities, *complete])

    logits = network(frames[None])[0].detach()
    expected = torch.stack([logits[:, 1:].softmax(dim=1)[:, 2], logits[:, 0].sigmoid()], dim=1)
    np.testing.assert_allclose(found, expected, atol=1e-5)
