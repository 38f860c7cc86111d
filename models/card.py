"""`model.json`: everything about a model that is not its graph."""

from typing import Annotated, Final, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

Task: TypeAlias = Literal["gesture", "gait"]
CARD_FILE: Final = "model.json"
GRAPH_FILE: Final = "model.onnx"
MIN_RATE_HZ: Final = 20.0


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class FrontEndSettings(_Strict):
    """The front end that a model was trained behind. This release has one."""

    version: Literal[1] = 1
    slot_rate_hz: Literal[40] = 40
    frame_rate_hz: Literal[8] = 8
    window_ms: Literal[500] = 500


class Normalisation(_Strict):
    """The training set's statistics for each input feature. The graph applies them."""

    mean: list[FiniteFloat]
    deviation: list[FiniteFloat]


class ModelCard(_Strict):
    """What a model is, what it learned from and how well it did."""

    format: Literal[1] = 1
    name: Annotated[str, Field(min_length=1)]
    task: Task
    labels: Annotated[list[str], Field(min_length=1)]  # in the order of the graph's outputs
    simulated_labels: list[str] = []  # known only from simulation
    front_end: FrontEndSettings = FrontEndSettings()
    normalisation: Normalisation
    thresholds: dict[str, FiniteFloat]
    min_rate_hz: Annotated[float, Field(gt=0)] = MIN_RATE_HZ
    max_rate_hz: Annotated[float, Field(gt=0)] = 2000.0
    trained_on: list[str]  # for people: each set with its credit and terms
    scores: dict[str, FiniteFloat] = {}
    graph_sha256: str | None = None  # the first release wrote none
    training_files: list[str] = []  # fingerprints, so that evaluation can tell them

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if len(set(self.labels)) < len(self.labels):
            raise ValueError("a label stands twice")
        if unknown := set(self.simulated_labels) - set(self.labels):
            raise ValueError(f"simulated_labels has {min(unknown)!r}, which is not in labels")
        return self
