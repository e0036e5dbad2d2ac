import shutil
from pathlib import Path

import onnx
import pytest
import torch

from regdesk.domain.task import TUMOR_GROUP
from regdesk.paths import STARTER_MODEL
from regdesk.training.data.example import Example
from regdesk.training.networks.quantization import quantize_transformer
from regdesk.training.networks.starter_weights import load_starter_classifier, starter_encoder_name
from tests.intake.files import COLON


@pytest.fixture
def accented(tmp_path, monkeypatch):
    """A folder that ONNX's C++ misspells, as it does on Windows."""
    native = onnx.shape_inference.C.infer_shapes_path

    def as_on_windows(source, destination, *more):
        native(source, destination.encode().decode("cp1252"), *more)

    monkeypatch.setattr(onnx.shape_inference.C, "infer_shapes_path", as_on_windows)
    (tmp_path / "Renée").mkdir()
    return tmp_path / "Renée"


def test_the_starters_weights_read_back_as_it_codes(starter):
    (bundled,) = starter.networks.encoder(starter_encoder_name()).read([COLON.split()])
    (read_back,) = load_starter_classifier(TUMOR_GROUP).embed([Example.from_text(COLON)])
    assert torch.cosine_similarity(read_back, torch.tensor(bundled.embedding), 0) > 0.99


def test_it_quantizes_in_a_folder_with_an_accent(accented, starter):
    file = Path(shutil.copy(STARTER_MODEL / starter.manifest.tasks[0].cascade.first.file, accented))
    quantize_transformer(file)
    assert "MatMulInteger" in {node.op_type for node in onnx.load(file).graph.node}
    assert list(accented.iterdir()) == [file]
