"""Tries a graph as its task will run it, and says what does not fit."""

from collections.abc import Mapping
from typing import Any, Final

from numpy.typing import NDArray

from ..tasks import TASKS
from .model import Model, ModelError

_TYPES: Final = {"float": "float32", "double": "float64"}  # the others have numpy's names


class _InputChecker(Model):
    """A model that compares what it is given with the inputs of its graph."""

    def __init__(self, model: Model) -> None:
        vars(self).update(vars(model))

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        declared = {it.name: it for it in self.session.get_inputs()}
        if declared.keys() != inputs.keys():
            raise ModelError(f"its inputs are named {[*declared]}, and csid gives {[*inputs]}")
        for name, given in inputs.items():
            shape, kind = declared[name].shape, declared[name].type.removeprefix("tensor(")[:-1]
            kind = _TYPES.get(kind, kind)
            sizes = zip(shape, given.shape, strict=False)
            if (shape and len(shape) != given.ndim) or any(
                isinstance(wanted, int) and wanted != size for wanted, size in sizes
            ):
                raise ModelError(
                    f"its input {name!r} has the shape {shape}, and csid gives {[*given.shape]}"
                )
            if kind != given.dtype.name:
                raise ModelError(f"its input {name!r} is {kind}, and csid gives {given.dtype}")
        return super().run(inputs)


def check_fit(model: Model) -> None:
    """Raise if a stream could not use the model."""
    TASKS[model.card.task].code.new_detector(_InputChecker(model)).check()
