"""The hierarchical self-attention network, HiSAN (Gao et al. 2019), with its tokenizer.

Attention pools words into lines of 15, and then lines into a report.
"""

from collections import Counter
from collections.abc import Iterable

import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor, nn
from torch.nn import functional

from regdesk.inference.tokens import PADDING
from regdesk.training.data.example import FOCUS_CHANNELS
from regdesk.training.networks.encoders import EMBEDDING_WIDTH, MASKED_SCORE
from regdesk.training.networks.optimization import Hyperparameters

HISAN_HYPERPARAMETERS = Hyperparameters(epochs=5, learning_rate=1e-3, reports_per_step=32, batch_tokens=4096)

_LINE_WORDS = 15
_WORD_WIDTH = 300
_HEADS, _HEAD_WIDTH = 8, 50
_WIDTH = _HEADS * _HEAD_WIDTH
_SCALE = _HEAD_WIDTH**-0.5
_DROPOUT = 0.1
_MIN_TEXTS_PER_WORD = 5  # A rarer word teaches little, and could be a patient's name.
_MAX_WORD_LENGTH = 30


def train_word_tokenizer(texts: Iterable[str]) -> Tokenizer:
    """A tokenizer of whole words in lower case, whose vocabulary is the common words of `texts`.

    A number keeps only whether it is zero, which tells "0/12" and "pN0" from the rest.
    """
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.BertNormalizer(),
            normalizers.Replace(Regex(r"[\d.]*[1-9][\d.]*"), "#"),
            normalizers.Replace(Regex("0+"), " zero "),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"\p{L}+|[#/]"), "removed", invert=True)
    tokens_by_word: dict[str, list[str]] = {}
    text_counts: Counter[str] = Counter()
    for text in texts:
        words = set(text.split())
        for word in words.difference(tokens_by_word):
            normalized = tokenizer.normalizer.normalize_str(word.encode(errors="ignore").decode())
            tokens_by_word[word] = [token for token, _ in tokenizer.pre_tokenizer.pre_tokenize_str(normalized)]
        text_counts.update({token for word in words for token in tokens_by_word[word]})
    common = sorted(
        token for token, count in text_counts.items() if count >= _MIN_TEXTS_PER_WORD and len(token) <= _MAX_WORD_LENGTH
    )
    vocabulary = {token: token_id for token_id, token in enumerate(["[PAD]", "[UNK]", *common])}
    tokenizer.model = models.WordLevel(vocabulary, unk_token="[UNK]")
    return tokenizer


class HisanEncoder(nn.Module):
    """HiSAN as an encoder. It reads every token, where the paper stops at 3,000."""

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.whole_words = nn.Embedding(vocabulary_size, _WORD_WIDTH)
        self.into_line, self.into_report = _AttentionPooling(_WORD_WIDTH), _AttentionPooling(_WIDTH)
        self.narrow = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(_WIDTH, EMBEDDING_WIDTH))

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """From ids (reports, tokens) to embeddings (reports, EMBEDDING_WIDTH) and a focus.

        The focus has shape (reports, FOCUS_CHANNELS, tokens). It is a word's attention in its line times the line's
        in the report, and is the same in every channel.
        """
        # Training breaks the lines at other places each time, so that no phrase is always cut in two.
        indent = int(torch.randint(_LINE_WORDS, ())) if self.training else 0
        lines = functional.pad(ids, (indent, _LINE_WORDS), value=PADDING).unfold(1, _LINE_WORDS, _LINE_WORDS)
        # To (reports, lines, 16), with an empty last place, because torch's softmax is several times slower over fewer.
        lines = functional.pad(lines, (0, 1), value=PADDING)
        mask = lines != PADDING
        # With no positions, a word has one query, key and value wherever it stands, so each is worked out once.
        distinct_ids, word_rows = lines.flatten().unique(return_inverse=True)
        line_states, word_attention = self.into_line(
            self.whole_words(distinct_ids), word_rows.view_as(lines).flatten(0, 1), mask.flatten(0, 1)
        )
        line_rows = torch.arange(line_states.shape[0], device=ids.device).view(lines.shape[:2])
        report_states, line_attention = self.into_report(line_states, line_rows, mask.any(-1))
        focus = (line_attention.unsqueeze(-1) * word_attention.view_as(lines))[..., :_LINE_WORDS].flatten(1)
        embeddings = self.narrow(report_states)
        return embeddings, focus.narrow(1, indent, ids.shape[1]).unsqueeze(1).expand(-1, FOCUS_CHANNELS, -1)


class _AttentionPooling(nn.Module):
    """One level of the hierarchy: self-attention among a group's members, then a learned query that pools them."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(inputs, 3 * _WIDTH), nn.ELU())
        self.query = nn.Parameter(torch.randn(_HEADS, _HEAD_WIDTH))

    def forward(self, vectors: Tensor, members: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Pools each group.

        Args:
            vectors: The distinct inputs, of shape (rows, inputs).
            members: Each group's rows of `vectors`, of shape (groups, members).
            mask: False at padding, of shape (groups, members).

        Returns:
            Each group's state (groups, _WIDTH), and each member's weight in it (groups, members).
        """
        indices = members.unsqueeze(1) * _HEADS + torch.arange(_HEADS, device=members.device).unsqueeze(1)

        def by_group(rows: Tensor) -> Tensor:
            """From (rows, heads, ...) to (groups, heads, members, ...)."""
            return torch.unflatten(rows.flatten(0, 1).index_select(0, indices.flatten()), 0, indices.shape)

        queries, keys, values = self.project(vectors).unflatten(1, (3, _HEADS, _HEAD_WIDTH)).unbind(1)
        mask_scores = torch.where(mask, 0.0, MASKED_SCORE)[:, None, None]
        self_attention = (by_group(queries * _SCALE) @ by_group(keys).mT + mask_scores).softmax(-1)
        # Self-attention's outputs are weighted sums of the values, so they are scored and pooled without being built.
        value_scores = by_group((values * self.query).sum(-1) * _SCALE)
        pooling = ((self_attention * value_scores.unsqueeze(2)).sum(-1).unsqueeze(2) + mask_scores).softmax(-1)
        weights = (pooling.mT * self_attention).sum(2, keepdim=True)  # (groups, heads, 1, members)
        return (weights @ by_group(values)).flatten(1), weights.mean((1, 2))
