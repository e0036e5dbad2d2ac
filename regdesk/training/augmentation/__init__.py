"""Makes new training examples from old ones, so that a model learns what does and does not change an answer.

`augmenter` composes whole epochs from the other modules' pieces, and `replay` serves them to a registry's training.
"""
