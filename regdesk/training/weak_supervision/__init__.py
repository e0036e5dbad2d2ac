"""Learns to classify reports from codes that a registry gave to whole patients.

`context` prepares what every method shares, including the `attribution` of each code to reports. `methods` then
chooses which texts get which labels, and `epochs` draws the examples that the encoder is fine-tuned on.
"""
