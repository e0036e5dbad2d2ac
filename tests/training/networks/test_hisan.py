import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from regdesk.domain.task import METASTASIS
from regdesk.inference.encoder import TOKENS_AT_ONCE, Encoder, focus_by_word
from regdesk.inference.tokens import PADDING, WordTokenizer, padded
from regdesk.training.data.example import FOCUS_CHANNELS, Example
from regdesk.training.networks.classifier import TextClassifier
from regdesk.training.networks.hisan import HISAN_HYPERPARAMETERS, HisanEncoder, train_word_tokenizer
from regdesk.training.networks.onnx_export import export_classifier

FILLER = ["received", "in", "formalin", "is", "a", "tan", "firm", "piece", "of", "tissue"]
FINDINGS = {"positive": "Metastatic carcinoma.", "negative": "tissue"}


def report(rng, label, length):
    words = rng.choices(FILLER, k=length)
    words.insert(rng.randrange(length), FINDINGS[label])
    return Example.from_text(" ".join(words), {METASTASIS.name: label})


@pytest.fixture(scope="module")
def classifier():
    rng = random.Random(0)
    torch.manual_seed(0)
    examples = [report(rng, label, rng.randrange(5, 40)) for label in FINDINGS for _ in range(48)]
    tokenizer = train_word_tokenizer(example.text for example in examples)
    classifier = TextClassifier(HisanEncoder(tokenizer.get_vocab_size()), WordTokenizer(tokenizer), [METASTASIS])
    classifier.fit(lambda: examples, replace(HISAN_HYPERPARAMETERS, reports_per_step=8, batch_tokens=384), rng)
    return classifier


def test_learns_a_finding_and_points_at_it(classifier):
    rng = random.Random(1)
    examples = [report(rng, label, 30) for label in FINDINGS for _ in range(5)]
    best = classifier.heads[METASTASIS.name].classifier(classifier.embed(examples)).argmax(1)
    assert [list(METASTASIS.classes)[number] for number in best] == [each.labels[METASTASIS.name] for each in examples]
    for example in examples[:5]:
        tokens = classifier.tokenize(example.words)
        _, focuses = classifier.encode_ids(torch.from_numpy(padded([tokens.ids])))
        assert example.words[focus_by_word(focuses[0, 0].detach().numpy(), tokens.word_ends).argmax()] not in FILLER


@torch.no_grad()
def test_an_answer_does_not_depend_on_batch_or_padding(classifier):
    rng = random.Random(2)
    rows = [classifier.tokenize(report(rng, "positive", length).words).ids for length in (1, 12, 13, 14, 58, 200)]
    embeddings, focuses = classifier.encoder(torch.from_numpy(padded(rows, 128)))
    assert focuses.shape == (len(rows), FOCUS_CHANNELS, 256)
    for row, embedding, focus in zip(rows, embeddings, focuses, strict=True):
        embedding_alone, focus_alone = classifier.encoder(torch.from_numpy(padded([row])))
        np.testing.assert_allclose(embedding, embedding_alone[0], atol=1e-4)
        np.testing.assert_allclose(focus[:, : len(row)], focus_alone[0, :, : len(row)], atol=1e-5)
        np.testing.assert_allclose(focus[:, : len(row)].sum(1), 1, atol=1e-5)


@torch.no_grad()
def test_onnx_agrees_with_torch_at_any_length(classifier, tmp_path):
    rng = random.Random(3)
    known = [*FILLER, "carcinoma", "unheard"]
    reports = [[], ["..."], *(rng.choices(known, k=length) for length in (1, 14, 15, 16, 60, 61, TOKENS_AT_ONCE))]
    exported = Encoder(tmp_path, export_classifier(classifier, "hisan", tmp_path))
    for words, output in zip(reports, exported.read(reports), strict=True):
        tokens = classifier.tokenize(words)
        assert len(tokens.ids) <= TOKENS_AT_ONCE, "Inference reads a longer report in parts, unlike torch."
        embeddings, focuses = classifier.encoder(torch.from_numpy(padded([tokens.ids])))
        np.testing.assert_allclose(output.embedding, embeddings[0], atol=1e-3)
        np.testing.assert_allclose(output.focus(), focus_by_word(focuses[0].numpy(), tokens.word_ends), atol=1e-4)


def test_vocabulary_has_no_numbers_ids_or_rare_words():
    texts = ["NODES: 0/12, pN1. S21-004417"] * 5 + ["Okonkwo Okonkwo nodes"] * 4
    tokenizer = train_word_tokenizer(texts)
    assert set(tokenizer.get_vocab()) == {"[PAD]", "[UNK]", "#", "/", "zero", "nodes", "pn", "s"}
    assert tokenizer.token_to_id("[PAD]") == PADDING
    assert tokenizer.encode("pN0 (10/20) Okonkwo").tokens == ["pn", "zero", "#", "/", "#", "[UNK]"]
    assert train_word_tokenizer(reversed(texts)).to_str() == tokenizer.to_str()
