"""Gives the matrix products of an ONNX graph 8-bit weights."""

import logging
import tempfile
from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static


class _OneBatch(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, inputs: dict[str, NDArray[Any]]) -> None:
        self._batches = iter([inputs])

    def get_next(self) -> dict[str, NDArray[Any]] | None:
        return next(self._batches, None)


def quantised(graph: bytes, inputs: dict[str, NDArray[Any]]) -> bytes:
    """The graph with its matrix products in integers, scaled to suit `inputs`.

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
            _OneBatch(inputs),
            op_types_to_quantize=["Gemm"],
            activation_type=QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # else sums overflow on processors without VNNI
            extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm"]},
        )
        logging.disable(logging.NOTSET)
        return after.read_bytes()
