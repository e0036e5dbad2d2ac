"""Writes a trained classifier into a model folder as ONNX, and reads weights back from such files."""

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
from regdesk.inference.tokens import PADDING_MULTIPLE, WordTokenizer, padded
from regdesk.inference.words import split_words
from regdesk.training.data.written_reports import WRITTEN_FOLDER
from regdesk.training.networks.abmil import GatedAttentionHead
from regdesk.training.networks.classifier import TextClassifier
from regdesk.training.networks.convolutional import CompactEncoder, FindingDetector
from regdesk.training.networks.quantization import quantize_convolutions, quantize_transformer, read_float_weights

_CALIBRATION_WORDS = 1500  # From each file.
logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It warns of every optional package that is missing.


def head_file_name(encoder_name: str, task_name: str) -> str:
    return f"{encoder_name}.{task_name}.onnx"


def export_classifier(
    classifier: TextClassifier, name: str, folder: Path, max_tokens: int | None = None
) -> EncoderSpec:
    """Writes the tokenizer, the encoder and each head into `folder`, and returns the encoder's entry for the manifest.

    Args:
        name: The encoder's name in the manifest, which starts each file's name.
        max_tokens: Given only for a cascade's second encoder, a transformer that reads excerpts of this length.
            Such an encoder is quantized, as is the compact one.
    """
    spec = write_tokenizer(classifier.tokenize, name, folder, max_tokens)
    export_encoder(classifier.encoder, classifier.tokenize, folder / spec.file, is_second_stage=bool(max_tokens))
    for task_name, head in classifier.heads.items():
        export_head(head, folder / head_file_name(name, task_name))
    return spec


def export_encoder(encoder: nn.Module, tokenize: WordTokenizer, path: Path, is_second_stage: bool = False) -> None:
    """Writes a graph from `ids` to `embeddings` and `focus`."""
    inputs = {"ids": torch.ones(3, 3 * PADDING_MULTIPLE, dtype=torch.int64)}
    width = Dim.DYNAMIC if is_second_stage else PADDING_MULTIPLE * Dim("groups", max=1 << 20)
    onnx.save(to_onnx(encoder.eval(), inputs, ["embeddings", "focus"], [{0: Dim.DYNAMIC, 1: width}]), path)
    if is_second_stage:
        quantize_transformer(path)
    elif isinstance(encoder, CompactEncoder | FindingDetector):
        quantize_convolutions(path, _calibration_batches(tokenize))


def encoder_spec(name: str, max_tokens: int | None = None) -> EncoderSpec:
    """The manifest's entry for an encoder called `name`, with a tokenizer of its own."""
    return EncoderSpec(f"{name}.onnx", f"{name}.tokenizer.json", max_tokens)


def write_tokenizer(tokenize: WordTokenizer, name: str, folder: Path, max_tokens: int | None = None) -> EncoderSpec:
    """Writes an encoder's tokenizer. The entry that it returns also names the file that the encoder must go in."""
    spec = encoder_spec(name, max_tokens)
    (folder / spec.tokenizer).write_text(tokenize.tokenizer.to_str(), encoding="utf-8", newline="\n")
    return spec


def export_head(head: GatedAttentionHead, path: Path) -> None:
    """Writes a graph from `embeddings` (reports, width) to `logits` (reports, classes) and `attention` (reports,)."""
    inputs = {"embeddings": torch.ones(3, head.classifier.in_features)}
    onnx.save(to_onnx(head.eval(), inputs, ["logits", "attention"], [{0: Dim.DYNAMIC}]), path)


def load_weights(network: nn.Module, path: Path) -> None:
    """Loads an exported file's weights into `network`, so that the starter need not ship a second copy of them."""
    stored = {name: torch.tensor(weight) for name, weight in read_float_weights(path).items()}
    weights = {}
    for name, expected in network.state_dict().items():
        if name in stored:
            weights[name] = stored[name]
        else:  # The exporter transposes and renames the weight of a linear layer that runs over tokens.
            (weights[name],) = [weight.T for weight in stored.values() if weight.shape == expected.shape[::-1]]
    network.load_state_dict(weights)


def to_onnx(
    network: nn.Module,
    inputs: Mapping[str, Tensor],
    output_names: list[str],
    dynamic_axes: Sequence[Mapping[int, object]],
) -> onnx.ModelProto:
    """Traces `network` into a graph that says nothing of the computer that made it.

    Args:
        inputs: An example of each argument of `forward`, in order, by the name that it gets in the graph.
        dynamic_axes: For each input, the axes whose size may vary, each with its `torch.export.Dim`.
    """
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=output_names,
            dynamic_shapes=list(dynamic_axes),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    del graph.value_info[:]
    # The exporter's metadata holds stack traces, with the paths of the computer that trained.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model


def _calibration_batches(tokenize: WordTokenizer) -> Iterator[Ints]:
    """Ids of shape (1, tokens) from bundled text, so that no quantization scale tells of a patient's report."""
    for file in sorted((WRITTEN_FOLDER / "dev").glob("*.txt")):
        yield padded([tokenize(split_words(file.read_text(encoding="utf-8"))[:_CALIBRATION_WORDS]).ids])
