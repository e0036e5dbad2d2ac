import random

import numpy as np
import pytest
import torch

from regdesk.domain.task import METASTASIS
from regdesk.inference.encoder import Encoder
from regdesk.inference.tokens import WordTokenizer, padded
from regdesk.training.example import Example
from regdesk.training.fitting import Reader
from regdesk.training.hisan import SCHEDULE, HisanEncoder, word_tokenizer
from regdesk.training.onnx_export import export_reader

FILLER = ["received", "in", "formalin", "is", "a", "tan", "firm", "piece", "of", "tissue"]
FINDINGS = {"positive": "Metastatic carcinoma.", "negative": "Reactive node."}


def report(rng, label, length):
    words = rng.choices(FILLER, k=length)
    words.insert(rng.randrange(length), FINDINGS[label])
    return Example.unmarked(" ".join(words), {METASTASIS.name: label})


@pytest.fixture(scope="module")
def reader():
    rng = random.Random(0)
    torch.manual_seed(0)
    examples = [report(rng, label, rng.randrange(5, 40)) for label in FINDINGS for _ in range(48)]
    tokenizer = word_tokenizer(example.text for example in examples)
    reader = Reader(HisanEncoder(tokenizer.get_vocab_size()), WordTokenizer(tokenizer), [METASTASIS])
    reader.fit(lambda: examples, SCHEDULE, rng)
    return reader


def test_onnx_agrees_with_torch_at_any_length(reader, tmp_path):
    rng = random.Random(2)
    reports = [[], *(rng.choices(FILLER, k=length) for length in (1, 14, 15, 16, 60, 61, 16_384))]
    exported = Encoder(tmp_path, export_reader(reader, "hisan", tmp_path))
    for words, reading in zip(reports, exported.read(reports), strict=True):
        with torch.no_grad():
            embeddings, focus = reader.encoder(torch.from_numpy(padded([reader.tokenize(words).ids])))
        if words:
            np.testing.assert_allclose(reading.embedding, embeddings[0], atol=1e-3)
            np.testing.assert_allclose(reading.focus, focus[0, :, : len(words)], atol=1e-4)
