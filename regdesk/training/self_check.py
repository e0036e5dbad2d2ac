"""The self-test's check that training can run."""

from pathlib import Path

import onnx
import onnxscript
import scipy
import torch

from regdesk.services.self_test.checks import ExitMessage
from regdesk.services.self_test.runner import CheckResult, require


def teaching(folder: Path, exit_message: ExitMessage) -> CheckResult:
    """Loads the libraries of training, and checks one gradient. The arguments are those of every check."""
    weights = torch.ones(8, 8, requires_grad=True)
    (weights @ weights).sum().backward()
    require(weights.grad is not None and bool((weights.grad == 16).all()), "PyTorch computes a wrong gradient.")
    gpu = f"GPU: {torch.cuda.get_device_name()}." if torch.cuda.is_available() else "It finds no GPU that it can use."
    versions = {each.__name__: str(each.__version__) for each in (onnx, onnxscript, scipy, torch)}
    return CheckResult(f"Its libraries load, and compute a known gradient. {gpu}", versions)
