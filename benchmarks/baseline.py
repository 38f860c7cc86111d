"""The plain loop that csid is timed against: csiread, a deque, scipy and onnxruntime.

It does the same kind of work, with the same models as often, but its features are only cut to the
models' shapes: what it prints is a count, not events. Alone: python benchmarks/baseline.py PATH...
"""

import os
import sys
from collections import deque
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import csiread
import numpy as np
import onnxruntime
from scipy.interpolate import interp1d
from scipy.signal import stft

MODELS = Path(__file__).resolve().parents[1] / "models" / "bundled"
WINDOW_S = 4.0
STEP_S = 0.25
GRID_HZ = 100
N_FRAMES = 4  # that the gait model reads for one decision


def load_sessions() -> list[onnxruntime.InferenceSession]:
    """The bundled graphs, each on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return [
        onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        for path in sorted(MODELS.glob("*/model.onnx"))
    ]


def replay(path: Path, sessions: list[onnxruntime.InferenceSession]) -> int:
    """Go through one file, and return how many decisions were made."""
    reader = csiread.Intel(None, nrxnum=3, ntxnum=3, if_report=False)
    times: deque[float] = deque()
    window: deque[np.ndarray] = deque()
    due_s, n_decisions = None, 0
    with path.open("rb") as file:
        while len(head := file.read(2)) == 2:
            if reader.pmsg(file.read(int.from_bytes(head, "big"))) != 0xBB:
                continue
            now_s = reader.timestamp_low[0] / 1e6
            times.append(now_s)
            window.append(np.abs(reader.get_scaled_csi()[0, :, :, 0]).ravel())
            while times[0] < now_s - WINDOW_S:
                times.popleft()
                window.popleft()
            due_s = due_s or now_s + 2 * STEP_S
            if now_s >= due_s:
                due_s += STEP_S
                decide(np.array(times), np.array(window), sessions)
                n_decisions += 1
    return n_decisions


def decide(
    times_s: np.ndarray, amplitudes: np.ndarray, sessions: list[onnxruntime.InferenceSession]
) -> None:
    """Resample the window, take its spectrogram and run each model once."""
    grid_s = np.arange(times_s[0], times_s[-1], 1 / GRID_HZ)
    even = interp1d(times_s, amplitudes, axis=0, bounds_error=False, assume_sorted=True)(grid_s)
    spectra = stft(even - even.mean(axis=0), GRID_HZ, nperseg=min(32, len(even)), axis=0)[2]
    features = np.log10(np.abs(spectra).mean(axis=1) + 1e-6).astype(np.float32)
    for session in sessions:
        inputs = {
            spec.name: np.resize(features, [N_FRAMES if n == "frame" else n for n in spec.shape])
            if spec.type == "tensor(float)"
            else np.zeros(1, np.int64)  # which decision is asked about
            for spec in session.get_inputs()
        }
        session.run(None, inputs)


if __name__ == "__main__":
    bundled = load_sessions()
    print(sum(replay(Path(name), bundled) for name in sys.argv[1:]))
