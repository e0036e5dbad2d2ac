"""Fine-tunes a Hugging Face encoder, on a CPU or on GPUs."""

from regdesk.training.pretrained.learner import open_pretrained

__all__ = ["open_pretrained"]
