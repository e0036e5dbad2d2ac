"""Opens ONNX files, with ONNX Runtime's telemetry off."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, at import.
import onnxruntime

onnxruntime.disable_telemetry_events()

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


def open_session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    # Callers give each core its own reports, which scales better than sharing one batch and keeps sums in one order.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # Shapes change with every batch.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares
