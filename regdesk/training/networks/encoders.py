"""The starter's two encoders: a compact convolutional one, and a pretrained transformer.

Every encoder takes token ids of shape (reports, tokens), padded with PADDING to a multiple of four, and returns:

- embeddings of shape (reports, EMBEDDING_WIDTH), for the heads;
- a focus of shape (reports, FOCUS_CHANNELS, tokens), which sums to one over the tokens and points at the evidence.
"""

from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from regdesk.inference.tokens import PADDING
from regdesk.training.data.example import FOCUS_CHANNELS

EMBEDDING_WIDTH = 256
MASKED_SCORE = -1e4  # Gives padding no weight in a softmax. Unlike -inf, it gives an empty report no NaN.


class FocusPooling(nn.Module):
    """Pools token states into an embedding, from their maximum and one attention-weighted mean per focus channel."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, FOCUS_CHANNELS)
        self.mix = nn.Sequential(
            nn.LayerNorm(width * (FOCUS_CHANNELS + 1)),
            nn.Dropout(0.15),
            nn.Linear(width * (FOCUS_CHANNELS + 1), EMBEDDING_WIDTH),
            nn.GELU(),
        )

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Takes `states` (reports, tokens, width) and `mask` (reports, tokens), which is False at padding.

        Returns the embeddings (reports, EMBEDDING_WIDTH) and the focus (reports, FOCUS_CHANNELS, tokens).
        """
        is_padding = ~mask.unsqueeze(-1)
        focus = self.score(states).float().masked_fill(is_padding, MASKED_SCORE).transpose(1, 2).softmax(-1)
        maximum = states.masked_fill(is_padding, MASKED_SCORE).max(1, keepdim=True).values
        return self.mix(torch.cat([focus @ states, maximum], 1).flatten(1).float()), focus


class CompactEncoder(nn.Module):
    """A residual, dilated convolutional encoder, fast enough to read every word on a CPU.

    Convolutions over tokens read phrases and negation. After max pooling over groups of STRIDE tokens, wider ones read
    sections. The starter's weights are read back from ONNX by the names of these attributes and their children, so
    the names must stay.

    Args:
        word_vectors: The token embeddings to start from, of shape (vocabulary, width).
    """

    STRIDE = 4

    def __init__(self, word_vectors: Tensor, phrase_width: int = 160, section_width: int = 192) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(word_vectors, freeze=False, padding_idx=PADDING)
        self.drop = nn.Dropout1d(0.1)
        self.first = _Convolution(word_vectors.shape[1], phrase_width)
        self.phrases = nn.ModuleList(_Convolution(phrase_width, phrase_width, dilation=step) for step in (1, 3))
        self.widen = _Convolution(phrase_width, section_width, size=1)
        self.sections = nn.ModuleList(_Convolution(section_width, section_width, dilation=step) for step in (1, 3, 9))
        self.pooling = FocusPooling(section_width)

    @staticmethod
    def random_word_vectors(vocabulary_size: int, width: int = 128) -> Tensor:
        return torch.randn(vocabulary_size, width) * 0.1

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """From ids (reports, tokens) to embeddings and a focus. The tokens of a group share its focus equally."""
        token_mask = ids != PADDING
        states = self.first(self.drop(self.words(ids)), token_mask)
        for layer in self.phrases:
            states = states + layer(states, token_mask)
        states = _to_image(states * token_mask.unsqueeze(-1))
        states = _from_image(functional.max_pool2d(states, (1, self.STRIDE)))
        group_mask = token_mask[:, :: self.STRIDE]
        states = self.widen(states, group_mask)
        for layer in self.sections:
            states = states + layer(states, group_mask)
        embeddings, focus = self.pooling(states, group_mask)
        return embeddings, focus.repeat_interleave(self.STRIDE, 2) / self.STRIDE


class _Convolution(nn.Module):
    """Layer norm, convolution and ReLU, from (reports, tokens, inputs) to (reports, tokens, outputs)."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, dilation: int = 1) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(inputs)
        # Two-dimensional with a height of one, because only that layout has fast training kernels on a CPU.
        self.convolve = nn.Conv2d(inputs, outputs, (1, size), padding=(0, size // 2 * dilation), dilation=(1, dilation))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        # Padding is zeroed, so a report's answer does not depend on the rest of its batch.
        image = _to_image(self.norm(states) * mask.unsqueeze(-1))
        return _from_image(functional.relu(self.convolve(image)))


def _to_image(states: Tensor) -> Tensor:
    """From (reports, tokens, width) to (reports, width, 1, tokens), without a copy."""
    return states.unsqueeze(1).permute(0, 3, 1, 2)


def _from_image(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1).squeeze(1)


class PretrainedEncoder(nn.Module):
    """A BERT-like Hugging Face model with focus pooling, for texts that fit in its context.

    It is the starter's second encoder, which reads excerpts. A registry's own Hugging Face encoder reads whole
    reports, and is in `finetune.transformer`.
    """

    def __init__(self, backbone: Any, tokenizer: Tokenizer, cls_id: int, sep_id: int) -> None:
        super().__init__()
        self.backbone, self.tokenizer = backbone, tokenizer
        self.cls_id, self.sep_id = cls_id, sep_id
        self.pooling = FocusPooling(backbone.config.hidden_size)

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """From ids (reports, tokens), without [CLS] and [SEP], to embeddings and a focus."""
        mask = ids != PADDING
        input_ids = functional.pad(functional.pad(ids, (1, 0), value=self.cls_id), (0, 1), value=PADDING)
        is_end = torch.arange(input_ids.shape[1], device=ids.device) == mask.sum(1, keepdim=True) + 1
        input_ids = input_ids.masked_fill(is_end, self.sep_id)
        states = self.backbone(input_ids=input_ids, attention_mask=input_ids != PADDING).last_hidden_state
        embeddings, focus = self.pooling(states[:, 1:-1], mask)
        return embeddings, focus


def load_pretrained_encoder(name_or_folder: str) -> PretrainedEncoder:
    """Downloads the model if it is not cached. Only the starter's build calls this."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name_or_folder)
    plain_tokenizer = tokenizer.backend_tokenizer
    plain_tokenizer.no_padding()
    plain_tokenizer.no_truncation()
    # On a CPU, fused attention and dropout together halve the speed. Augmentation regularizes instead.
    no_dropout: dict[str, Any] = {"attention_probs_dropout_prob": 0.0, "hidden_dropout_prob": 0.0}
    backbone = AutoModel.from_pretrained(
        name_or_folder, attn_implementation="eager", add_pooling_layer=False, **no_dropout
    )
    return PretrainedEncoder(backbone, plain_tokenizer, tokenizer.cls_token_id, tokenizer.sep_token_id)
