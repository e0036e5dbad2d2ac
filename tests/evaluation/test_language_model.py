"""How a language model's reply becomes an answer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regdesk.evaluation.language_model import ANSWERS, UNPARSEABLE, combine_answers, parse_reply

CODES = {"positive": "1", "negative": "0", "undetermined": "8"}
words = st.sampled_from(list(CODES))
seeded = settings(derandomize=True, deadline=None, max_examples=100)


@st.composite
def replies(draw, word):
    core = draw(st.sampled_from([word, f"{word} for metastasis", f"{word} (code {CODES[word]})", CODES[word]]))
    wrapped = draw(st.sampled_from(["{}", "**{}**", '"{}"', "[{}]"])).format(core)
    lead_in = draw(st.sampled_from(["", " \n", "Answer: ", "**Answer:**\n", "The answer is ", "This report is "]))
    ending = draw(st.sampled_from(["", ".", " \r\n", ".\n\nThe report describes 3 nodes"]))
    return draw(st.sampled_from([str.lower, str.upper, str.title]))(lead_in + wrapped + ending)


@seeded
@given(words, st.data())
def test_an_answer_is_read_whatever_its_formatting(word, data):
    assert parse_reply(data.draw(replies(word))) == word


@seeded
@given(st.permutations(list(CODES)), st.text(max_size=20), st.data())
def test_a_reply_with_two_answers_has_none(order, between, data):
    assert parse_reply(data.draw(replies(order[0])) + between + order[1]) == UNPARSEABLE


@seeded
@given(words, st.sampled_from(["not ", "non-", "It isn't ", "The report is not ", "Answer: never ", "ER ", "Maybe "]))
def test_a_qualified_word_is_no_answer(word, before):
    assert parse_reply(before + word) == UNPARSEABLE


@seeded
@given(st.lists(st.sampled_from([*CODES, *"018.:(/ \n", "code", "answer: ", "not "]) | st.text(max_size=3)))
def test_an_answer_is_never_made_up(pieces):
    reply = "".join(pieces)
    answer = parse_reply(reply)
    assert answer == UNPARSEABLE or answer in reply.casefold() or CODES[answer] in reply


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("1 - positive", "positive"),
        ("8 (undetermined)", "undetermined"),
        ("Negative - no metastasis is diagnosed", "negative"),
        ("The report is positive, since 2 nodes hold cancer", "positive"),
        *(
            (reply, UNPARSEABLE)
            for reply in [
                *("", "yes", "no", "2", "10", "0.8", "0/3 nodes", "8 mm", "1 or 0", "1. The specimen is a colon"),
                *("1. Negative", "positive (code 0)", "positive margins", "Positive for carcinoma", "positively"),
                *("Positive?", "Positive: no", "Positive: 0", "Negative: false", "Positive, but uncertain", "1\n0"),
                *("positive, negative or undetermined", "<think>positive."),
            ]
        ),
    ],
)
def test_replies(reply, answer):
    assert parse_reply(reply) == answer


@seeded
@given(st.lists(st.sampled_from(ANSWERS), min_size=1))
def test_a_report_is_negative_only_if_every_part_is(parts):
    assert (combine_answers(parts) == "positive") == ("positive" in parts)
    assert (combine_answers(parts) == "negative") == (set(parts) == {"negative"})
