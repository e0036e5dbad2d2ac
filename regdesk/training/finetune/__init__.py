"""Trainers, which fine-tune one encoder with one task's head on examples that the caller draws.

`trainer` serves the built-in encoders and `transformer` those from Hugging Face. `factory` picks between them.
"""
