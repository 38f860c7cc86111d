"""The split of people and patients, and the models that gait_accuracy.py trains on it."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path

from rich.progress import Progress
from torch import Tensor, nn

from csid.drivers.radios import INTEL_5300
from csid.drivers.simulator import worn
from csid.models.datasets.labels import LabelledRecording, fingerprint, read_recordings
from csid.models.store.card import CARD_FILE
from csid.models.store.folders import load_model, save_model
from csid.models.store.model import Model
from csid.models.training.gait.corpus import describe, find_motion_files, gather
from csid.models.training.gait.examples import Example
from csid.models.training.gait.fusion import KEEP_ALL
from csid.models.training.gait.trainer import Trainer

LEARNED_SETS = ("hu", "hu-quiet", "wiar", "cai", "walkers", "fast", "bedroom", "forbes")
INTEL_SETS = (*LEARNED_SETS, "rooms")  # its terms allow measuring only
SETS = (*INTEL_SETS, "nexmon")
N_FOLDS = 4
UNTOUCHED = 2  # the fold that no choice of design or threshold has looked at
N_SCENES = 500
SAW = "SAW"
VARIANTS = ("Encoder's heads", "E3-ST", "PD-RAN2", "Concatenation", SAW)
CREDITS = (
    "hu, hu-quiet: Hu et al., doi 10.1109/MSN63567.2024.00018; no terms stated",
    "wiar: Guo et al., doi 10.1155/2018/6163475; no terms stated",
    "cai: Cai et al., doi 10.3390/s24113414; no terms stated",
    "walkers: github.com/mobinets/wifiwalker; no terms stated",
    "walkers: github.com/YunaWang/WiFi-based_Human_Identification; no terms stated",
    "fast: github.com/changjenyin/wifi_vision; no terms stated",
    "bedroom: github.com/han1092807973-code/CSI_HAR_Eplipesy; no terms stated",
    "forbes: github.com/Gi-z/CSI-Data; MIT",
    "The sets' walk and run stand in for slow_walk and fast_walk",
    "daphnet, worn sensors: Baechlin et al. 2010, IEEE TITB 14(2); cite",
    "souza, worn sensors: De Souza et al., doi 10.3389/fnins.2022.832463; reported as CC BY 4.0",
    "oday, worn sensors: O'Day et al., doi 10.1186/s12984-022-00992-x; BSD-3-Clause",
    "No radio recording of a real freeze: not validated on patients, and no medical device",
)


@dataclass(frozen=True)
class Corpus:
    """The public data. People and patients are dealt into folds in the order of their names."""

    recordings: dict[str, list[LabelledRecording]]  # by set
    motion_files: list[Path]
    fold_of: dict[str, int]

    @classmethod
    def read(cls, data: Path) -> "Corpus":
        """From the folder that holds the sets. hu and hu-quiet share their people."""
        recordings = {
            name: [
                replace(it, person=f"{name.removesuffix('-quiet')} {it.person}")
                for it in read_recordings([data / name])
            ]
            for name in SETS
        }
        motion_files = find_motion_files([data / "fog-motion"])
        people = {it.person for own in recordings.values() for it in own}
        nexmon = {it.person for it in recordings["nexmon"]}
        groups = sorted(people - nexmon), sorted(nexmon), sorted({*map(worn.wearer, motion_files)})
        fold_of = {name: at % N_FOLDS for names in groups for at, name in enumerate(names)}
        return cls(recordings, motion_files, fold_of)

    @property
    def learned(self) -> list[LabelledRecording]:
        """The recordings that may be trained on."""
        return [it for name in LEARNED_SETS for it in self.recordings[name]]

    def examples(self, work: Path) -> list[Example]:
        """Of everyone, gathered unless `work` has them."""
        path = work / "examples.pickle"
        if not path.exists():
            found = gather(self.learned, self.motion_files, N_SCENES, 0, Progress(disable=True))
            path.write_bytes(pickle.dumps(found))
        return pickle.loads(path.read_bytes())


class Heads(nn.Module):
    """The mean of the encoder's own heads, as a classifier of standardised summaries."""

    def __init__(self, trainer: Trainer) -> None:
        super().__init__()
        self.encoder, self.standardise = trainer.encoder, trainer.standardise

    def forward(self, standardised: Tensor) -> Tensor:
        """Logits, [decision, class]."""
        summaries = standardised * self.standardise.deviation + self.standardise.mean
        return self.encoder.member_logits(summaries[:, :, None]).mean(dim=2)[:, 0]


def models_without(corpus: Corpus, fold: int, work: Path, n_draws: int) -> list[Model]:
    """The variants, trained on nothing of a fold's people, unless `work` has them."""
    folders = [work / f"fold-{fold}" / name for name in VARIANTS]
    if not (folders[-1] / CARD_FILE).exists():
        unseen = {name for name, own in corpus.fold_of.items() if own == fold}
        examples = [
            it
            for it in corpus.examples(work)
            if not unseen & {it.origin.person, it.origin.background_person}
        ]
        trainer = Trainer(examples, n_draws, 0, Progress(disable=True))
        networks = trainer.networks()
        heads = Heads(trainer)
        fusions = trainer.fusion(networks, KEEP_ALL), trainer.fusion(networks)
        for folder, classifier in zip(folders, [heads, *networks, *fusions], strict=True):
            save_model(folder, *trainer.export(classifier, folder.name))
    return [load_model(folder) for folder in folders]


def train_on_everyone(corpus: Corpus, work: Path, n_draws: int) -> Path:
    """The folder of the model to bundle, trained unless `work` has it."""
    folder = work / "gait"
    if not (folder / CARD_FILE).exists():
        trainer = Trainer(corpus.examples(work), n_draws, 0, Progress(disable=True))
        card, graph = trainer.export(trainer.fusion(trainer.networks()), "csid-gait")
        learned = corpus.learned
        provenance = {
            "radios": [INTEL_5300.name],
            "trained_on": [*describe(learned, corpus.motion_files, N_SCENES), *CREDITS],
            "training_files": sorted({fingerprint(it.path) for it in learned}),
        }
        save_model(folder, card.model_copy(update=provenance), graph)
    return folder
