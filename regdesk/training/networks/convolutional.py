"""The starter's two convolutional networks, which are fast enough to read every word on a CPU.

Both take token ids of shape (reports, tokens), padded to a multiple of PADDING_MULTIPLE. Masks would cost a fifth of
their time, so padding is read like any other token, and a report must always be padded alike to get the same answer.
They have no normalization layers either, so that everything between the word vectors and the pooling runs in 8 bits.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from regdesk.inference.tokens import PADDING
from regdesk.training.networks.encoders import MASKED_SCORE, FocusPooling

PHRASE_TOKENS = 4  # The networks give one state for each so many tokens.
_PHRASES_PER_LINE = 4


class CompactEncoder(nn.Module):
    """A residual encoder that reads at three scales: pairs of tokens, phrases and lines.

    What the lines' layers see, such as a heading or an addendum some 200 tokens away, is added back to each phrase.
    The starter's weights are read back from ONNX by the names of these attributes and their children, so the names
    must stay.

    Args:
        word_vectors: The token embeddings to start from, of shape (vocabulary, width).
    """

    WORD_WIDTH = 48

    def __init__(self, word_vectors: Tensor, width: int = 96) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(word_vectors, freeze=False)
        self.first = _Convolution(2 * word_vectors.shape[1], width)
        self.phrases = _ResidualStack(width, dilations=(1, 1, 2))
        self.lines = _ResidualStack(width, dilations=(1, 3, 9))
        self.last = _ResidualStack(width, dilations=(1,))
        self.pooling = FocusPooling(width)

    @classmethod
    def random_word_vectors(cls, vocabulary_size: int) -> Tensor:
        return torch.randn(vocabulary_size, cls.WORD_WIDTH) * 0.3

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """From ids to embeddings and a focus, as `encoders` describes. A phrase's tokens share its focus equally."""
        pairs = self.first(_token_pairs(self.words, ids))
        phrases = self.phrases(functional.max_pool2d(pairs, (1, 2)))
        lines = self.lines(functional.max_pool2d(phrases, (1, _PHRASES_PER_LINE)))
        phrases = self.last(phrases + functional.interpolate(lines, scale_factor=(1, _PHRASES_PER_LINE)))
        embeddings, focus = self.pooling(_from_image(phrases), ids[:, ::PHRASE_TOKENS] != PADDING)
        return embeddings, _by_token(focus)


class FindingDetector(nn.Module):
    """The second check on "nothing found": it scores each phrase for an affirmed cancer, and for a metastasis.

    It shares no weight with an encoder, and a phrase's score depends only on the 30 tokens or so on either side. So no
    amount of benign text can drown out a finding. Its channels are DIAGNOSIS_CHANNEL and METASTASIS_CHANNEL.
    """

    WORD_WIDTH, CHANNELS = 32, 2

    def __init__(self, word_vectors: Tensor, width: int = 64) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(word_vectors, freeze=False)
        self.first = _Convolution(2 * word_vectors.shape[1], width)
        self.phrases = _ResidualStack(width, dilations=(1, 1, 2, 3))
        self.score = nn.Linear(width, self.CHANNELS)

    def phrase_logits(self, ids: Tensor) -> Tensor:
        """From ids to logits of shape (reports, CHANNELS, phrases)."""
        phrases = self.phrases(functional.max_pool2d(self.first(_token_pairs(self.words, ids)), (1, 2)))
        logits: Tensor = self.score(_from_image(phrases)).float().transpose(1, 2)
        return logits.masked_fill((ids[:, ::PHRASE_TOKENS] == PADDING).unsqueeze(1), MASKED_SCORE)

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """In an encoder's form: each report's highest logits (reports, CHANNELS), and a focus on where they are."""
        logits = self.phrase_logits(ids)
        return logits.amax(2), _by_token(logits.softmax(2))


class _Convolution(nn.Module):
    """A convolution over three positions, and a ReLU with a ceiling, which keeps 8-bit steps small.

    It takes and gives images, of shape (reports, width, 1, positions), because only that layout has fast training
    kernels on a CPU.
    """

    def __init__(self, inputs: int, outputs: int, dilation: int = 1) -> None:
        super().__init__()
        self.convolve = nn.Conv2d(inputs, outputs, (1, 3), padding=(0, dilation), dilation=(1, dilation))

    def forward(self, image: Tensor) -> Tensor:
        return functional.relu6(self.convolve(image))


class _ResidualStack(nn.ModuleList):
    """A `_Convolution` for each of `dilations`, each added to its input."""

    def __init__(self, width: int, dilations: tuple[int, ...]) -> None:
        super().__init__(_Convolution(width, width, dilation) for dilation in dilations)

    def forward(self, image: Tensor) -> Tensor:
        for layer in self:
            image = image + layer(image)
        return image


def _token_pairs(words: nn.Embedding, ids: Tensor) -> Tensor:
    """An image with the word vectors of two tokens at each position, which halves the work of every layer."""
    vectors = functional.dropout(words(ids), 0.1, words.training)
    return torch.unflatten(vectors, 1, (-1, 2)).flatten(2).unsqueeze(1).permute(0, 3, 1, 2)


def _from_image(image: Tensor) -> Tensor:
    """From (reports, width, 1, positions) to (reports, positions, width)."""
    return image.permute(0, 2, 3, 1).squeeze(1)


def _by_token(focus: Tensor) -> Tensor:
    return (focus / PHRASE_TOKENS).repeat_interleave(PHRASE_TOKENS, 2)
