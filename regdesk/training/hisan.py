"""HiSAN (Gao et al. 2019): attention pools words into lines of 15, and lines into a report."""

from collections import Counter
from collections.abc import Iterable

import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import Tensor, nn
from torch.nn import functional

from regdesk.inference.tokens import PADDING
from regdesk.training.example import FOCUS_CHANNELS
from regdesk.training.fitting import Schedule
from regdesk.training.networks import EMBEDDING_WIDTH

SCHEDULE = Schedule(epochs=5, learning_rate=1e-3, reports_per_step=32, batch_tokens=4096)

_LINE_WORDS = 15
_WORD_WIDTH = 300
_HEADS, _HEAD_WIDTH = 8, 50
_WIDTH = _HEADS * _HEAD_WIDTH
_SCALE = _HEAD_WIDTH**-0.5
_DROPOUT = 0.1
_EXCLUDED = -1e4
_FEWEST_TEXTS = 5  # A rarer word teaches little, and could be a patient's name.
_LONGEST_WORD = 30


def word_tokenizer(texts: Iterable[str]) -> Tokenizer:
    """Whole words in lower case. A number keeps only whether it is zero, which tells "0/12" and "pN0" from the rest."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.BertNormalizer(),
            normalizers.Replace(Regex(r"[\d.]*[1-9][\d.]*"), "#"),
            normalizers.Replace(Regex("0+"), " zero "),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"\p{L}+|[#/]"), "removed", invert=True)
    pieces: dict[str, list[str]] = {}
    texts_with: Counter[str] = Counter()
    for text in texts:
        words = set(text.split())
        for word in words.difference(pieces):
            plain = tokenizer.normalizer.normalize_str(word.encode(errors="ignore").decode())
            pieces[word] = [piece for piece, _ in tokenizer.pre_tokenizer.pre_tokenize_str(plain)]
        texts_with.update({piece for word in words for piece in pieces[word]})
    common = sorted(word for word, count in texts_with.items() if count >= _FEWEST_TEXTS and len(word) <= _LONGEST_WORD)
    numbers = {word: number for number, word in enumerate(["[PAD]", "[UNK]", *common])}
    tokenizer.model = models.WordLevel(numbers, unk_token="[UNK]")
    return tokenizer


class HisanEncoder(nn.Module):
    """Reads every token, where the paper stops at 3,000. All focus channels are the same."""

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.whole_words = nn.Embedding(vocabulary_size, _WORD_WIDTH)
        self.into_line, self.into_report = _AttentionPooling(_WORD_WIDTH), _AttentionPooling(_WIDTH)
        self.narrow = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(_WIDTH, EMBEDDING_WIDTH))

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        # Training breaks the lines at other places each time, so that no phrase is always cut in two.
        indent = int(torch.randint(_LINE_WORDS, ())) if self.training else 0
        lines = functional.pad(ids, (indent, _LINE_WORDS), value=PADDING).unfold(1, _LINE_WORDS, _LINE_WORDS)
        # An empty sixteenth place, because torch's softmax is several times slower over fewer.
        lines = functional.pad(lines, (0, 1), value=PADDING)
        present = lines != PADDING
        # With no positions, a word has one query, key and value wherever it stands, so each is worked out once.
        distinct, places = lines.flatten().unique(return_inverse=True)
        states, word_shares = self.into_line(
            self.whole_words(distinct), places.view_as(lines).flatten(0, 1), present.flatten(0, 1)
        )
        rows = torch.arange(states.shape[0], device=ids.device).view(lines.shape[:2])
        report, line_shares = self.into_report(states, rows, present.any(-1))
        focus = (line_shares.unsqueeze(-1) * word_shares.view_as(lines))[..., :_LINE_WORDS].flatten(1)
        return self.narrow(report), focus.narrow(1, indent, ids.shape[1]).unsqueeze(1).expand(-1, FOCUS_CHANNELS, -1)


class _AttentionPooling(nn.Module):
    """Self-attention among each group's members, then a learned query that pools them."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(inputs, 3 * _WIDTH), nn.ELU())
        self.query = nn.Parameter(torch.randn(_HEADS, _HEAD_WIDTH))

    def forward(self, vectors: Tensor, members: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Each group's state, and each member's share in it. `members` is groups by members: rows of `vectors`."""
        places = members.unsqueeze(1) * _HEADS + torch.arange(_HEADS, device=members.device).unsqueeze(1)

        def by_head(rows: Tensor) -> Tensor:
            return torch.unflatten(rows.flatten(0, 1).index_select(0, places.flatten()), 0, places.shape)

        queries, keys, values = self.project(vectors).unflatten(1, (3, _HEADS, _HEAD_WIDTH)).unbind(1)
        excluded = torch.where(present, 0.0, _EXCLUDED)[:, None, None]
        mutual = (by_head(queries * _SCALE) @ by_head(keys).mT + excluded).softmax(-1)
        # Self-attention's outputs are weighted sums of the values, so they are scored and pooled without being built.
        appeal = by_head((values * self.query).sum(-1) * _SCALE)
        pooling = ((mutual * appeal.unsqueeze(2)).sum(-1).unsqueeze(2) + excluded).softmax(-1)
        shares = (pooling.mT * mutual).sum(2, keepdim=True)
        return (shares @ by_head(values)).flatten(1), shares.mean((1, 2))
