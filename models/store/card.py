"""`model.json`: everything about a model that is not its graph."""

from typing import Annotated, Final, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, field_validator, model_validator

from ..tasks import TASKS

CARD_FILE: Final = "model.json"
GRAPH_FILE: Final = "model.onnx"


class _Part(BaseModel):
    """Keys that nothing reads are passed over, as older cards have some."""

    model_config = ConfigDict(frozen=True)


class FrontEndSettings(_Part):
    """The front end that a model was trained behind."""

    version: Literal[1, 2] = 1


class Measurement(_Part):
    """How a model did in one setting at one packet rate, on people it had not seen."""

    setting: str
    rate_hz: FiniteFloat
    recall: FiniteFloat
    specificity: FiniteFloat
    false_starts_an_hour: FiniteFloat  # in the same streams
    simulated: bool


class ModelCard(_Part):
    """What a model is, what it learned from and how well it did."""

    format: Literal[1] = 1
    name: Annotated[str, Field(min_length=1)]
    task: str
    labels: Annotated[list[str], Field(min_length=1)]  # in the order of the graph's outputs
    simulated_labels: list[str] = []  # known only from simulation
    front_end: FrontEndSettings = FrontEndSettings()
    thresholds: dict[str, FiniteFloat] = {}
    settings: dict[str, dict[str, FiniteFloat]] = {}  # changes to `thresholds`; first the default
    min_rate_hz: Annotated[float, Field(gt=0)] = 20.0
    min_antennas: Annotated[int, Field(ge=1)] = 1
    radios: list[str] = []  # those that it was measured on, if it is to be off on others
    trained_on: list[str] = []  # for people: each set with its credit and terms
    scores: dict[str, FiniteFloat] = {}
    measurements: list[Measurement] = []
    graph_sha256: str | None = None  # the first release wrote none
    training_files: list[str] = []  # fingerprints, so that evaluation can tell them

    def suits(self, radio: str) -> bool:
        """Whether the model may run on a radio. Front end 1 knew only one."""
        radios = ["Intel 5300"] if self.front_end.version == 1 else self.radios
        return not (radios and radio) or radio in radios

    @field_validator("task")
    @classmethod
    def _check_task(cls, task: str) -> str:
        if task not in TASKS:
            raise ValueError(f"it should be one of {', '.join(TASKS)}")
        return task

    @model_validator(mode="after")
    def _check_labels(self) -> Self:
        if len(set(self.labels)) < len(self.labels):
            raise ValueError("a label stands twice")
        if unknown := set(self.simulated_labels) - set(self.labels):
            raise ValueError(f"simulated_labels has {min(unknown)!r}, which is not in labels")
        return self
