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

SCHEDULE = Schedule(epochs=8, learning_rate=1e-3, reports_per_step=32)

_LINE_WORDS = 15
_WORD_WIDTH = 300
_HEADS, _HEAD_WIDTH = 8, 50
_WIDTH = _HEADS * _HEAD_WIDTH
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
        for word in words - pieces.keys():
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
        self.words = nn.Embedding(vocabulary_size, _WORD_WIDTH)
        nn.init.normal_(self.words.weight, std=0.1)
        self.into_line, self.into_report = _AttentionPooling(_WORD_WIDTH), _AttentionPooling(_WIDTH)
        self.narrow = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(_WIDTH, EMBEDDING_WIDTH))

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        reports, tokens = ids.shape
        lines = functional.pad(ids, (0, _LINE_WORDS), value=PADDING).unfold(1, _LINE_WORDS, _LINE_WORDS)
        count = lines.shape[1]
        lines = lines.reshape(-1, _LINE_WORDS)
        if self.training:
            # With no positions, a word's query, key and value are the same wherever it stands.
            distinct, places = lines.unique(return_inverse=True)
            projected = functional.embedding(places, self.into_line.project(self.words(distinct)))
        else:
            projected = self.into_line.project(self.words(lines))
        present = lines != PADDING
        states, word_shares = self.into_line(projected, present)
        projected = self.into_report.project(states.view(reports, count, _WIDTH))
        report, line_shares = self.into_report(projected, present[:, 0].view(reports, count))
        focus = (line_shares.unsqueeze(-1) * word_shares.view(reports, count, _LINE_WORDS)).flatten(1)
        return self.narrow(report), focus[:, None, :tokens].expand(-1, FOCUS_CHANNELS, -1)


class _AttentionPooling(nn.Module):
    """Self-attention within each group of items, then a learned query that pools the group."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(inputs, 3 * _WIDTH), nn.ELU())
        self.query = nn.Parameter(torch.randn(_HEADS, _HEAD_WIDTH, 1))

    def forward(self, projected: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Each group's state, and each item's share in it."""
        queries, keys, values = projected.unflatten(-1, (3, _HEADS, _HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        absent = ~present[:, None, None]
        mutual = (queries @ keys.mT / _HEAD_WIDTH**0.5).float().masked_fill(absent, _EXCLUDED).softmax(-1)
        scores = (mutual @ (values @ self.query)).mT / _HEAD_WIDTH**0.5
        shares = scores.float().masked_fill(absent, _EXCLUDED).softmax(-1) @ mutual
        return (shares @ values).flatten(1), shares.mean((1, 2))
