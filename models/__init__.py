"""From timed CSI packets to detections: the front end, ONNX bundles and episode logic."""
