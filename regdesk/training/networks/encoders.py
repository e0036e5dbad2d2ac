"""What all encoders share, and the starter's second one, which is a pretrained transformer.

Every encoder takes token ids of shape (reports, tokens), padded with PADDING, and returns:

- embeddings of shape (reports, EMBEDDING_WIDTH), for the heads;
- a focus of shape (reports, FOCUS_CHANNELS, tokens), which sums to one over the tokens and points at the evidence.
"""

from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from regdesk.inference.tokens import LAYOUT_TOKENS, PADDING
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
    """Downloads the model if it is not cached, and gives it tokens for layout. Only the starter's build calls this."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name_or_folder)
    plain_tokenizer = tokenizer.backend_tokenizer
    plain_tokenizer.no_padding()
    plain_tokenizer.no_truncation()
    backbone = AutoModel.from_pretrained(
        name_or_folder,
        add_pooling_layer=False,
        dtype=torch.float32,
        attn_implementation="eager",  # Fused attention trains at half the speed on a CPU, and exports badly.
        attention_probs_dropout_prob=0.0,  # Dropout costs time, and augmentation regularizes too.
        hidden_dropout_prob=0.0,
    )
    plain_tokenizer.add_special_tokens(list(LAYOUT_TOKENS.values()))
    backbone.resize_token_embeddings(plain_tokenizer.get_vocab_size(), mean_resizing=False)
    return PretrainedEncoder(backbone, plain_tokenizer, tokenizer.cls_token_id, tokenizer.sep_token_id)
