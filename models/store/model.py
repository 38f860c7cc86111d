"""A model that is ready to run."""

from collections.abc import Mapping
from copy import copy
from inspect import signature
from typing import Any, Self, TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ...drivers.errors import CsidError
from .card import ModelCard

_Thresholds = TypeVar("_Thresholds")


class ModelError(CsidError):
    """A graph did not run, or gave what its task cannot use."""


class Model:
    """One model. It holds no state of a stream, so any number of streams can share it."""

    def __init__(self, card: ModelCard, graph: bytes | None = None) -> None:
        self.card = card
        self.setting = next(iter(card.settings), None)
        self.enabled, self.ignored = True, frozenset[str]()  # labels; `tuning.py` sets both
        if graph is None:
            return
        options = onnxruntime.SessionOptions()
        # By default onnxruntime spins on every core between runs.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4  # errors arrive as exceptions
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __deepcopy__(self, _memo: object) -> Self:
        return self  # a copy of a detector shares its model

    def in_setting(self, setting: str) -> Self:
        """The same model in one of its card's settings. Without such a one it stays as it is."""
        model = copy(self)
        model.setting = setting if setting in self.card.settings else self.setting
        return model

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """The graph's outputs."""
        try:
            outputs: list[NDArray[Any]] = self.session.run(None, inputs)
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(one_line(error)) from error
        return outputs


def read_thresholds(kind: type[_Thresholds], given: Mapping[str, float]) -> _Thresholds:
    """A task's dataclass of thresholds, from a card's."""
    known = signature(kind).parameters
    if unknown := given.keys() - known:
        raise ModelError(f"it has no threshold {min(unknown)!r}: there are {', '.join(known)}")
    return kind(**given)


def check_probabilities(values: NDArray[Any], shape: tuple[int, ...], *, exhaustive: bool) -> None:
    """Raise unless the last axis holds probabilities, which add up to 1 if `exhaustive`."""
    if values.shape != shape:
        raise ModelError(
            f"it does not give {shape[-1]} probabilities: their shape is {values.shape}"
        )
    least, rows = 0.98 * exhaustive, values.reshape(-1, shape[-1]).tolist()  # too few for numpy
    if not all(min(row) >= 0 and least <= sum(row) < 1.02 for row in rows):
        what = "values that are no probabilities" if np.isfinite(values).all() else "NaN"
        raise ModelError(f"it gives {what}")


def one_line(error: Exception) -> str:
    """The start of an error's text."""
    return " ".join(str(error).split())[:200]
