"""Trains a model on what `csid export` wrote: python own_model.py ARRAYS MODEL."""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

FRAMES = 16  # in a window, at 8 a second
arrays, out = map(Path, sys.argv[1:])

windows, names = [], []
for path in sorted(arrays.rglob("*.npz")):
    with np.load(path) as file:
        doppler_db, frame_s, frame_label = file["doppler_db"], file["frame_s"], file["frame_label"]
    for first in range(0, len(frame_s) - FRAMES + 1, 2):
        has_gap = frame_s[first + FRAMES - 1] - frame_s[first] > FRAMES / 8
        if (name := str(frame_label[first + FRAMES // 2])) and not has_gap:
            windows.append(doppler_db[first : first + FRAMES])
            names.append(name)
labels = sorted(set(names))
x, y = torch.tensor(np.array(windows)), torch.tensor([labels.index(name) for name in names])

torch.manual_seed(0)
network = nn.Sequential(  # [window, frame, bin] in, [window, label] out
    nn.Linear(100, 32), nn.ReLU(), nn.Flatten(), nn.Dropout(), nn.Linear(32 * FRAMES, len(labels))
)
optimiser = torch.optim.AdamW(network.parameters(), lr=1e-3)
for batch in torch.randint(len(x), (500, 64)):
    optimiser.zero_grad()
    nn.functional.cross_entropy(network(x[batch]), y[batch]).backward()
    optimiser.step()

out.mkdir()
model = nn.Sequential(network, nn.Softmax(dim=1)).eval()
torch.onnx.export(
    model, (x[:1],), out / "model.onnx", input_names=["doppler_db"], opset_version=17, dynamo=False
)
card = {"name": out.name, "task": "custom", "labels": labels, "front_end": {"version": 2}}
(out / "model.json").write_text(json.dumps(card))
