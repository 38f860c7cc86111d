"""Gives the matrix products of an ONNX graph 8-bit weights."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import onnxruntime
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from ...frontend.frames import Values
from ...gait.detector import INPUT


class _Histories(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, histories: Values) -> None:
        self._batches: Iterator[dict[str, Values]] = iter([{INPUT: histories}])

    def get_next(self) -> dict[str, Values] | None:
        return next(self._batches, None)


def quantised(graph: bytes, histories: Values) -> bytes:
    """The graph with its matrix products in integers, scaled to suit `histories`.

    The scales are fixed now. Scales found at run time would make a result depend on its batch.
    """
    logging.disable(logging.WARNING)  # the quantiser's advice is not for our users
    onnxruntime.set_default_logger_severity(3)
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        before.write_bytes(graph)
        quantize_static(
            before,
            after,
            _Histories(histories),
            op_types_to_quantize=["Gemm"],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # else sums overflow on processors without VNNI
            extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm"]},
        )
        logging.disable(logging.NOTSET)
        return after.read_bytes()
