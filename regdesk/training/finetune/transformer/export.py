"""Writes a fine-tuned encoder as ONNX, checks it against torch, and quantizes it if that does no harm."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.registry.cohort import LabeledReport
from regdesk.domain.wording import counted
from regdesk.inference.encoder import Encoder
from regdesk.inference.manifest import EncoderSpec
from regdesk.services.training.config import Precision
from regdesk.training.data.targets import target_mask
from regdesk.training.finetune.transformer.classifier import TransformerClassifier
from regdesk.training.finetune.transformer.onnx_graph import backbone_graph, encoder_graph, pooling_graph
from regdesk.training.networks.abmil import GatedAttentionHead
from regdesk.training.networks.onnx_export import export_head, head_file_name, write_tokenizer
from regdesk.training.networks.quantization import quantize_transformer

_EXPORT_CHECK_REPORTS, _EXPORT_TOLERANCE = 8, 2e-3
_MIN_QUANTIZATION_REPORTS, MAX_QUANTIZATION_REPORTS = 30, 200  # The held-out reports that quantizing is tried on.
_MAX_CHANGED_SHARE, _CONFIDENT = 0.01, 0.9
_Reports = Sequence[Sequence[str]]  # Each is a list of words.


def export_transformer(
    classifier: TransformerClassifier, name: str, folder: Path, held_out: Sequence[LabeledReport]
) -> tuple[EncoderSpec, str]:
    """Writes the tokenizer, the encoder called `name` and its head into `folder`.

    Returns the encoder's manifest entry, and a note for the evaluation report on what the checks found. Raises
    UserError if the unquantized file does not give torch's embeddings.
    """
    backbone, task = classifier.backbone, classifier.task
    head = classifier.heads[task.name]
    spec = write_tokenizer(classifier.tokenize, name, folder)
    export_head(head, folder / head_file_name(name, task.name))

    held_out = held_out[:: max(len(held_out) // MAX_QUANTIZATION_REPORTS, 1)][:MAX_QUANTIZATION_REPORTS]
    reports = [report.text.split() for report in held_out]
    # Whatever the registry has, one report has no token and one takes several segments.
    samples = [[], ["no", "tumor"] * backbone.content_tokens, *reports[:_EXPORT_CHECK_REPORTS]]
    expected = _embed_in_float32(classifier, samples)
    probabilities = _probabilities(head, _embed_with_torch(classifier, reports))

    # Traced on the CPU, where it will run. A copy would need the GPU's memory twice over.
    classifier.encoder.cpu()
    backbone_model, pooling_model = backbone_graph(backbone), pooling_graph(classifier.pooling, backbone.width)
    classifier.encoder.to(classifier.settings.device)
    file = folder / spec.file
    onnx.save(encoder_graph(backbone_model, pooling_model, backbone, classifier.max_tokens), file)
    exported = _embed_with_onnx(folder, spec, samples)
    if not torch.allclose(exported, expected, rtol=_EXPORT_TOLERANCE, atol=_EXPORT_TOLERANCE):
        raise UserError(TrainingProblem.EXPORT_DIFFERS())
    verified = "The exported encoder gives torch's answers."
    if len(reports) < _MIN_QUANTIZATION_REPORTS:
        return spec, f"{verified} It is not quantized, since too few reports were held out to try that on."

    unquantized_file = file.replace(file.with_suffix(".unquantized"))
    onnx.save(backbone_model, file)
    quantize_transformer(file)
    onnx.save(encoder_graph(onnx.load(file), pooling_model, backbone, classifier.max_tokens), file)
    targets = target_mask(task, [[report.label] if report.label else report.codes for report in held_out])
    harm = quantization_harm(probabilities, _probabilities(head, _embed_with_onnx(folder, spec, reports)), targets)
    tried_on = counted(len(reports), "held-out report")
    if harm:
        unquantized_file.replace(file)
        return spec, f"{verified} It is not quantized, since on {tried_on} that {harm}."
    unquantized_file.unlink()
    return spec, f"{verified} It is quantized to 8 bits, which kept its accuracy on {tried_on}."


def quantization_harm(before: Tensor, after: Tensor, targets: Tensor) -> str:
    """What quantizing did wrong, as a phrase for the evaluation report, or "" if it kept the answers and the accuracy.

    Takes the probabilities `before` and `after`, and the Boolean `targets`. All three have shape (reports, classes).
    """
    changed = before.argmax(1) != after.argmax(1)
    is_confident = torch.maximum(before, after).amax(1) >= _CONFIDENT
    if not after.isfinite().all() or (changed & is_confident).any():
        return "changed a confident answer"
    if changed.sum() > _MAX_CHANGED_SHARE * len(changed):
        return f"changed {counted(int(changed.sum()), 'answer')}"
    right_before, right_after = (targets.gather(1, each.argmax(1, keepdim=True)).sum() for each in (before, after))
    return "lowered its accuracy" if right_after < right_before else ""


def _embed_with_torch(classifier: TransformerClassifier, reports: _Reports) -> Tensor:
    return classifier.embed_tokens([classifier.truncated_tokens(words) for words in reports])


def _embed_in_float32(classifier: TransformerClassifier, reports: _Reports) -> Tensor:
    training_precision = classifier.settings.precision
    classifier.settings.precision = Precision.FLOAT32
    try:
        return _embed_with_torch(classifier, reports)
    finally:
        classifier.settings.precision = training_precision


def _embed_with_onnx(folder: Path, spec: EncoderSpec, reports: _Reports) -> Tensor:
    """Embeddings of shape (reports, width), from the file, as a registrar's computer will make them."""
    encoder = Encoder(folder, spec)
    pool = ThreadPoolExecutor(torch.get_num_threads())
    try:
        return torch.from_numpy(np.stack(list(pool.map(lambda words: encoder.read([words])[0].embedding, reports))))
    finally:
        pool.shutdown(cancel_futures=True)


@torch.no_grad()
def _probabilities(head: GatedAttentionHead, embeddings: Tensor) -> Tensor:
    probabilities: Tensor = head.classifier(embeddings).softmax(1)
    return probabilities
