import shutil
from pathlib import Path

import onnx
import pytest
import torch

from regdesk.domain.task import TUMOR_GROUP
from regdesk.paths import STARTER_MODEL
from regdesk.training.example import Example
from regdesk.training.local.starter_reader import Starter
from regdesk.training.quantizing import quantize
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


def test_the_starters_weights_read_back_as_it_codes():
    starter = Starter()
    (bundled,) = starter.model.encoder(starter.first.encoder).read([COLON.split()])
    (read_back,) = starter.reader(TUMOR_GROUP).embed([Example.unmarked(COLON)])
    assert torch.cosine_similarity(read_back, torch.tensor(bundled.embedding), 0) > 0.99


def test_it_quantizes_in_a_folder_with_an_accent(accented):
    file = Path(shutil.copy(STARTER_MODEL / Starter().first.file, accented))
    quantize(file)
    assert "MatMulInteger" in {node.op_type for node in onnx.load(file).graph.node}
    assert list(accented.iterdir()) == [file]
