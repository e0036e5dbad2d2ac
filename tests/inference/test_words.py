"""A report's layout reaches the networks as tokens, and its words keep their places for the evidence."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.inference.excerpt import excerpt
from regdesk.inference.tokens import WordTokenizer
from regdesk.inference.words import OMISSION, join_words, split_words

PIECES = ["node", "pN1", ":", "☒", "[x]", "-----", " ", "  ", "\t", "\n", "\r\n", "\v", "\f", "\x1c", "\xa0", "\0"]
texts = st.lists(st.text(max_size=5) | st.sampled_from(PIECES), max_size=30).map("".join)
quickly = settings(max_examples=200, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module", params=["compact", "careful"])
def tokenize(starter, request):
    return starter.networks.encoder(request.param).tokenize


def ids(tokenize, text):
    return tokenize(split_words(text)).ids.tolist()


@quickly
@given(texts)
def test_words_are_those_of_a_plain_split_and_join_again(text):
    words = split_words(text)
    assert [word.rstrip() for word in words] == text.split()
    assert split_words(join_words(words)) == words
    assert not any(OMISSION in word for word in words)


@quickly
@given(st.lists(texts, max_size=4))
def test_tokens_depend_on_neither_the_batch_nor_the_cache(tokenize, batch):
    reports = list(map(split_words, batch))
    for words, tokens in zip(reports, tokenize.many(reports), strict=True):
        alone = WordTokenizer(tokenize.tokenizer)(words)
        assert (tokens.ids.tolist(), tokens.word_ends.tolist()) == (alone.ids.tolist(), alone.word_ends.tolist())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Margin: no\nNodes: yes", "Margin: no \r\n   Nodes: yes\n"),
        ("Margin\tno", "Margin        no"),
        ("A\n\nB", "A\n \n\n\nB"),
        ("Invasive carcinoma. Size <2 mm", "<Invasive carcinoma.> Size <2 mm"),
        ("[x] Yes [ ] No", "☒ Yes ☐ No"),
        ("☑ Yes [ ] No", "\uf0fe Yes \uf0a8 No"),
    ],
)
def test_two_spellings_of_one_layout_give_the_same_tokens(tokenize, one, other):
    assert ids(tokenize, one) == ids(tokenize, other)


def test_line_ends_tabs_and_ticks_give_different_tokens(tokenize):
    layouts = ["no nodes", "no\nnodes", "no\n\nnodes", "no\tnodes", "no\t\tnodes", "☒ no nodes", "☐ no nodes"]
    layouts += ["☑ no nodes", "✓ no nodes", "✗ no nodes"]
    assert len({tuple(ids(tokenize, text)) for text in layouts}) == len(layouts)


def test_an_excerpt_holds_whole_lines_and_marks_what_it_leaves_out(tokenize):
    filler = "Sections are submitted in several cassettes\n" * 40
    words = split_words(f"{filler}Metastatic carcinoma in nodes: No\n{filler}")
    guide = np.array([[word == "carcinoma" for word in words]], np.float32)
    indices, selected = excerpt(tokenize, words, guide, 40)
    assert "\nMetastatic carcinoma in nodes: No" in join_words(selected)
    assert [word.rstrip() for word in selected] == [words[index].rstrip() for index in indices]
    assert selected[-1].endswith(OMISSION)
    assert len(tokenize(selected).ids) <= 40
