"""A Hugging Face encoder, split into frozen lower layers and top layers that learn."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from tokenizers.pre_tokenizers import ByteLevel
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.inference.runtime import Ints
from regdesk.inference.tokens import PADDING, WordTokenizer
from regdesk.services.training.config import TrainingConfig
from regdesk.training.hub import LOCAL_ONLY, loading, model_folder

SEGMENT = 512  # Tokens, with the opening and the closing one.
_MOST_WEIGHTS = 450_000_000  # A model's files may take 2 GB.
_PROBE = "Left breast, core biopsy: invasive ductal carcinoma"
_Framed = tuple[Tensor, Tensor | None]  # Ids, and which of them are not padding, if any are.


class Body(nn.Module):
    def __init__(self, model: Any, tokenizer: Any, learning: int) -> None:
        super().__init__()
        config = model.config
        self.model, self.width = model.requires_grad_(False).eval(), config.hidden_size
        self.opening, self.closing = tokenizer.cls_token_id, tokenizer.sep_token_id
        self.padding = config.pad_token_id or 0
        self._stack = _stack_of(model)
        self.frozen = max(len(self.layers) - learning, 0)
        self.layers[self.frozen :].requires_grad_(True)
        # RoBERTa counts positions from after its padding id.
        positions = dict(model.named_modules()).get("embeddings.position_embeddings")
        unused = getattr(positions, "padding_idx", None)
        skipped = 0 if unused is None else unused + 1
        self.longest = min(SEGMENT, config.max_position_embeddings - skipped) - 2
        if config.model_type == "megatron-bert":
            for layer in self.layers:
                layer.attention.self = _FusedAttention(layer.attention.self)
            config._attn_implementation = "sdpa"  # It then makes no mask for a batch with no padding.

    @property
    def layers(self) -> Any:
        return self.model.get_submodule(self._stack)

    def train(self, mode: bool = True) -> "Body":
        """Never with dropout: the frozen layers' output must be the same each time, and it slows fused attention."""
        return super().train(False)

    def segments(self, ids: Ints) -> list[Ints]:
        """graph.py cuts a report in the same way."""
        pieces = (ids[start : start + self.longest] for start in range(0, len(ids), self.longest))
        return [np.concatenate([[self.opening], piece[piece != PADDING], [self.closing]]) for piece in pieces]

    def framed(self, segments: Sequence[Ints]) -> _Framed:
        lengths = np.array([len(segment) for segment in segments])
        present = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(present.shape, self.padding, np.int64)
        ids[present] = np.concatenate(segments)
        device = self.model.device
        return torch.from_numpy(ids).to(device), None if present.all() else torch.from_numpy(present).to(device)

    def forward(self, ids: Tensor, present: Tensor | None = None, lower: Tensor | None = None) -> Tensor:
        """With `lower`, the frozen layers' output, only the top layers run."""
        if lower is None:
            states: Tensor = self.model(input_ids=ids, attention_mask=present).last_hidden_state
            return states
        top = self.layers[self.frozen :]
        with self._only(top), top[0].register_forward_pre_hook(lambda _, given: (lower, *given[1:])):
            return self.forward(ids, present)

    @torch.no_grad()
    def lower(self, ids: Tensor, present: Tensor | None) -> Tensor:
        frozen, found = self.layers[: self.frozen], []
        with self._only(frozen), frozen[-1].register_forward_hook(lambda _, __, output: found.append(output)):
            self.forward(ids, present)
        states: Tensor = found[0] if isinstance(found[0], Tensor) else found[0][0]
        return states

    @contextmanager
    def _only(self, layers: nn.Module) -> Iterator[None]:
        """The model's own forward still makes its masks and positions, whatever its architecture."""
        every = self.layers
        self.model.set_submodule(self._stack, layers)
        try:
            yield
        finally:
            self.model.set_submodule(self._stack, every)


