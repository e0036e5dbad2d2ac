"""Writes a fine-tuned encoder as ONNX, and holds the result against torch on held-out reports."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor

from regdesk.domain.cohort import LabeledReport
from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.wording import counted
from regdesk.inference.encoder import Encoder
from regdesk.inference.manifest import EncoderSpec
from regdesk.services.training.config import Precision
from regdesk.training.onnx_export import export_head, head_file, write_tokenizer
from regdesk.training.pretrained.graph import body_graph, pooling_graph, whole_graph
from regdesk.training.pretrained.reader import SegmentReader
from regdesk.training.quantizing import quantize

CHECKED, QUANTIZED_ON = 8, 200  # Reports.
_FEWEST_TO_QUANTIZE, _MOST_CHANGED, _SURE = 30, 0.01, 0.9
_TOLERANCE = 2e-3


def export_checked(
    reader: SegmentReader, name: str, folder: Path, held_out: Sequence[LabeledReport]
) -> tuple[EncoderSpec, list[str]]:
    """Also gives a sentence on what was found."""
    spec, body, (task,) = write_tokenizer(reader, name, folder), reader.body, reader.tasks
    head, file = reader.heads[task.name], folder / spec.file
    export_head(head, folder / head_file(name, task.name))
    held_out = held_out[:: max(len(held_out) // QUANTIZED_ON, 1)][:QUANTIZED_ON]
    reports = [case.text.split() for case in held_out]
    # Whatever the registry has, one report has no token and one takes several segments.
    trials = [[], ["no", "tumor"] * body.longest, *reports[:CHECKED]]
    exact = _exactly(reader, trials)
    chances = _chances(head, reader.embeddings([reader.tokens(words) for words in reports]))
    # Traced on the CPU, where it will run. A copy would need the GPU's memory twice over.
    reader.encoder.cpu()
    segment, pool = body_graph(body), pooling_graph(reader.pooling, body.width)
    reader.encoder.to(reader.machine.device)

    def write(segment: onnx.ModelProto) -> None:
        onnx.save(whole_graph(segment, pool, body, reader.most_tokens), file)

    write(segment)
    if not torch.allclose(_read(folder, spec, trials), exact, rtol=_TOLERANCE, atol=_TOLERANCE):
        raise UserError(TrainingProblem.EXPORT_DIFFERS())
    found = "The exported encoder gives torch's answers."
    if len(reports) < _FEWEST_TO_QUANTIZE:
        return spec, [f"{found} It is not quantized, since too few reports were held out to try that on."]

    unquantized = file.replace(file.with_suffix(".whole"))
    onnx.save(segment, file)
    quantize(file)
    write(onnx.load(file))
    known = [{case.label} if case.label else set(case.codes) for case in held_out]
    right = torch.tensor([[code in codes for code in task.classes] for codes in known])
    harm = harm_done(chances, _chances(head, _read(folder, spec, reports)), right)
    tried_on = counted(len(reports), "held-out report")
    if harm:
        unquantized.replace(file)
        return spec, [f"{found} It is not quantized, since on {tried_on} that {harm}."]
    unquantized.unlink()
    return spec, [f"{found} It is quantized to 8 bits, which kept its accuracy on {tried_on}."]


def harm_done(before: Tensor, after: Tensor, right: Tensor) -> str:
    """Each is reports by classes. Empty if quantizing kept the answers and the accuracy."""
    changed = before.argmax(1) != after.argmax(1)
    if not after.isfinite().all() or (changed & (torch.maximum(before, after).amax(1) >= _SURE)).any():
        return "changed a confident answer"
    if changed.sum() > _MOST_CHANGED * len(changed):
        return f"changed {counted(int(changed.sum()), 'answer')}"
    was, now = (right.gather(1, chances.argmax(1, keepdim=True)).sum() for chances in (before, after))
    return "lowered its accuracy" if now < was else ""


def _exactly(reader: SegmentReader, reports: Sequence[Sequence[str]]) -> Tensor:
    machine, usual = reader.machine, reader.machine.precision
    machine.precision = Precision.FLOAT32
    try:
        return reader.embeddings([reader.tokens(words) for words in reports])
    finally:
        machine.precision = usual


def _read(folder: Path, spec: EncoderSpec, reports: Sequence[Sequence[str]]) -> Tensor:
    """As a registrar's PC will."""
    encoder = Encoder(folder, spec)
    pool = ThreadPoolExecutor(torch.get_num_threads())
    try:
        return torch.from_numpy(np.stack(list(pool.map(lambda words: encoder.read([words])[0].embedding, reports))))
    finally:
        pool.shutdown(cancel_futures=True)


@torch.no_grad()
def _chances(head: torch.nn.Module, embeddings: Tensor) -> Tensor:
    chances: Tensor = head(embeddings)[0].softmax(1)
    return chances
