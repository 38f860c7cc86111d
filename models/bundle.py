"""Model folders: a card and an ONNX graph, loaded and ready to run."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Final

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from pydantic import ValidationError

from ..drivers.errors import CsidError
from ..drivers.inputs import read_limited
from .card import CARD_FILE, GRAPH_FILE, ModelCard

BUNDLED: Final = Path(__file__).parent / "bundled"
MAX_FILE_BYTES: Final = {CARD_FILE: 8 << 20, GRAPH_FILE: 256 << 20}


class ModelError(CsidError):
    """A graph did not run, or gave what its task cannot use."""


class Bundle:
    """One model. It holds no state of a stream, so any number of streams can share it."""

    def __init__(self, card: ModelCard, graph: bytes) -> None:
        self.card = card
        options = onnxruntime.SessionOptions()
        # By default onnxruntime spins on every core between runs.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 4  # errors arrive as exceptions
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """The graph's outputs."""
        try:
            outputs: list[NDArray[Any]] = self.session.run(None, inputs)
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(_one_line(error)) from error
        return outputs


def check_probabilities(values: NDArray[Any], shape: tuple[int, ...], *, exhaustive: bool) -> None:
    """Raise unless the last axis holds probabilities, which add up to 1 if `exhaustive`."""
    if values.shape != shape:
        raise ModelError(
            f"it does not give {shape[-1]} probabilities: their shape is {values.shape}"
        )
    totals = values.sum(axis=-1)
    if not (values.min() >= 0 and totals.max() < 1.02 and totals.min() >= 0.98 * exhaustive):
        what = "values that are no probabilities" if np.isfinite(values).all() else "NaN"
        raise ModelError(f"it gives {what}")


def read_card(folder: Path) -> ModelCard:
    """The card of a model folder."""
    try:
        return ModelCard.model_validate_json(_read(folder, CARD_FILE))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        if place == "format" or place.startswith("front_end"):
            raise CsidError(
                f"the model in {folder} was made by another release of csid ({place} is "
                f"{problem['input']!r}): upgrade csid, or train the model again"
            ) from error
        cause = f"{place}: {problem['msg']}" if place else problem["msg"]
        raise damaged(folder, f"{CARD_FILE}: {cause}") from error


def load_bundle(folder: Path) -> Bundle:
    """Load a model folder, and run it once so that a fault shows now."""
    from .detectors import DETECTORS  # they are built on `Bundle`

    card, graph = read_card(folder), _read(folder, GRAPH_FILE)
    if card.graph_sha256 not in (None, hashlib.sha256(graph).hexdigest()):
        raise damaged(folder, f"{GRAPH_FILE} does not have the checksum that {CARD_FILE} gives")
    try:
        bundle = Bundle(card, graph)
        DETECTORS[card.task](bundle).warm_up()
    except Exception as error:  # onnxruntime's errors share no base class
        cause = _one_line(error)
        raise damaged(folder, f"{GRAPH_FILE} does not run as {CARD_FILE} says ({cause})") from error
    return bundle


def load_bundles(folders: Sequence[Path] = ()) -> list[Bundle]:
    """The bundled models, each replaced by the one in `folders` that has its task."""
    chosen: dict[str, Path] = {}
    for folder in map(Path, folders):
        task = read_card(folder).task
        if chosen.setdefault(task, folder) != folder:
            raise CsidError(f"{chosen[task]} and {folder} are both {task} models: give one")
    bundled = {card.parent.name: card.parent for card in BUNDLED.glob(f"*/{CARD_FILE}")}
    bundles = [load_bundle(folder) for _, folder in sorted((bundled | chosen).items())]
    names = Counter(bundle.card.name for bundle in bundles)
    for bundle in bundles:
        if names[(card := bundle.card).name] > 1:  # status and the journal go by name
            bundle.card = card.model_copy(update={"name": f"{card.name} ({card.task})"})
    return bundles


def damaged(folder: Path, cause: str) -> CsidError:
    """The error for a model folder that cannot be used."""
    return CsidError(f"the model in {folder} is damaged: {cause}; copy or train it again")


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:200]


def _read(folder: Path, name: str) -> bytes:
    if not (folder / name).exists():
        raise CsidError(
            f"there is no {folder / name}: a model is a folder with {CARD_FILE} and "
            f"{GRAPH_FILE}, as `csid train` writes it"
        )
    return read_limited(folder / name, MAX_FILE_BYTES[name])
