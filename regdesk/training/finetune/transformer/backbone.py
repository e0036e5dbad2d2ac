"""Loads a Hugging Face encoder, checks it, and splits it into frozen lower layers and trainable top ones."""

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
from regdesk.training.hub import LOCAL_ONLY, UnsupportedModelError, loading_errors, model_folder

SEGMENT_TOKENS = 512  # The longest segment, [CLS] and [SEP] included.
_MAX_PARAMETERS = 450_000_000  # A model's files may take 2 GB.
_SAMPLE_TEXT = "Left breast, core biopsy: invasive ductal carcinoma"


class Backbone(nn.Module):
    """A BERT-like `model` of which only the top `trainable_layers` learn. `load_backbone` makes it.

    Attributes:
        width: The size of a token's hidden state.
        frozen_layers: How many of the lower layers never change.
        content_tokens: How many of a report's tokens fit in one segment.
    """

    def __init__(self, model: Any, tokenizer: Any, trainable_layers: int) -> None:
        super().__init__()
        config = model.config
        self.model = model.requires_grad_(False).eval()  # Checkpoints hold this name, so it must stay.
        self.width = config.hidden_size
        self.cls_id, self.sep_id = tokenizer.cls_token_id, tokenizer.sep_token_id
        self.pad_id = config.pad_token_id or 0
        self._layers_path = _find_layers(model)
        self.frozen_layers = max(len(self.layers) - trainable_layers, 0)
        self.layers[self.frozen_layers :].requires_grad_(True)
        # RoBERTa counts positions from after its padding id.
        position_embeddings = dict(model.named_modules()).get("embeddings.position_embeddings")
        padding_position = getattr(position_embeddings, "padding_idx", None)
        first_position = 0 if padding_position is None else padding_position + 1
        self.content_tokens = min(SEGMENT_TOKENS, config.max_position_embeddings - first_position) - 2
        if config.model_type == "megatron-bert":
            for layer in self.layers:
                layer.attention.self = _FusedAttention(layer.attention.self)
            config._attn_implementation = "sdpa"  # It then makes no mask for a batch with no padding.

    @property
    def layers(self) -> Any:
        """The transformer layers, as a ModuleList, from the bottom up."""
        return self.model.get_submodule(self._layers_path)

    @property
    def trainable_layers(self) -> int:
        return len(self.layers) - self.frozen_layers

    def train(self, mode: bool = True) -> "Backbone":
        """Keeps dropout off. The frozen layers' output must be the same each time, and it slows fused attention."""
        return super().train(False)

    def segments(self, ids: Ints) -> list[Ints]:
        """Cuts a report's token ids into segments, dropping padding. `onnx_graph` cuts in the same way."""
        pieces = (ids[start : start + self.content_tokens] for start in range(0, len(ids), self.content_tokens))
        return [np.concatenate([[self.cls_id], piece[piece != PADDING], [self.sep_id]]) for piece in pieces]

    def collate(self, segments: Sequence[Ints]) -> tuple[Tensor, Tensor | None]:
        """Padded ids and their attention mask, both (segments, tokens), on the device. With no padding, no mask."""
        lengths = np.array([len(segment) for segment in segments])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(mask.shape, self.pad_id, np.int64)
        ids[mask] = np.concatenate(segments)
        device = self.model.device
        return torch.from_numpy(ids).to(device), None if mask.all() else torch.from_numpy(mask).to(device)

    def forward(self, ids: Tensor, mask: Tensor | None = None, frozen_states: Tensor | None = None) -> Tensor:
        """From the output of `collate` to the last hidden states, of shape (segments, tokens, width).

        Given `frozen_states`, from `run_frozen_layers`, only the top layers run.
        """
        if frozen_states is None:
            states: Tensor = self.model(input_ids=ids, attention_mask=mask).last_hidden_state
            return states
        top = self.layers[self.frozen_layers :]
        with self._with_layers(top), top[0].register_forward_pre_hook(lambda _, args: (frozen_states, *args[1:])):
            return self.forward(ids, mask)

    @torch.no_grad()
    def run_frozen_layers(self, ids: Tensor, mask: Tensor | None) -> Tensor:
        """The hidden states after the last frozen layer, of shape (segments, tokens, width)."""
        frozen, outputs = self.layers[: self.frozen_layers], []
        with self._with_layers(frozen), frozen[-1].register_forward_hook(lambda _, __, output: outputs.append(output)):
            self.forward(ids, mask)
        states: Tensor = outputs[0] if isinstance(outputs[0], Tensor) else outputs[0][0]
        return states

    @contextmanager
    def _with_layers(self, layers: nn.Module) -> Iterator[None]:
        """Leaves the model only `layers`. Its own forward still makes the masks and positions that it needs."""
        all_layers = self.layers
        self.model.set_submodule(self._layers_path, layers)
        try:
            yield
        finally:
            self.model.set_submodule(self._layers_path, all_layers)


