"""The compact encoder's tokenizer, and first guesses at its word vectors."""

from collections.abc import Iterable

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
from torch import Tensor

from regdesk.inference.tokens import batches_of_like_length
from regdesk.training.networks import PretrainedEncoder


def learn_tokenizer(texts: Iterable[str], size: int = 12_000) -> Tokenizer:
    """Common pathology words stay whole; rare and misspelt ones fall into pieces. "pT3N1" falls apart at its digits."""
    tokenizer = Tokenizer(models.BPE(unk_token="[UNK]", fuse_unk=True))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.BertPreTokenizer(), pre_tokenizers.Digits(), pre_tokenizers.Metaspace()]
    )
    trainer = trainers.BpeTrainer(
        vocab_size=size, min_frequency=6, special_tokens=["[PAD]", "[UNK]"], limit_alphabet=100, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


@torch.no_grad()
def word_vectors(tokenizer: Tokenizer, source: PretrainedEncoder, width: int = 128) -> Tensor:
    """What `source` makes of each token alone, reduced to its `width` principal components."""
    numbers = tokenizer.get_vocab()
    pieces = [piece.lstrip("▁") for piece in sorted(numbers, key=numbers.__getitem__)]
    rows = [torch.tensor(encoding.ids) for encoding in source.tokenizer.encode_batch(pieces)]
    vectors = torch.zeros(len(rows), source.body.config.hidden_size)
    source.eval()
    for batch in batches_of_like_length([len(row) for row in rows], 4096):
        ids = torch.nn.utils.rnn.pad_sequence([rows[number] for number in batch], batch_first=True)
        states = source.body(input_ids=ids, attention_mask=ids != 0).last_hidden_state
        vectors[batch] = torch.nn.functional.normalize((states * (ids != 0).unsqueeze(-1)).sum(1))
    vectors -= vectors.mean(0)
    reduced: Tensor = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:width].T
    return reduced / reduced.std() * 0.5
