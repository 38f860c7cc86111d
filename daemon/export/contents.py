"""What an export holds. docs/research.md lists the arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...drivers.read_csi import read_csi
from ...drivers.span import Span
from ...models.datasets.labels import LabelledRecording
from ...models.datasets.spans import check_within
from ...models.frontend.frames import WINDOW_S
from ...models.preprocessing import preprocess
from ...models.store.model import Model
from ..events import Event
from ..playback.arrays import play_arrays
from ..process.text import printable
from ..recording.provenance import is_simulated
from ..recording.sidecar import Sidecar


def contents_of(
    recording: LabelledRecording, models: Sequence[Model], sender: int | None
) -> dict[str, Any]:
    """Every array of one recording, by name."""
    path = recording.path
    start_time = Sidecar.beside(path).to_utc(0)
    arrays = read_csi(path, sender=sender, scaled=False)  # as the daemon's models get it
    check_within(recording.spans, float(arrays.time_s[-1]), path)
    features, (events, blind_spots) = preprocess(arrays), play_arrays(arrays, models)
    del arrays
    scaled = read_csi(path, sender=sender)
    return {
        "path": printable(str(path)),
        "radio": scaled.radio,
        "start_time": start_time.isoformat() if start_time else "",
        "simulated": recording.simulated or is_simulated(path),
        **{name: getattr(recording, name) for name in ("person", "setup", "trial")},
        **{name: getattr(scaled, name) for name in ("time_s", "csi", "subcarrier_hz", "rss_dbm")},
        "breaks": scaled.breaks,
        **vars(features),
        **_labels(recording.spans, features.frame_s),
        **_events(events),
        "unwatched": np.array(blind_spots, str),
    }


def _labels(spans: Sequence[Span], frame_s: NDArray[np.float64]) -> dict[str, NDArray[Any]]:
    names, chosen = np.array(["", *(it.label for it in spans)]), np.zeros(len(frame_s), np.intp)
    # The shortest last, so that a freeze stands out from the walk round it.
    for at in sorted(range(len(spans)), key=lambda at: spans[at].start_s - spans[at].end_s):
        chosen[slice(*(frame_s - WINDOW_S / 2).searchsorted(spans[at][1:]))] = at + 1
    times_s = np.reshape([(np.nan,) * 2 if it.is_whole_clip else it[1:] for it in spans], (-1, 2))
    return {
        "label": names[1:],
        "label_start_s": times_s[:, 0],
        "label_end_s": times_s[:, 1],
        "frame_label": names[chosen],
    }


def _events(events: Sequence[Event]) -> dict[str, NDArray[Any]]:
    kinds: dict[str, type] = dict.fromkeys(("topic", "label", "model"), str)
    kinds |= dict.fromkeys(("start_s", "end_s", "decided_s", "confidence"), float)
    return {
        f"event_{name}": np.array([getattr(it, name) for it in events], kind)
        for name, kind in kinds.items()
    }
