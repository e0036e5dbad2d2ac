"""The torch modules, the loops that fit them, and their export to ONNX.

An *encoder* maps token ids of shape (reports, tokens) to embeddings (reports, width) and a focus
(reports, FOCUS_CHANNELS, tokens). A *head* maps embeddings to one task's logits. A `TextClassifier` joins the two.
"""
