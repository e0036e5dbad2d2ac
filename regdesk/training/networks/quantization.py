"""Quantizes an exported encoder to 8-bit integers, which makes it two to three times as fast."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx

from regdesk.inference.runtime import Floats, Ints

# Weights use seven bits, because processors without VNNI overflow on eight and would give other answers.
_WEIGHT_OPTIONS = {"per_channel": True, "reduce_range": True}
_CONVOLUTIONAL_STEPS = ["Conv", "Clip", "Add", "MaxPool", "Resize"]


def quantize_transformer(path: Path) -> None:
    """Quantizes the ONNX file in place, dynamically.

    Activations are scaled anew for each batch. The result must therefore read one report at a time, or other reports
    would sway its answer.
    """
    from onnxruntime.quantization import quantize_dynamic

    with _quantizer_workarounds(path.parent):
        quantize_dynamic(path, path, **_WEIGHT_OPTIONS, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})


def quantize_convolutions(path: Path, calibration_batches: Iterable[Ints]) -> None:
    """Quantizes the ONNX file's convolutions in place, statically, so that a report's batch cannot sway its answer.

    The activations' scales are fixed from `calibration_batches`: token ids, each of shape (reports, tokens).
    """
    from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

    feeds = ({"ids": ids} for ids in calibration_batches)

    class CalibrationFeeds(CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> dict[str, Ints] | None:
            return next(feeds, None)

    # From the first convolution to the sum after the last. The pooling that follows has sums too, and stays as it is.
    nodes = list(onnx.load(path).graph.node)
    convolutions = [index for index, node in enumerate(nodes) if node.op_type == "Conv"]
    last_sum = next(index for index in range(convolutions[-1], len(nodes)) if nodes[index].op_type == "Add")
    names = [node.name for node in nodes[convolutions[0] : last_sum + 1] if node.op_type in _CONVOLUTIONAL_STEPS]

    with _quantizer_workarounds(path.parent):
        quantize_static(
            path,
            path,
            CalibrationFeeds(),
            QuantFormat.QOperator,
            _CONVOLUTIONAL_STEPS,
            nodes_to_quantize=names,
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            **_WEIGHT_OPTIONS,
        )


def read_float_weights(path: Path) -> dict[str, Floats]:
    """An ONNX file's weights, by name. Those of quantized convolutions come back as floats, off by a percent or two."""
    graph = onnx.load(path).graph
    weights = {initializer.name: onnx.numpy_helper.to_array(initializer) for initializer in graph.initializer}
    for node in graph.node:
        if node.op_type == "QLinearConv":
            _, input_scale, _, kernel, kernel_scale, *_, bias = node.input
            scales = {kernel: weights[kernel_scale], bias: weights[kernel_scale] * weights[input_scale]}
            for name, scale in scales.items():  # There is one scale for each output channel, which is the first axis.
                weights[name.removesuffix("_quantized")] = (weights.pop(name).T.astype(np.float32) * scale).T
    return weights


@contextmanager
def _quantizer_workarounds(private_folder: Path) -> Iterator[None]:
    """Changes three global settings while onnxruntime's quantizer runs, since it has an option for none of them.

    - It copies the weights to the temp folder. They may have been learned from patients' reports, so
      `private_folder` takes that folder's place.
    - It always calls `onnx.shape_inference.infer_shapes_path`, even for a model in memory. That writes its file from
      C++, which on Windows misspells a folder such as C:/Users/Renée, so a Python equivalent takes its place.
    - It logs advice for developers to the root logger.
    """
    temp_folder, infer_shapes_path = tempfile.tempdir, onnx.shape_inference.infer_shapes_path
    tempfile.tempdir = str(private_folder)
    onnx.shape_inference.infer_shapes_path = _infer_shapes_path  # type: ignore[assignment]
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        tempfile.tempdir, onnx.shape_inference.infer_shapes_path = temp_folder, infer_shapes_path
        logging.disable(logging.NOTSET)


def _infer_shapes_path(source: str, destination: str) -> None:
    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(source, load_external_data=False)), destination)
