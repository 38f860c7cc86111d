"""Turns a gesture network into a model, and stores the weights that teaching starts from."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Final
from zipfile import BadZipFile

import numpy as np
import torch

from ....drivers.errors import CsidError
from ...frontend.v1 import FRAMES_PER_DECISION
from ...gesture.features import N_FEATURES
from ...store.card import ModelCard
from ...store.model import Model
from ..export import check_onnx, to_onnx
from .network import Streaming, WLstmA

WEIGHTS_FILE: Final = "weights.npz"
_MAX_WEIGHTS_BYTES: Final = 64 << 20
COMPLETE_THRESHOLD: Final = 0.5


def export(
    network: WLstmA,
    classes: Sequence[str],
    labels: Sequence[str],
    temperature: float,
    threshold: float,
    least_motion_db: float,
) -> tuple[ModelCard, bytes]:
    """A bare card and the ONNX graph that publishes `labels`, checked against torch."""
    streaming = Streaming(network, [classes.index(label) for label in labels], temperature)
    state = streaming.blank_state()
    frames = network.mean + network.deviation * torch.linspace(-1, 1, FRAMES_PER_DECISION)[:, None]
    outputs = ["probabilities", "complete", *(f"next_{name}" for name in state)]
    graph = to_onnx(streaming, {"frames": frames, **state}, outputs)
    card = ModelCard(
        name="gesture",
        task="gesture",
        labels=list(labels),
        thresholds={
            "gesture": threshold,
            "complete": COMPLETE_THRESHOLD,
            "least_motion_db": least_motion_db,
        },
        trained_on=[],
    )
    with torch.no_grad():
        later = dict(zip(state, streaming(frames, *state.values())[2:], strict=True))
    check_onnx(Model(card, graph), streaming, {"frames": frames.flip(0), **later})
    return card, graph


def pack_weights(network: WLstmA) -> bytes:
    """The content of `WEIGHTS_FILE`: plain arrays."""
    packed = io.BytesIO()
    np.savez_compressed(packed, **{k: v.numpy() for k, v in network.state_dict().items()})
    return packed.getvalue()


def load_weights(folder: Path) -> WLstmA:
    """The network of a model folder."""
    path = folder / WEIGHTS_FILE
    try:
        with np.load(path) as arrays:
            if sum(entry.file_size for entry in arrays.zip.infolist()) > _MAX_WEIGHTS_BYTES:
                raise CsidError(f"{path} is over the limit of {_MAX_WEIGHTS_BYTES >> 20} MiB")
            network = WLstmA(N_FEATURES, len(arrays["head.bias"]))
            network.load_state_dict({name: torch.from_numpy(arrays[name]) for name in arrays})
    except (OSError, EOFError, ValueError, KeyError, RuntimeError, BadZipFile) as error:
        cause = getattr(error, "strerror", None) or "it holds no gesture network"
        raise CsidError(
            f"cannot start from {path}: {cause}; name a gesture model, or use --from-scratch"
        ) from error
    return network.eval()
