"""The models that gait_accuracy.py compares, trained as `csid train gait` trains."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from rich.progress import Progress

from csid.models.datasets.labels import LabelledRecording
from csid.models.gait.activities import ACTIVITIES, FOG, SLOW_WALK
from csid.models.gait.features import N_COLUMNS, N_ROWS, ROWS
from csid.models.store.card import CARD_FILE
from csid.models.store.folders import load_model, save_model
from csid.models.store.model import Model
from csid.models.training.gait.corpus import gather
from csid.models.training.gait.fusion import KEEP_ALL
from csid.models.training.gait.trainer import Trainer

SAW = "SAW"
VARIANTS = ("Freeze index", "E3-ST", "PD-RAN2", "Concatenation", SAW)
N_SCENES = 300


class Part(NamedTuple):
    """Some people's recordings, and some patients' worn sensors."""

    recordings: list[LabelledRecording]
    motion_files: list[Path]


class FreezeIndex(torch.nn.Module):
    """The baseline: Doppler power at 3-8 Hz over that below 3 Hz, in the last 2.5 s.

    Its threshold, and the side of it that is a freeze, are those that best part the training set.
    Whatever else opens the motion gate is called a walk.
    """

    def __init__(self, trainer: Trainer) -> None:
        super().__init__()
        self.standardise = trainer.standardise
        samples = trainer.training.draw(50_000)
        index, is_freeze = self._index_db(samples.inputs), samples.allowed[:, FOG]
        parting_db = index.quantile(torch.linspace(0.05, 0.95, 19))
        above = (index[:, None] > parting_db).float()
        gain = above[is_freeze].mean(dim=0) - above[~is_freeze].mean(dim=0)
        best = gain.abs().argmax()
        self._threshold_db, self._side = float(parting_db[best]), float(gain[best].sign())

    def forward(self, standardised: torch.Tensor) -> torch.Tensor:
        """Logits, [feature_map, class]."""
        feature_maps = standardised * self.standardise.deviation + self.standardise.mean
        classes = torch.eye(len(ACTIVITIES))
        lead = self._side * (self._index_db(feature_maps) - self._threshold_db)[:, None]
        return lead * classes[FOG] + 50 * (classes[FOG] + classes[SLOW_WALK])

    @staticmethod
    def _index_db(feature_maps: torch.Tensor) -> torch.Tensor:
        rows = feature_maps.view(-1, N_COLUMNS, N_ROWS)[:, -11:].mean(dim=1)
        slow = ROWS.index("share_2_hz")
        return rows[:, slow + 1 : slow + 4].mean(dim=1) - rows[:, slow]


def models_for(
    part: Part, names: Sequence[str], folder: Path, n_draws: int, progress: Progress
) -> list[Model]:
    """Models of these names, trained unless `folder` has them. Any other name is a SAW."""
    if not all((folder / name / CARD_FILE).exists() for name in names):
        trainer = Trainer(gather(*part, N_SCENES, 0, progress), n_draws, 0, progress)
        networks = trainer.networks()
        makers = {
            "Freeze index": lambda: FreezeIndex(trainer),
            "E3-ST": lambda: networks[0],
            "PD-RAN2": lambda: networks[1],
            "Concatenation": lambda: trainer.fusion(networks, KEEP_ALL),
        }
        for name in names:
            classifier = makers.get(name, lambda: trainer.fusion(networks))()
            save_model(folder / name, *trainer.export(classifier, name))
    return [load_model(folder / name) for name in names]
