"""The compact encoder's subword tokenizer, and initial values for its word vectors."""

from collections.abc import Iterable

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
from torch import Tensor

from regdesk.inference.tokens import CHECK_MARK, LAYOUT_TOKENS, PADDING, batches_of_like_length
from regdesk.training.networks.encoders import PretrainedEncoder


def train_subword_tokenizer(texts: Iterable[str], size: int = 16_000) -> Tokenizer:
    """Learns a byte-pair encoding of at most `size` tokens.

    Common pathology words stay whole, rare and misspelt ones fall into pieces, and "pT3N1" falls apart at its digits.
    """
    tokenizer = Tokenizer(models.BPE(unk_token="[UNK]", fuse_unk=True))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.BertPreTokenizer(), pre_tokenizers.Digits(), pre_tokenizers.Metaspace()]
    )
    special_tokens = ["[PAD]", "[UNK]", *LAYOUT_TOKENS.values()]
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=6,
        special_tokens=special_tokens,
        limit_alphabet=100,
        initial_alphabet=[CHECK_MARK],
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


@torch.no_grad()
def word_vectors_from(source: PretrainedEncoder, tokenizer: Tokenizer, width: int) -> Tensor:
    """Embeds each token of `tokenizer` on its own with `source`, and keeps the first `width` principal components.

    Returns a tensor of shape (vocabulary, width), in the order of the token ids.
    """
    vocabulary = tokenizer.get_vocab()
    tokens = [token.lstrip("▁") for token in sorted(vocabulary, key=vocabulary.__getitem__)]
    source_ids = [torch.tensor(encoding.ids) for encoding in source.tokenizer.encode_batch(tokens)]
    vectors = torch.zeros(len(tokens), source.backbone.config.hidden_size)
    source.eval()
    for batch in batches_of_like_length([len(ids) for ids in source_ids], 4096):
        ids = torch.nn.utils.rnn.pad_sequence([source_ids[row] for row in batch], batch_first=True).to(
            source.backbone.device
        )
        mask = ids != PADDING
        states = source.backbone(input_ids=ids, attention_mask=mask).last_hidden_state
        vectors[batch] = torch.nn.functional.normalize((states * mask.unsqueeze(-1)).sum(1)).cpu()
    vectors -= vectors.mean(0)
    reduced: Tensor = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:width].T
    return reduced / reduced.std() * 0.5