class _FusedAttention(nn.Module):
    """transformers gives MegatronBert only the plain kind, which holds every pair of tokens in memory."""

    def __init__(self, plain: Any) -> None:
        super().__init__()
        self.query, self.key, self.value, self.heads = plain.query, plain.key, plain.value, plain.num_attention_heads

    def forward(self, states: Tensor, attention_mask: Tensor | None = None, **_: object) -> tuple[Tensor, None]:
        parts = (self.query, self.key, self.value)
        query, key, value = (part(states).unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, attention_mask)
        return mixed.transpose(1, 2).flatten(2), None


def open_body(config: TrainingConfig) -> tuple[Body, WordTokenizer]:
    """Tries the encoder out, so that one that would be read wrongly is refused before any training."""
    folder = model_folder(config.encoder, config.tuning.download)
    with loading(config.encoder, "an encoder"):
        model, tokenizer = _model(folder), AutoTokenizer.from_pretrained(folder, **LOCAL_ONLY)
        tokenize = _word_by_word(tokenizer)
        if len(tokenizer) > model.get_input_embeddings().num_embeddings:
            raise ValueError("its tokenizer has more word pieces than its weights.")
        body = Body(model, tokenizer, config.tuning.layers)
        _try_out(body, tokenize(_PROBE.split()).ids[: body.longest])
    return body, tokenize


def _model(folder: Path) -> Any:
    config = AutoConfig.from_pretrained(folder, **LOCAL_ONLY)
    if config.is_encoder_decoder or getattr(config, "is_decoder", False):
        raise ValueError("it writes text, unlike an encoder of BERT's kind.")
    with torch.device("meta"):
        size = AutoModel.from_config(config, trust_remote_code=False).num_parameters()
    if size > _MOST_WEIGHTS:
        raise UserError(
            TrainingProblem.ENCODER_TOO_LARGE(millions=size / 1000000.0, most_millions=_MOST_WEIGHTS / 1000000.0)
        )
    model, found = AutoModel.from_pretrained(folder, dtype=torch.float32, output_loading_info=True, **LOCAL_ONLY)
    if any("pooler" not in name for name in found["missing_keys"]):
        raise ValueError("some of its weights are missing.")
    return model


def _word_by_word(tokenizer: Any) -> WordTokenizer:
    if tokenizer.cls_token_id is None or tokenizer.sep_token_id is None:
        raise ValueError("it has no opening and closing tokens, unlike an encoder of BERT's kind.")
    if PADDING not in tokenizer.added_tokens_decoder:
        raise ValueError("its first token is an ordinary word piece, which regdesk would take for padding.")
    pieces = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    pieces.no_padding()
    pieces.no_truncation()
    if spaced := isinstance(pieces.pre_tokenizer, ByteLevel):  # There, the space is part of a word's first piece.
        pieces.pre_tokenizer.add_prefix_space = True
    tokenize, whole = WordTokenizer(pieces), tokenizer(" " * spaced + _PROBE, add_special_tokens=False).input_ids
    if 2 * whole.count(tokenizer.unk_token_id) >= len(whole):
        raise ValueError("its tokenizer's files are missing, or know no English.")
    if tokenize(_PROBE.split()).ids.tolist() != whole:
        raise ValueError("its tokenizer cannot read word by word.")
    return tokenize


def _stack_of(model: Any) -> str:
    for name, module in model.named_modules():
        if isinstance(module, nn.ModuleList) and len(module) == model.config.num_hidden_layers:
            return str(name)
    raise ValueError("its layers share their weights, so the top ones cannot be trained alone.")


@torch.no_grad()
def _try_out(body: Body, ids: Ints) -> None:
    (long,), (short,) = body.segments(ids), body.segments(ids[:3])
    both = body.framed([long, short])
    together = body(*both, body.lower(*both) if body.frozen else None)
    if not torch.allclose(together[1, : len(short)], body(*body.framed([short]))[0], atol=1e-3):
        raise ValueError("its answers change when it is read in batches, or layer by layer.")
