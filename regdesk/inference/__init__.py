"""Runs a model in ONNX Runtime. Start with `model.Model`.

A report passes through `tokens`, `encoder` and a `cascade` of heads to become logits. `deferral` turns those into a
suggestion and a reason for review, and `evidence` finds the passage to show. `manifest` and `package` read and write a
model's files. `cached_predictor` applies a new model to stored reports without encoding them again.
"""
