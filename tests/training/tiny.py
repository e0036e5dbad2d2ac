"""Hugging Face encoders with random weights, small enough to fine-tune in a test."""

import re
import string
from collections import Counter
from functools import cache

import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from regdesk.training.data.written_reports import WRITTEN_FOLDER

KINDS = ("megatron-bert", "bert", "roberta", "distilbert")


def tiny_encoder(folder, kind="megatron-bert", layers=2, positions=64):
    """MegatronBert is GatorTron's architecture. With so few positions, most reports take several segments."""
    tokenizer = _byte_tokenizer() if kind == "roberta" else transformers.BertTokenizer(vocab=_word_pieces())
    tokenizer.save_pretrained(folder)
    size = {"hidden_size": 32, "num_hidden_layers": layers, "num_attention_heads": 2}
    size["hidden_dim" if kind == "distilbert" else "intermediate_size"] = 32
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), max_position_embeddings=positions, initializer_range=0.1, **size
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder


@cache
def _word_pieces():
    text = "".join(path.read_text(encoding="utf-8") for path in sorted((WRITTEN_FOLDER / "dev").glob("*.txt")))
    words = [word for word, _ in Counter(re.findall("[a-z]{2,}", text.lower())).most_common(3000)]
    letters = [prefix + letter for letter in string.ascii_lowercase + string.digits for prefix in ("", "##")]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *words]
    return {piece: number for number, piece in enumerate(pieces)}


def _byte_tokenizer():
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet()), "Ġc"]
    return transformers.RobertaTokenizer({piece: number for number, piece in enumerate(pieces)}, [("Ġ", "c")])
