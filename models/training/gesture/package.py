"""Turns a gesture classifier into a model, and stores the weights that teaching starts from."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch

from ....drivers.errors import CsidError
from ...frontend.frames import FRAMES_PER_DECISION
from ...gesture.features import N_FEATURES
from ...store.card import ModelCard
from ...store.folders import save_model
from ...store.model import Model
from ..export import check_onnx, to_onnx
from ..least_link import new_card
from .classifier import Classifier
from .convolutions import Convolutions
from .network import WLstmA
from .probe import Probe
from .streaming import COMPLETE_THRESHOLD, Streaming

WEIGHTS_FILE: Final = "weights.npz"
_MAX_WEIGHTS_BYTES: Final = 64 << 20
_TOLERANCE: Final = 2e-3  # rounding may tip one of the probe's comparisons


class Packaged(NamedTuple):
    """What a gesture model's folder holds."""

    card: ModelCard
    graph: bytes
    classifier: Classifier

    def save(self, folder: Path) -> None:
        """Write the folder, with the weights as plain arrays."""
        arrays = {name: it.numpy() for name, it in self.classifier.state_dict().items()}
        np.savez_compressed(packed := io.BytesIO(), classes=self.classifier.classes, **arrays)
        save_model(folder, self.card, self.graph, **{WEIGHTS_FILE: packed.getvalue()})


def export(
    classifier: Classifier, labels: Sequence[str], threshold: float
) -> tuple[ModelCard, bytes]:
    """A bare card and the ONNX graph that publishes `labels`, checked against torch."""
    streaming = Streaming(classifier, [classifier.classes.index(label) for label in labels])
    state = streaming.blank_state()
    frames = classifier.network.mean + torch.linspace(-1, 1, FRAMES_PER_DECISION)[:, None]
    outputs = ["probabilities", "complete", *(f"next_{name}" for name in state)]
    graph = to_onnx(streaming, {"frames": frames, **state}, outputs)
    thresholds = {"gesture": threshold, "complete": COMPLETE_THRESHOLD}
    card = new_card("gesture", "gesture", labels).model_copy(update={"thresholds": thresholds})
    with torch.no_grad():
        later = dict(zip(state, streaming(frames, *state.values())[2:], strict=True))
    check_onnx(Model(card, graph), streaming, {"frames": frames.flip(0), **later}, _TOLERANCE)
    return card, graph


def load_classifier(folder: Path) -> Classifier:
    """The classifier of a model folder."""
    path = folder / WEIGHTS_FILE
    try:
        with np.load(path) as arrays:
            if sum(entry.file_size for entry in arrays.zip.infolist()) > _MAX_WEIGHTS_BYTES:
                raise CsidError(f"{path} is over the limit of {_MAX_WEIGHTS_BYTES >> 20} MiB")
            classes = arrays["classes"].tolist()
            state = {name: torch.from_numpy(arrays[name]) for name in arrays if name != "classes"}
        n_frames, n_kernels = int(state["probe.n_frames"]), len(state["probe.levels"])
        probe = Probe(state["probe.read"], len(classes), n_frames, n_kernels)
        network = WLstmA(N_FEATURES, 1 + len(classes))
        has_convolutions = "convolutions.phi" in state
        convolutions = Convolutions(len(classes), network.phi) if has_convolutions else None
        classifier = Classifier(classes, network, probe, convolutions, len(state["radii"]))
        classifier.load_state_dict(state)
    except (OSError, EOFError, ValueError, TypeError, KeyError, RuntimeError, BadZipFile) as error:
        cause = getattr(error, "strerror", None) or "it holds no gesture network"
        raise CsidError(
            f"cannot start from {path}: {cause}; name a gesture model, or use --from-scratch"
        ) from error
    return classifier.eval()
