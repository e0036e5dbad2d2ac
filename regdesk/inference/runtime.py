"""Opens ONNX files, with ONNX Runtime's telemetry off."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regdesk.domain.errors import ModelError
from regdesk.domain.messages import ModelProblem

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, at import.
import onnxruntime

onnxruntime.disable_telemetry_events()

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def open_session(file: Path | bytes) -> Any:
    """An ONNX Runtime session on one CPU thread, from a file's path or its contents."""
    # ONNX may name another file to take weights from, anywhere on the disk, under the key "location". Protobuf puts
    # the key's length before it, and however that is written, it ends in one of these two bytes.
    if isinstance(file, bytes) and (b"\x08location" in file or b"\x00location" in file):
        raise ModelError(ModelProblem.EXTERNAL_DATA())
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # Callers give each core its own reports, which scales better than sharing one batch and keeps sums in one order.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # Shapes change with every batch.
    options.log_severity_level = 3
    slower = ["SkipLayerNormFusion"]  # On a CPU, it takes three times as long as the two steps that it fuses.
    return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"], disabled_optimizers=slower)


def softmax(logits: Floats) -> Floats:
    """Turns logits of shape (..., classes) into probabilities of the same shape."""
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return probabilities
