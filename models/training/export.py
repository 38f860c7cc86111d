"""Turns a trained network into a model folder."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np
import torch

from ...drivers.errors import CsidError
from ..store.model import Model

OPSET: Final = 17  # old enough for the onnxruntime that Ubuntu 18.04 can run


def to_onnx(
    network: torch.nn.Module,
    example: Mapping[str, torch.Tensor],
    outputs: Sequence[str],
    dynamic_axes: Mapping[str, Mapping[int, str]] | None = None,
) -> bytes:
    """The network as an ONNX graph, with inputs named and shaped as in `example`."""
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # the tracer's notes are not for our users
        # The tracing exporter keeps an LSTM as one fast operator, and needs no further package.
        torch.onnx.export(
            network.eval(),
            tuple(example.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(example),
            output_names=list(outputs),
            dynamic_axes=dynamic_axes,
            opset_version=OPSET,
            dynamo=False,
        )
    return graph.getvalue()


def check_onnx(
    model: Model,
    network: torch.nn.Module,
    inputs: Mapping[str, torch.Tensor],
    tolerance: float = 1e-4,
) -> None:
    """Refuse a graph whose outputs differ from torch's by more than `tolerance`."""
    with torch.no_grad():
        expected = network.eval()(*inputs.values())
    found = model.run({name: value.numpy() for name, value in inputs.items()})
    pairs = zip(found, expected if isinstance(expected, tuple) else [expected], strict=True)
    difference = float(np.max([np.abs(a - b.numpy()).max() for a, b in pairs]))
    if not difference <= tolerance:
        raise CsidError(
            f"the exported model differs from the trained one by {difference:.2g}: "
            "try other versions of torch and onnxruntime"
        )
