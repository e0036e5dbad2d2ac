"""What a language model is asked about metastasis, and how its reply is read."""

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
_WORD = re.compile("|".join(_CODES.values()))
_DECORATION = re.compile(r"""[*_`#"'“”‘’\[\]]""")
_LEAD_IN = re.compile(
    r"(?:(?:the|this|my|final|pathology) )*(?:answer|report|result|classification|metastasis)(?: for metastasis)?"
    r"(?: is(?: classified as)?:?|:)\s*"
)
_BY_CODE = re.compile(rf"(?:code:? )?([108])(?:\.? *(?:\n|$)|[ .:=(–-]+(?={_WORD.pattern}))")
_BY_WORD = re.compile(
    rf"(?:{_WORD.pattern})(?: for (?:metastasis|metastases|metastatic disease))?"
    r"(?: ?\((?:code )?([108])\))? *(?:[.,;:!)\n–—]|- |because |$)"
)
_TAKEN_BACK = re.compile(
    rf"(?:{_WORD.pattern})(?:\W+(?:or|but|false|maybe)\b|: *(?:no\W*$|\d))|{POSITIVE}\W+(?:no|not|none)\b"
    r"|^\d\W+\d\W*$"
)


@dataclass(frozen=True)
class LanguageModelRequest:
    model: str  # A Hugging Face name or a folder.
    download: bool  # Whether the user agreed to one.
    texts: Sequence[str]


@dataclass(frozen=True, slots=True)
class LanguageModelAnswer:
    answer: str  # One of ANSWERS. The reply itself could quote the report, so it is not kept.
    parts: int


LanguageModelAnswers = Mapping[str, Sequence[LanguageModelAnswer]]  # By prompt, in the order of the texts.


def parse_reply(reply: str) -> str:
    """The reply must open with an answer, and give no other. "Not positive" and "positive margins" are no answers."""
    text = re.sub(r"[^\S\n]+", " ", _DECORATION.sub("", reply.casefold())).strip()
    if lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :]
    if not (opening := _BY_CODE.match(text) or _BY_WORD.match(text)):
        return UNPARSEABLE
    given = {*_WORD.findall(text), *(_CODES[code] for code in opening.groups() if code)}
    return given.pop() if len(given) == 1 and not _TAKEN_BACK.search(text) else UNPARSEABLE


def combine_answers(of_parts: Collection[str]) -> str:
    """One positive part is enough, but a report is negative only if every part is."""
    return next(answer for answer in (POSITIVE, UNPARSEABLE, UNDETERMINED, NEGATIVE) if answer in of_parts)
