"""Writes a trained reader into a model folder as ONNX, and reads its weights back."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from regdesk.inference.manifest import EncoderSpec
from regdesk.inference.runtime import Ints
from regdesk.inference.tokens import padded
from regdesk.paths import RESOURCES
from regdesk.training.fitting import Reader
from regdesk.training.networks import CompactEncoder, GatedAttentionHead
from regdesk.training.quantizing import plain_weights, quantize, quantize_convolutions

_TYPICAL_WORDS = 1500
logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It warns of every optional package that is missing.


def head_file(encoder: str, task: str) -> str:
    return f"{encoder}.{task}.onnx"


def export_reader(reader: Reader, name: str, folder: Path, max_tokens: int | None = None) -> EncoderSpec:
    """A compact encoder is quantized, and so is a second reader, which has `max_tokens`."""
    spec = write_tokenizer(reader, name, folder, max_tokens)
    reader.eval()
    _export(reader.encoder, "ids", torch.ones(3, 48, dtype=torch.int64), ["embeddings", "focus"], folder / spec.file)
    if max_tokens:
        quantize(folder / spec.file)
    elif isinstance(reader.encoder, CompactEncoder):
        quantize_convolutions(folder / spec.file, _typical_batches(reader))
    for task, head in reader.heads.items():
        export_head(head, folder / head_file(name, task))
    return spec


def write_tokenizer(reader: Reader, name: str, folder: Path, max_tokens: int | None = None) -> EncoderSpec:
    spec = EncoderSpec(f"{name}.onnx", f"{name}.tokenizer.json", max_tokens)
    (folder / spec.tokenizer).write_text(reader.tokenize.tokenizer.to_str(), encoding="utf-8", newline="\n")
    return spec


def _typical_batches(reader: Reader) -> Iterator[Ints]:
    """Bundled text, so that no scale tells anything of a patient's report."""
    for file in sorted((RESOURCES / "written" / "dev").glob("*.txt")):
        yield padded([reader.tokenize(file.read_text(encoding="utf-8").split()[:_TYPICAL_WORDS]).ids])


def export_head(head: GatedAttentionHead, path: Path) -> None:
    _export(head.eval(), "embeddings", torch.ones(3, head.classifier.in_features), ["logits", "attention"], path)


def load_weights(network: nn.Module, path: Path) -> None:
    """Reads back what `_export` wrote, so that the starter need not ship a second copy of its weights."""
    stored = {name: torch.tensor(weight) for name, weight in plain_weights(path).items()}
    weights = {}
    for name, like in network.state_dict().items():
        if name in stored:
            weights[name] = stored[name]
        else:  # The exporter transposes and renames the weight of a layer that runs over tokens.
            (weights[name],) = [each.T for each in stored.values() if each.shape == like.shape[::-1]]
    network.load_state_dict(weights)


def _export(network: nn.Module, name: str, example: Tensor, outputs: list[str], path: Path) -> None:
    varying = {0: Dim.DYNAMIC, 1: 4 * Dim("quads", max=1 << 20)} if name == "ids" else {0: Dim.DYNAMIC}
    onnx.save(traced(network, {name: example}, outputs, [varying]), path)


def traced(
    network: nn.Module, inputs: Mapping[str, Tensor], outputs: list[str], varying: Sequence[Mapping[int, object]]
) -> onnx.ModelProto:
    examples, shapes = tuple(inputs.values()), list(varying)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network, examples, input_names=list(inputs), output_names=outputs, dynamic_shapes=shapes, verbose=False
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    del graph.value_info[:]
    # The exporter's notes hold stack traces, with the paths of the machine that trained.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model
