"""A toy detector, as models/approach/__init__.py: an episode while something comes nearer."""

from csid.models.detection import Detection
from csid.models.detector import TaskCode
from csid.models.frontend.frames import DOPPLER_HZ
from csid.models.store.card import FrontEndSettings, ModelCard

CARD = ModelCard(
    name="toy", task="approach", labels=["nearer"], front_end=FrontEndSettings(version=2)
)


class ApproachDetector:
    def __init__(self, model):
        self.probabilities, self._name, self._start = {}, model.card.name, None

    def check(self):
        """It has no graph to try."""

    def push(self, frames):
        is_nearing = frames.moving & (DOPPLER_HZ[frames.doppler.argmax(axis=1)] > 0)
        for at_s, decided_s, nears in zip(frames.time_s, frames.decided_s, is_nearing, strict=True):
            if nears and not self._start:
                self._start = Detection(
                    "approach.start", "nearer", at_s, None, decided_s, 1.0, self._name
                )
                yield self._start
            elif self._start and not nears:
                yield self._start.ended("left", at_s, decided_s)
                self._start = None

    def interrupt(self, _decided_s):
        self._start = None
        return []


CODE = TaskCode(ApproachDetector, card=CARD)
