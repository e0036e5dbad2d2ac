"""Builds the ONNX graph that cuts reports into segments, runs the backbone on each alone, and pools them.

One segment at a time bounds the memory, spends nothing on padding, and keeps a report's answer apart from its batch.
"""

import onnx
import torch
from onnx import GraphProto, ModelProto, compose, parser
from torch import Tensor, nn
from torch.export import Dim

from regdesk.training.finetune.transformer.backbone import Backbone
from regdesk.training.finetune.transformer.classifier import ReportPooling
from regdesk.training.networks.onnx_export import to_onnx

# In ONNX's text syntax. The nodes Backbone and Pooling stand for the two networks, whose inputs and outputs have those
# words as prefixes.
_ENCODER_TEMPLATE = """
encoder (int64[reports, tokens] ids) => (float[reports, width] embeddings, float[reports, channels, tokens] focus)
<int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] inferred = {{-1}}, int64 first = {{0}},
 int64[1] last_axis = {{-1}}, int64[1] content_tokens = {{{content_tokens}}}, int64[1] max_tokens = {{{max_tokens}}},
 int64[1] hidden_size = {{{width}}}, int64[1] cls = {{{cls_id}}}, int64[1] sep = {{{sep_id}}}>
{{
    # Pads or crops the reports to a whole number of segments. Pad crops where it is given a negative amount.
    report_count = Shape <end = 1> (ids)
    input_length = Shape <start = 1> (ids)
    used_length = Min (input_length, max_tokens)
    segment_length = Min (input_length, content_tokens)
    last_position = Sub (used_length, one)
    last_segment = Div (last_position, segment_length)
    segment_count = Add (last_segment, one)
    padded_length = Mul (segment_count, segment_length)
    added = Sub (padded_length, input_length)
    pads = Concat <axis = 0> (zero, added)
    padded_ids = Pad (ids, pads, , last_axis)
    by_segment = Concat <axis = 0> (inferred, segment_length)
    segments = Reshape (padded_ids, by_segment)

    # Runs the backbone on each segment without its padding, and puts each token's state back in its place.
    all_states, all_cls_states = Scan <num_scan_inputs = 1,
        body = each_segment (int64[] segment) => (float[] token_states, float[] cls_state) {{
        is_token = Cast <to = 9> (segment)
        content = Compress <axis = 0> (segment, is_token)
        input_ids = Concat <axis = 0> (cls, content, sep)
        backbone_ids = Unsqueeze (input_ids, zero)
        backbone_states = Backbone (backbone_ids)
        states = Squeeze (backbone_states, zero)
        ones = Cast <to = 7> (is_token)
        positions = CumSum (ones, first)
        token_states = Gather (states, positions)
        cls_state = Gather (states, first)
    }}> (segments)

    # Pools each report, and gives the focus the length of the input.
    by_report = Concat <axis = 0> (report_count, inferred, hidden_size)
    pooling_states = Reshape (all_states, by_report)
    cls_states_by_report = Reshape (all_cls_states, by_report)
    pooling_cls_states = Gather <axis = 1> (cls_states_by_report, first)
    pooling_mask = Cast <to = 9> (padded_ids)
    pooling_embeddings, pooling_focus = Pooling (pooling_states, pooling_mask, pooling_cls_states)
    embeddings = Identity (pooling_embeddings)
    removed = Neg (added)
    inverse_pads = Concat <axis = 0> (zero, removed)
    focus = Pad (pooling_focus, inverse_pads, , last_axis)
}}
"""


class _UnmaskedBackbone(nn.Module):
    """The backbone with `ids` as its only argument, for the exporter."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, ids: Tensor) -> Tensor:
        states: Tensor = self.backbone(ids)
        return states


def backbone_graph(backbone: Backbone) -> ModelProto:
    """A graph from one segment's `ids` (1, tokens) to its `states` (1, tokens, width)."""
    example = torch.tensor([[backbone.cls_id, *[backbone.sep_id] * 6]])
    return to_onnx(_UnmaskedBackbone(backbone).eval(), {"ids": example}, ["states"], [{1: Dim.DYNAMIC}])


def pooling_graph(pooling: ReportPooling, width: int) -> ModelProto:
    """A graph of `ReportPooling.forward`, for hidden states of this `width`."""
    states = torch.ones(3, 5, width)
    inputs = {"states": states, "mask": torch.ones(3, 5, dtype=torch.bool), "cls_states": states[:, 0].clone()}
    reports, tokens = Dim("reports"), Dim("tokens")
    dynamic_axes = [{0: reports, 1: tokens}, {0: reports, 1: tokens}, {0: reports}]
    return to_onnx(pooling.eval(), inputs, ["embeddings", "focus"], dynamic_axes)


def encoder_graph(
    backbone_model: ModelProto, pooling_model: ModelProto, backbone: Backbone, max_tokens: int
) -> ModelProto:
    """Joins a `backbone_graph`, quantized or not, and a `pooling_graph` into an encoder that inference can run.

    It takes `ids` (reports, tokens), of which it reads up to `max_tokens`, rounded up to a whole segment.
    """
    graph = parser.parse_graph(
        _ENCODER_TEMPLATE.format(
            content_tokens=backbone.content_tokens,
            max_tokens=max_tokens,
            width=backbone.width,
            cls_id=backbone.cls_id,
            sep_id=backbone.sep_id,
        )
    )
    (scan,) = (node for node in graph.node if node.op_type == "Scan")
    (scan_body,) = (attribute.g for attribute in scan.attribute if attribute.name == "body")
    _inline(scan_body, "Backbone", backbone_model.graph)
    _inline(graph, "Pooling", pooling_model.graph)
    return onnx.helper.make_model(
        graph, opset_imports=backbone_model.opset_import, ir_version=backbone_model.ir_version
    )


def _inline(graph: GraphProto, placeholder: str, network: GraphProto) -> None:
    """Replaces the node of `graph` whose type is `placeholder` with the nodes and weights of `network`."""
    network = compose.add_prefix_graph(network, f"{placeholder.lower()}_")
    nodes = [new for node in graph.node for new in (network.node if node.op_type == placeholder else [node])]
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.initializer.extend(network.initializer)
