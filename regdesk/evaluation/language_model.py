"""The prompts that ask a language model about metastasis, and the parsing of its replies."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from regdesk.domain.task import UNDETERMINED

POSITIVE, NEGATIVE, UNPARSEABLE = "positive", "negative", "unparseable"
ANSWERS = (POSITIVE, NEGATIVE, UNDETERMINED, UNPARSEABLE)

_REPORT = 'Pathology report:\n"""\n{report}\n"""\n\n'
_REQUEST = "Classify the report for metastasis. Reply with one word: positive, negative or undetermined."
PROMPTS = {
    "plain": (
        f"{_REPORT}A report that diagnoses metastasis in a lymph node or at a distant site is positive (code 1). "
        "One that does not is negative (code 0). One that leaves it open is undetermined (code 8).\n\n"
        f"{_REQUEST}"
    ),
    "expert": (
        "You are an experienced pathologist who codes reports for a cancer registry.\n\n"
        f"{_REPORT}Go only by what this report diagnoses. Cancer that has spread to a regional lymph node or a distant "
        "site is positive (code 1), and so are micrometastases, in-transit or satellite deposits, separate peritoneal "
        "deposits and a malignant effusion from another organ. All else is negative (code 0), including metastasis "
        "only in the history, vessel or nerve invasion, direct extension, local recurrence, and lymphoma or leukemia "
        "anywhere. A report is undetermined (code 8) if it only suspects metastasis, finds only isolated tumor cells, "
        "or cannot tell metastasis from a new primary or direct invasion.\n\n"
        f"{_REQUEST}"
    ),
}

_CODES = {"1": POSITIVE, "0": NEGATIVE, "8": UNDETERMINED}
_ANSWER_WORD = re.compile("|".join(_CODES.values()))
_MARKUP = re.compile(r"""[*_`#"'“”‘’\[\]]""")
_LEAD_IN = re.compile(
    r"(?:(?:the|this|my|final|pathology) )*(?:answer|report|result|classification|metastasis)(?: for metastasis)?"
    r"(?: is(?: classified as)?:?|:)\s*"
)
_OPENS_WITH_CODE = re.compile(rf"(?:code:? )?([108])(?:\.? *(?:\n|$)|[ .:=(–-]+(?={_ANSWER_WORD.pattern}))")
_OPENS_WITH_WORD = re.compile(
    rf"(?:{_ANSWER_WORD.pattern})(?: for (?:metastasis|metastases|metastatic disease))?"
    r"(?: ?\((?:code )?([108])\))? *(?:[.,;:!)\n–—]|- |because |$)"
)
_RETRACTION = re.compile(
    rf"(?:{_ANSWER_WORD.pattern})(?:\W+(?:or|but|false|maybe)\b|: *(?:no\W*$|\d))|{POSITIVE}\W+(?:no|not|none)\b"
    r"|^\d\W+\d\W*$"
)


@dataclass(frozen=True)
class LanguageModelRequest:
    """Which language model to ask, and the texts of the reports to ask it about."""

    model: str  # A Hugging Face name or a folder.
    download: bool  # Whether the user agreed to download the model.
    texts: Sequence[str]


@dataclass(frozen=True, slots=True)
class LanguageModelAnswer:
    """What a language model answered about one report, to one prompt."""

    answer: str  # One of ANSWERS. The reply itself could quote the report, so it is not kept.
    parts: int  # More than 1 if the report was too long for the model to read at once.


LanguageModelAnswers = Mapping[str, Sequence[LanguageModelAnswer]]  # By prompt, in the order of the texts.


def parse_reply(reply: str) -> str:
    """The reply as one of ANSWERS.

    It must open with an answer, and give no other. "Not positive" and "positive margins" are UNPARSEABLE.
    """
    text = re.sub(r"[^\S\n]+", " ", _MARKUP.sub("", reply.casefold())).strip()
    if lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
    if not (opening := _OPENS_WITH_CODE.match(text) or _OPENS_WITH_WORD.match(text)):
        return UNPARSEABLE
    given = {*_ANSWER_WORD.findall(text), *(_CODES[code] for code in opening.groups() if code)}
    return given.pop() if len(given) == 1 and not _RETRACTION.search(text) else UNPARSEABLE


def combine_answers(part_answers: Collection[str]) -> str:
    """A report's answer, from those for its parts. One positive part is enough, but negative takes every part."""
    return next(answer for answer in (POSITIVE, UNPARSEABLE, UNDETERMINED, NEGATIVE) if answer in part_answers)
