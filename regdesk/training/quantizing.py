"""Turns an exported encoder's weights into eight-bit numbers, which makes it two to three times as fast."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx

from regdesk.inference.runtime import Floats, Ints

# Seven bits of weight, because processors without VNNI overflow on eight and would give other answers.
_WEIGHTS = {"per_channel": True, "reduce_range": True}


def quantize(path: Path) -> None:
    """For a transformer. Its activations are scaled anew for each batch, so it must read one report at a time."""
    from onnxruntime.quantization import quantize_dynamic

    with _working_beside(path):
        quantize_dynamic(path, path, **_WEIGHTS, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})


def quantize_convolutions(path: Path, batches: Iterable[Ints]) -> None:
    """Activations get fixed scales, from `batches` of token ids, so a report's neighbors cannot sway its answer."""
    from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

    feeds = ({"ids": ids} for ids in batches)

    class Calibration(CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> dict[str, Ints] | None:
            return next(feeds, None)

    with _working_beside(path):
        kinds = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QInt8}
        quantize_static(path, path, Calibration(), QuantFormat.QOperator, ["Conv", "Relu"], **_WEIGHTS, **kinds)


def plain_weights(path: Path) -> dict[str, Floats]:
    """By name. Those of quantized convolutions come back as floats, rounded by a percent or two."""
    graph = onnx.load(path).graph
    stored = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "QLinearConv":
            _, input_scale, _, weight, weight_scale, *_, bias = node.input
            scales = {weight: stored[weight_scale], bias: stored[weight_scale] * stored[input_scale]}
            for name, scale in scales.items():
                stored[name.removesuffix("_quantized")] = (stored.pop(name).T.astype(np.float32) * scale).T
    return stored


@contextmanager
def _working_beside(path: Path) -> Iterator[None]:
    # The quantizer copies the weights to a temp folder, and they may have been learned from patients' reports.
    shared, tempfile.tempdir = tempfile.tempdir, str(path.parent)
    usual, onnx.shape_inference.infer_shapes_path = onnx.shape_inference.infer_shapes_path, _infer_shapes  # type: ignore[assignment]
    logging.disable(logging.WARNING)  # Its advice is for developers.
    try:
        yield
    finally:
        tempfile.tempdir, onnx.shape_inference.infer_shapes_path = shared, usual
        logging.disable(logging.NOTSET)


def _infer_shapes(source: str, destination: str) -> None:
    """ONNX's own writes its file from C++, which on Windows misspells a folder such as C:/Users/Renée."""
    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(source, load_external_data=False)), destination)