class _FusedAttention(nn.Module):
    """MegatronBert's self-attention, fused. transformers has only the eager kind, which stores every pair of tokens."""

    def __init__(self, eager: Any) -> None:
        super().__init__()
        self.query, self.key, self.value = eager.query, eager.key, eager.value
        self.heads = eager.num_attention_heads

    def forward(self, states: Tensor, attention_mask: Tensor | None = None, **_: object) -> tuple[Tensor, None]:
        """`states` and the result have shape (segments, tokens, width). None stands for the attention weights."""
        projections = (self.query, self.key, self.value)
        query, key, value = (layer(states).unflatten(-1, (self.heads, -1)).transpose(1, 2) for layer in projections)
        context = nn.functional.scaled_dot_product_attention(query, key, value, attention_mask)
        return context.transpose(1, 2).flatten(2), None


def load_backbone(config: TrainingConfig) -> tuple[Backbone, WordTokenizer]:
    """Loads `config.encoder` on the CPU, with its tokenizer. Raises UserError for one that would be run wrongly."""
    folder = model_folder(config.encoder, config.tuning.download)
    with loading_errors(TrainingProblem.ENCODER_UNLOADABLE, config.encoder):
        model, tokenizer = _load_model(folder), AutoTokenizer.from_pretrained(folder, **LOCAL_ONLY)
        tokenize = _word_tokenizer(tokenizer)
        if len(tokenizer) > model.get_input_embeddings().num_embeddings:
            raise UnsupportedModelError(TrainingProblem.VOCABULARY_TOO_LARGE())
        backbone = Backbone(model, tokenizer, config.tuning.layers)
        _check_consistency(backbone, tokenize(_SAMPLE_TEXT.split()).ids[: backbone.content_tokens])
    return backbone, tokenize


def _load_model(folder: Path) -> Any:
    config = AutoConfig.from_pretrained(folder, **LOCAL_ONLY)
    if config.is_encoder_decoder or getattr(config, "is_decoder", False):
        raise UnsupportedModelError(TrainingProblem.IS_A_DECODER())
    with torch.device("meta"):
        size = AutoModel.from_config(config, trust_remote_code=False).num_parameters()
    if size > _MAX_PARAMETERS:
        raise UserError(TrainingProblem.ENCODER_TOO_LARGE(millions=size / 1e6, most_millions=_MAX_PARAMETERS / 1e6))
    model, info = AutoModel.from_pretrained(folder, dtype=torch.float32, output_loading_info=True, **LOCAL_ONLY)
    if any("pooler" not in name for name in info["missing_keys"]):
        raise UnsupportedModelError(TrainingProblem.WEIGHTS_MISSING())
    return model


def _word_tokenizer(tokenizer: Any) -> WordTokenizer:
    """Adapts a transformers tokenizer to take one word at a time, and checks that this gives the same ids."""
    if tokenizer.cls_token_id is None or tokenizer.sep_token_id is None:
        raise UnsupportedModelError(TrainingProblem.NO_SPECIAL_TOKENS())
    if PADDING not in tokenizer.added_tokens_decoder:
        raise UnsupportedModelError(TrainingProblem.PADDING_ID_IN_USE())
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    backend.no_padding()
    backend.no_truncation()
    prefix = ""
    if isinstance(backend.pre_tokenizer, ByteLevel):  # There, the space is part of a word's first piece.
        backend.pre_tokenizer.add_prefix_space = True
        prefix = " "
    tokenize = WordTokenizer(backend)
    expected_ids = tokenizer(prefix + _SAMPLE_TEXT, add_special_tokens=False).input_ids
    if 2 * expected_ids.count(tokenizer.unk_token_id) >= len(expected_ids):
        raise UnsupportedModelError(TrainingProblem.NO_ENGLISH_VOCABULARY())
    if tokenize(_SAMPLE_TEXT.split()).ids.tolist() != expected_ids:
        raise UnsupportedModelError(TrainingProblem.NOT_WORD_BY_WORD())
    return tokenize


def _find_layers(model: Any) -> str:
    """The dotted path of the model's list of transformer layers."""
    for name, module in model.named_modules():
        if isinstance(module, nn.ModuleList) and len(module) == model.config.num_hidden_layers:
            return str(name)
    raise UnsupportedModelError(TrainingProblem.LAYERS_SHARED())


@torch.no_grad()
def _check_consistency(backbone: Backbone, ids: Ints) -> None:
    """A short segment must get the same states alone as when padded and run in two halves, frozen and trainable."""
    (long,), (short,) = backbone.segments(ids), backbone.segments(ids[:3])
    batch = backbone.collate([long, short])
    batched = backbone(*batch, backbone.run_frozen_layers(*batch) if backbone.frozen_layers else None)
    alone = backbone(*backbone.collate([short]))
    if not torch.allclose(batched[1, : len(short)], alone[0], atol=1e-3):
        raise UnsupportedModelError(TrainingProblem.BATCHING_CHANGES_OUTPUT())
