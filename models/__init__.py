"""From timed CSI packets to detections: the front end, ONNX models and episode logic."""

import os

# Or onnxruntime stores a device id and reports to its maker, from a machine with health data.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
