"""A real model folder of a few kilobytes, which answers with whichever of its classes a text names."""

from dataclasses import replace

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, Task
from regdesk.inference.manifest import Cascade, CheckSpec, EncoderSpec, HeadSpec, Manifest, ScreenSpec, TaskSpec

SIDE = Task("side", "Side", {code: code for code in ("left", "right", "NONE", "UNLISTED")}, "NONE")
SCREEN = Task(
    "screen", "Screen", {"clear": "", "hedged": "The pathologist leaves open whether this is cancer"}, "clear"
)
_WORDS = ["?", "unsure", "hedged", "BR", "LU", "GI", "ME", "positive", "left", "right"]


def write_model(folder, tasks=(TUMOR_GROUP, METASTASIS), reads=None, name="words", training=None):
    """`reads` maps a word to the class that it is taken for. "unsure" makes every task but metastasis doubt."""
    folder.mkdir()
    vocabulary = {word: index for index, word in enumerate(_WORDS)}
    (folder / "words.json").write_text(Tokenizer(WordLevel(vocabulary, unk_token="?")).to_str())
    nodes = [
        helper.make_node("Gather", ["table", "ids"], ["seen"]),
        helper.make_node("ReduceMax", ["seen"], ["embeddings"], axes=[1], keepdims=0),
        helper.make_node("Transpose", ["seen"], ["focus"], perm=[0, 2, 1]),
    ]
    table = np.eye(len(_WORDS))
    table[:, 0] = 1
    _save(folder / "words.onnx", nodes, ("ids", TensorProto.INT64), ["embeddings", "focus"], table=table)
    for task in (*tasks, SCREEN):
        write_head(folder / f"{task.name}.onnx", _weights(task, reads or {}))
    cascades = {task.name: Cascade(HeadSpec("words", f"{task.name}.onnx", 0)) for task in (*tasks, SCREEN)}
    specs = [
        TaskSpec(task, cascades[task.name], dict.fromkeys(task.classes.keys() - {"UNLISTED"}, 0.9)) for task in tasks
    ]
    screen = ScreenSpec(SCREEN, cascades["screen"], {"hedged": [task.name for task in tasks]})
    Manifest(name, {"words": EncoderSpec("words.onnx", "words.json")}, specs, screen, training=training or {}).save(
        folder
    )
    return folder


def add_check(folder, second_reads=None, settled_above=0):
    """Gives the tumor group a detector that objects to "BR". With `second_reads`, it gets a second stage too."""
    manifest = Manifest.load(folder)
    group, *others = manifest.tasks
    check = CheckSpec("words", _WORDS.index("BR"), 0.5, list(TUMOR_GROUP.classes).index("NONE"))
    cascade = replace(group.cascade, check=check)
    if second_reads is not None:
        write_head(folder / "second.onnx", _weights(TUMOR_GROUP, second_reads))
        second = HeadSpec("words", "second.onnx", 0)
        cascade = replace(cascade, second=second, settled_above=settled_above, blend=[0.1, 1])
    replace(manifest, tasks=[replace(group, cascade=cascade), *others]).save(folder)
    return folder


def write_head(path, weights):
    """Writes a linear head. `weights` has shape (words, classes)."""
    nodes = [
        helper.make_node("MatMul", ["embeddings", "weights"], ["logits"]),
        helper.make_node("ReduceMean", ["embeddings"], ["attention"], axes=[1], keepdims=0),
    ]
    _save(path, nodes, ("embeddings", TensorProto.FLOAT), ["logits", "attention"], weights=weights)


def _weights(task, reads):
    """A head's weights, with shape (words, classes). An embedding's first value is always one, so row 0 is the bias."""
    codes = list(task.classes)
    weights = np.zeros((len(_WORDS), len(codes)))
    weights[0, codes.index(task.nothing_found)] = 12
    for index, word in enumerate(_WORDS):
        if reads.get(word, word) in codes:
            weights[index, codes.index(reads.get(word, word))] = 24
    if task.name not in ("metastasis", "screen"):
        weights[1, codes.index(task.nothing_found)] = 11
    return weights


def _save(path, nodes, graph_input, outputs, **weights):
    graph = helper.make_graph(
        nodes,
        "graph",
        [helper.make_tensor_value_info(*graph_input, None)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.float32(values), name) for name, values in weights.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
