"""A classifier as it is exported: one decision a call, with its state passed round."""

from typing import Final

import torch
from torch import Tensor, nn

from ...frontend.frames import FRAMES_PER_DECISION
from .classifier import Classifier
from .network import MEMORY_STEPS, N_UNITS, NEVER

COMPLETE_THRESHOLD: Final = 0.5
_HELD_DECISIONS: Final = 8  # or a corrected gesture would fire as it slides out of the window


class Streaming(nn.Module):
    """Of the classes, only the `published` come out."""

    def __init__(self, classifier: Classifier, published: list[int]) -> None:
        super().__init__()
        self.classifier, self.published = classifier, published

    def blank_state(self) -> dict[str, Tensor]:
        """The state before the first frame."""
        classifier = self.classifier
        state = {
            "hidden": torch.zeros(1, 1, N_UNITS),
            "cell": torch.zeros(1, 1, N_UNITS),
            "memory": torch.zeros(MEMORY_STEPS, N_UNITS),
            "scores": torch.zeros(MEMORY_STEPS),
            "filled": torch.zeros(MEMORY_STEPS),
            "window": torch.zeros(int(classifier.probe.n_frames), len(classifier.network.mean)),
        }
        return state | (
            {"held": torch.zeros_like(classifier.radii)} if len(classifier.radii) else {}
        )

    def forward(
        self,
        frames: Tensor,
        hidden: Tensor,
        cell: Tensor,
        memory: Tensor,
        scores: Tensor,
        filled: Tensor,
        window: Tensor,
        held: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        """The published probabilities and the completeness, then the state."""
        classifier, network = self.classifier, self.classifier.network
        weighted = network.weigh(frames).reshape(1, 1, -1)
        states, (hidden, cell) = network.lstm(weighted, (hidden, cell))
        memory = torch.cat([memory[1:], states[0]])
        scores = torch.cat([scores[1:], network.score(states[0])[:, 0]])
        filled = torch.cat([filled[1:], torch.ones(1)])
        weights = (scores + network.age_score.flip(0) + (1 - filled) * NEVER).softmax(dim=0)
        window = torch.cat([window[FRAMES_PER_DECISION:], network.standardise(frames)])
        complete, logits, described = classifier.combine(
            network.head(weights[None] @ memory), window[None]
        )
        probabilities = (logits[0] / classifier.temperature).softmax(dim=0)
        state: tuple[Tensor, ...] = hidden, cell, memory, scores, filled, window
        if held is not None:
            distances = (classifier.centres - described).square().sum(dim=1).sqrt()
            inside = (distances < classifier.radii).float()
            is_complete = (complete >= COMPLETE_THRESHOLD).float()
            held = torch.maximum(held - 1, MEMORY_STEPS * inside * is_complete).clamp(min=0)
            # It lasts while the network remembers the motion, unless another action completes.
            lasting = (held - is_complete * (MEMORY_STEPS - _HELD_DECISIONS)).clamp(min=0)
            probabilities = self._correct(probabilities, (lasting + inside).clamp(max=1))
            state += (held,)
        return probabilities[self.published], complete, *state

    def _correct(self, probabilities: Tensor, applies: Tensor) -> Tensor:
        """Corrections that claim the same class share it."""
        claims = applies[:, None] * self.classifier.wrong
        taken = probabilities * claims / claims.sum(dim=0).clamp(min=1)
        left = (probabilities - taken.sum(dim=0)).clamp(min=0)
        return left + (taken.sum(dim=1)[None] @ self.classifier.right)[0]
