"""One reading of a labelled recording before any model sees it."""

from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...drivers.blocks import pad_to
from ...drivers.damage import damaged_s
from ...drivers.packets import Packets
from ...drivers.recordings import read_packets
from ...drivers.span import Span
from ...drivers.stream import PacketStream
from .labels import LabelledRecording
from .spans import check_within

_PROFILE: Final = (30, 3)  # subcarriers, antennas
_SAMPLE_S: Final = 0.1


class Survey(NamedTuple):
    """What a recording is like."""

    recording: LabelledRecording
    sender: int | None  # the one that was asked for
    radio: str
    duration_s: float
    damaged_s: float
    static_channels: dict[Span, NDArray[np.float32]]  # median amplitudes, of spans with packets

    def length_s(self, span: Span) -> float:
        """How much of the recording a span labels."""
        return min(span.end_s, self.duration_s) - max(span.start_s, 0)


def survey(recording: LabelledRecording, sender: int | None = None) -> Survey:
    """Read a recording through, and refuse spans that cannot be of it."""
    stream, duration_s, times, profiles = PacketStream(sender), 0.0, [], []
    for packets in filter(len, read_packets(recording.path, stream)):
        duration_s, radio = float(packets.time_s[-1]), packets.layout[-1].radio
        sample = packets[np.diff(packets.time_s // _SAMPLE_S, prepend=-1) > 0]
        times.append(sample.time_s)
        profiles.append(_profiles(sample))
    time_s, amplitudes = np.concatenate(times), np.concatenate(profiles)
    check_within(recording.spans, duration_s, recording.path)
    static_channels = {}
    for span in recording.spans:
        if len(own := amplitudes[slice(*time_s.searchsorted(span[1:]))]):
            static_channels[span] = np.median(own, axis=0)
    return Survey(
        recording, sender, radio, duration_s, damaged_s(stream, duration_s), static_channels
    )


def _profiles(packets: Packets) -> NDArray[np.float32]:
    """The amplitudes of each packet's first stream at unit norm, [packet, cell]."""
    n_shown, n_antennas = _PROFILE
    shown = np.arange(n_shown) * packets.csi.shape[1] // n_shown
    amplitudes = pad_to(np.abs(packets.csi[..., :n_antennas, 0][:, shown]), _PROFILE)
    flat = amplitudes.reshape(len(packets), -1)
    profiles: NDArray[np.float32] = flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-12)
    return profiles
