"""Model folders: reading, checking and writing them."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Final, get_args

from pydantic import ValidationError

from ...drivers.errors import CsidError, UsageError
from ...drivers.inputs import read_limited
from ...drivers.outputs import Outputs
from ..tasks import TASKS, FreezeSetting
from .card import CARD_FILE, GRAPH_FILE, ModelCard
from .fit import check_fit
from .model import Model, one_line

BUNDLED: Final = Path(__file__).parents[1] / "bundled"
MAX_FILE_BYTES: Final = {CARD_FILE: 8 << 20, GRAPH_FILE: 256 << 20}


def read_card(folder: Path) -> ModelCard:
    """The card of a model folder."""
    try:
        return ModelCard.model_validate_json(_read(folder, CARD_FILE))
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        if place == "task":
            raise CsidError(
                f"{folder / CARD_FILE} names no task that this release knows: it should be one of "
                f"{', '.join(TASKS)}; use custom for a model of your own, or upgrade csid"
            ) from error
        if place in ("format", "front_end.version"):
            raise CsidError(
                f"the model in {folder} was made by another release of csid ({place} is "
                f"{problem['input']!r}): upgrade csid, or train the model again"
            ) from error
        cause = f"{place}: {problem['msg']}" if place else problem["msg"]
        if problem["type"] == "json_invalid":
            raise damaged(folder, f"{CARD_FILE}: {cause}") from error
        raise CsidError(f"{folder / CARD_FILE} is no valid card: {cause}") from error


def load_model(folder: Path) -> Model:
    """Load a model folder, and try it so that a fault shows now."""
    card = read_card(folder)
    graph = None if TASKS[card.task].code.card else _read(folder, GRAPH_FILE)
    if graph and card.graph_sha256 not in (None, hashlib.sha256(graph).hexdigest()):
        raise damaged(folder, f"{GRAPH_FILE} does not have the checksum that {CARD_FILE} gives")
    try:
        model = Model(card, graph)
    except Exception as error:  # onnxruntime's errors share no base class
        if "INVALID_PROTOBUF" in str(error) or not graph:
            raise damaged(folder, f"{GRAPH_FILE} is no ONNX graph") from error
        raise CsidError(
            f"onnxruntime cannot load {folder / GRAPH_FILE} ({one_line(error)}): export it as one "
            "file, with opset 17"
        ) from error
    try:
        check_fit(model)
    except Exception as error:  # a foreign graph can trip a detector in any way
        raise CsidError(
            f"the model in {folder} does not fit the task {card.task}: {one_line(error)}"
        ) from error
    return model


def default_model(task: str) -> Model:
    """The model that comes with csid for a task."""
    card = TASKS[task].code.card
    return Model(card) if card else load_model(BUNDLED / task)


def is_task_name(name: Path) -> bool:
    """Whether a name such as `gesture` stands for a default model, since no folder has it."""
    task = TASKS.get(str(name))
    return task is not None and task.has_default and not (name / CARD_FILE).exists()


def find_model(name: Path) -> Model:
    """A model folder, or the default model of the task of that name."""
    return default_model(str(name)) if is_task_name(name) else load_model(name)


def load_models(folders: Sequence[Path] = (), freezes: FreezeSetting = "watch") -> list[Model]:
    """The bundled models, each replaced by the one in `folders` that has its task."""
    if freezes not in get_args(FreezeSetting):
        raise UsageError(f"freezes must be watch or test, not {freezes!r}")
    chosen: dict[str, Path] = {}
    for folder in map(Path, folders):
        task = str(folder) if is_task_name(folder) else read_card(folder).task
        if chosen.setdefault(task, folder) != folder:
            raise CsidError(f"{chosen[task]} and {folder} are both {task} models: give one")
    models = [
        find_model(chosen[name]) if name in chosen else default_model(name)
        for name, task in TASKS.items()
        if name in chosen or task.has_default
    ]
    names = Counter(model.card.name for model in models)
    for model in models:
        if names[(card := model.card).name] > 1:  # status and the journal go by name
            model.card = card.model_copy(update={"name": f"{card.name} ({card.task})"})
    return [model.in_setting(freezes) for model in models]


def save_model(folder: Path, card: ModelCard, graph: bytes, **more_files: bytes) -> None:
    """Write a model folder, with the graph's checksum in its card."""
    card = card.model_copy(update={"graph_sha256": hashlib.sha256(graph).hexdigest()})
    text = card.model_dump_json(indent=1) + "\n"
    with Outputs() as outputs:
        outputs.write_folder(folder, {GRAPH_FILE: graph, CARD_FILE: text.encode(), **more_files})


def damaged(folder: Path, cause: str) -> CsidError:
    """The error for a model folder that cannot be used."""
    return CsidError(f"the model in {folder} is damaged: {cause}; copy or train it again")


def _read(folder: Path, name: str) -> bytes:
    if not (folder / name).exists():
        raise CsidError(
            f"there is no {folder / name}: a model is a folder with {CARD_FILE} and "
            f"{GRAPH_FILE}, as `csid train` writes it"
        )
    return read_limited(folder / name, MAX_FILE_BYTES[name])
