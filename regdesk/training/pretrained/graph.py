"""The ONNX graph that cuts reports into segments, runs the encoder on each alone, and pools them.

One segment at a time bounds the memory, spends nothing on padding, and keeps a report's answer apart from its batch.
"""

import onnx
import torch
from onnx import GraphProto, ModelProto, compose, parser
from torch import Tensor, nn
from torch.export import Dim

from regdesk.training.onnx_export import traced
from regdesk.training.pretrained.body import Body
from regdesk.training.pretrained.reader import Pooling

# Body and Pool stand for the two networks. Pad crops where it is given a negative amount.
_FRAME = """
encoder (int64[reports, tokens] ids) => (float[reports, width] embeddings, float[reports, channels, tokens] focus)
<int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] rest = {{-1}}, int64 first = {{0}}, int64[1] last_axis = {{-1}},
 int64[1] longest = {{{longest}}}, int64[1] most = {{{most}}}, int64[1] hidden = {{{width}}},
 int64[1] opening = {{{opening}}}, int64[1] closing = {{{closing}}}>
{{
    rows = Shape <end = 1> (ids)
    given = Shape <start = 1> (ids)
    used = Min (given, most)
    span = Min (given, longest)
    before_last = Sub (used, one)
    full = Div (before_last, span)
    count = Add (full, one)
    whole = Mul (count, span)
    added = Sub (whole, given)
    widening = Concat <axis = 0> (zero, added)
    fitted = Pad (ids, widening, , last_axis)
    by_segment = Concat <axis = 0> (rest, span)
    pieces = Reshape (fitted, by_segment)
    read, openings = Scan <num_scan_inputs = 1, body = segment (int64[] piece) => (float[] own, float[] opened) {{
        kept = Cast <to = 9> (piece)
        inner = Compress <axis = 0> (piece, kept)
        framed = Concat <axis = 0> (opening, inner, closing)
        body_ids = Unsqueeze (framed, zero)
        body_states = Body (body_ids)
        states = Squeeze (body_states, zero)
        ones = Cast <to = 7> (kept)
        places = CumSum (ones, first)
        own = Gather (states, places)
        opened = Gather (states, first)
    }}> (pieces)
    by_report = Concat <axis = 0> (rows, rest, hidden)
    pool_states = Reshape (read, by_report)
    each_opening = Reshape (openings, by_report)
    pool_opening = Gather <axis = 1> (each_opening, first)
    pool_present = Cast <to = 9> (fitted)
    pool_embeddings, pool_focus = Pool (pool_states, pool_present, pool_opening)
    embeddings = Identity (pool_embeddings)
    removed = Neg (added)
    narrowing = Concat <axis = 0> (zero, removed)
    focus = Pad (pool_focus, narrowing, , last_axis)
}}
"""


class _Alone(nn.Module):
    def __init__(self, body: Body) -> None:
        super().__init__()
        self.body = body

    def forward(self, ids: Tensor) -> Tensor:
        states: Tensor = self.body(ids)
        return states


def body_graph(body: Body) -> ModelProto:
    example = torch.tensor([[body.opening, *[body.closing] * 6]])
    return traced(_Alone(body).eval(), {"ids": example}, ["states"], [{1: Dim.DYNAMIC}])


def pooling_graph(pooling: Pooling, width: int) -> ModelProto:
    states = torch.ones(3, 5, width)
    examples = {"states": states, "present": torch.ones(3, 5, dtype=torch.bool), "opening": states[:, 0].clone()}
    reports, tokens = Dim("reports"), Dim("tokens")
    shapes = [{0: reports, 1: tokens}, {0: reports, 1: tokens}, {0: reports}]
    return traced(pooling.eval(), examples, ["embeddings", "focus"], shapes)


def whole_graph(segment: ModelProto, pool: ModelProto, body: Body, most_tokens: int) -> ModelProto:
    """`segment` is the body's graph, quantized or not."""
    sizes = {"longest": body.longest, "most": most_tokens, "width": body.width}
    graph = parser.parse_graph(_FRAME.format(opening=body.opening, closing=body.closing, **sizes))
    (scan,) = (node for node in graph.node if node.op_type == "Scan")
    _splice(next(each.g for each in scan.attribute if each.name == "body"), "Body", segment.graph)
    _splice(graph, "Pool", pool.graph)
    return onnx.helper.make_model(graph, opset_imports=segment.opset_import, ir_version=segment.ir_version)


def _splice(frame: GraphProto, placeholder: str, network: GraphProto) -> None:
    network = compose.add_prefix_graph(network, f"{placeholder.lower()}_")
    nodes = [each for node in frame.node for each in (network.node if node.op_type == placeholder else [node])]
    frame.ClearField("node")
    frame.node.extend(nodes)
    frame.initializer.extend(network.initializer)
