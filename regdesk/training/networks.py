"""The encoders and the head. An encoder maps padded token ids to an embedding and a focus over the tokens."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from regdesk.inference.tokens import PADDING
from regdesk.training.example import FOCUS_CHANNELS

EMBEDDING_WIDTH = 256
_EXCLUDED = -1e4


class FocusPooling(nn.Module):
    """Sums up a report by its strongest features and by one attention-weighted mean per focus channel."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, FOCUS_CHANNELS)
        self.mix = nn.Sequential(
            nn.LayerNorm(width * (FOCUS_CHANNELS + 1)),
            nn.Dropout(0.15),
            nn.Linear(width * (FOCUS_CHANNELS + 1), EMBEDDING_WIDTH),
            nn.GELU(),
        )

    def forward(self, states: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        absent = ~present.unsqueeze(-1)
        focus = self.score(states).float().masked_fill(absent, _EXCLUDED).transpose(1, 2).softmax(-1)
        strongest = states.masked_fill(absent, _EXCLUDED).max(1, keepdim=True).values
        return self.mix(torch.cat([focus @ states, strongest], 1).flatten(1).float()), focus


class CompactEncoder(nn.Module):
    """Convolutions over tokens read phrases and negation; wider ones over groups of tokens read sections."""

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
        tokens = ids != PADDING
        states = self.first(self.drop(self.words(ids)), tokens)
        for layer in self.phrases:
            states = states + layer(states, tokens)
        states = (states * tokens.unsqueeze(-1)).unsqueeze(1).permute(0, 3, 1, 2)
        states = functional.max_pool2d(states, (1, self.STRIDE)).permute(0, 2, 3, 1).squeeze(1)
        groups = tokens[:, :: self.STRIDE]
        states = self.widen(states, groups)
        for layer in self.sections:
            states = states + layer(states, groups)
        embedding, focus = self.pooling(states, groups)
        return embedding, focus.repeat_interleave(self.STRIDE, 2) / self.STRIDE


class _Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int = 3, dilation: int = 1) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(inputs)
        # Two-dimensional with a height of one, because only that layout has fast training kernels on a CPU.
        self.convolve = nn.Conv2d(inputs, outputs, (1, size), padding=(0, size // 2 * dilation), dilation=(1, dilation))

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        # Padding is zeroed, so a report's answer does not depend on the rest of its batch.
        image = (self.norm(states) * present.unsqueeze(-1)).unsqueeze(1).permute(0, 3, 1, 2)
        return functional.relu(self.convolve(image)).permute(0, 2, 3, 1).squeeze(1)


class PretrainedEncoder(nn.Module):
    """A BERT-like Hugging Face encoder behind the same contract."""

    def __init__(self, name: str) -> None:
        from transformers import AutoModel, AutoTokenizer

        super().__init__()
        tokenizer = AutoTokenizer.from_pretrained(name)
        self.tokenizer = tokenizer.backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.opening, self.closing = tokenizer.cls_token_id, tokenizer.sep_token_id
        # On a CPU, fused attention and dropout together halve the speed. The varied text regularizes instead.
        no_dropout: dict[str, Any] = {"attention_probs_dropout_prob": 0.0, "hidden_dropout_prob": 0.0}
        self.body = AutoModel.from_pretrained(name, attn_implementation="eager", add_pooling_layer=False, **no_dropout)
        self.pooling = FocusPooling(self.body.config.hidden_size)

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        present = ids != PADDING
        framed = functional.pad(functional.pad(ids, (1, 0), value=self.opening), (0, 1), value=PADDING)
        ends = torch.arange(framed.shape[1], device=ids.device) == present.sum(1, keepdim=True) + 1
        framed = framed.masked_fill(ends, self.closing)
        states = self.body(input_ids=framed, attention_mask=framed != PADDING).last_hidden_state
        embedding, focus = self.pooling(states[:, 1:-1], present)
        return embedding, focus


class GatedAttentionHead(nn.Module):
    """ABMIL: gated attention over a bag's embeddings, then a linear classifier. A report alone is a bag of one."""

    def __init__(self, classes: int, width: int = EMBEDDING_WIDTH, hidden: int = 64) -> None:
        super().__init__()
        self.content, self.gate = nn.Linear(width, hidden), nn.Linear(width, hidden)
        self.score = nn.Linear(hidden, 1, bias=False)
        self.classifier = nn.Linear(width, classes)

    def forward(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """Each report's logits and attention score."""
        attention = self.score(self.content(embeddings).tanh() * self.gate(embeddings).sigmoid())
        return self.classifier(embeddings), attention.squeeze(-1)
