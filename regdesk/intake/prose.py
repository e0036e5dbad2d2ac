"""Tells words that may be part of a report from the codes, names and numbers that stand beside it.

Readers use this on whatever they do not know, so that no such text is dropped unseen. It never codes a report.
"""

import re
from functools import lru_cache

_FINDING = re.compile(
    r"carcino|adenoca\b|sarcom|melanom|lymphom|leuka?emi|myelom|blastom|gliom|metasta|dysplas|in.situ|gleason|paget"
    r"|myeloprolif|lymphoprolif|polycyth|thrombocyth|myelofibros|mastocytos|histiocytos|fungoides|maligna\b|hodgkin"
    r"|(?<=[a-z])(?!lahoma|iploma)[a-z]{3}oma(?=s?\b)|malignan|cancer|neoplas|tumou?r|\bmets\b"
)
_ABBREVIATION = re.compile(r"\b(?:[BHRST]CC|[DL]CIS|I[DL]C|C[LM]L|AML|MDS|DLBCL|GIST|N?SCLC|HSIL|CIN ?(?:3|III))\b")
_GENERAL_FINDINGS = {"malignan", "cancer", "neoplas", "tumor", "tumour"}
# Clinics and tests are named after cancers.
_PLACE_OR_TEST = re.compile(
    r"\b(cancer|tumou?r|melanoma|sarcoma|leuka?emia\W+lymphoma|lymphoma|leuka?emia|myeloma)( \w+)? (cent[er]{2}|clinic"
    r"|institute|agency|registry|care|unit|service|program|hospital|board|bank|lab|laboratory|pathway|team|mdt"
    r"|panel|profile|markers?|cytometry|immunophenotyping|screening|protocol|checklist)s?\b"
)
_NEGATION = re.compile(
    r"\b(no|not|non|nor|neg\w*|without|free|absen\w+|exclud\w+|r/o|rule|hist\w*y|prior|prev\w+)\b|\?"
)
_SENTENCE_END = re.compile(r"[.;]\s|\n")
_DIAGNOSIS = re.compile(
    r"(?i)oma\b|osis\b(?<!diagnosis)|itis\b|benign|malignant|metastatic|dysplas|leuka?emia|n[a]?evus"
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_IN_NAMES = {"of", "the", "and", "for", "at", "de", "la", "le", "du", "van", "von", "der", "den", "bin", "al", "st"}
_SHORTEST_SENTENCE, _LONGEST_NAME = 4, 7  # In words.


def findings_in(text: str, abbreviations: bool = True) -> set[str]:
    """The stems of the words in `text` that speak of a tumor, whether they affirm it or not.

    Leave out `abbreviations` where a person's initials may stand.
    """
    lowered = text.lower()
    found = set(_FINDING.findall(lowered))
    if found and len(text) < 200:
        found = set(_FINDING.findall(_PLACE_OR_TEST.sub("", lowered)))
    return found.union(_ABBREVIATION.findall(text)) if abbreviations else found


def is_prose(value: str, is_personal: bool = False) -> bool:
    """Whether a value reads as a sentence. In a field for names or addresses, only a sentence on a tumor counts."""
    if " " not in value and "\n" not in value:
        return False
    words = _WORD.findall(value)
    if len(words) >= 3 and findings_in(value, not is_personal):
        return True
    if is_personal or len(words) < _SHORTEST_SENTENCE:
        return False
    return len(words) > _LONGEST_NAME or sum(word.islower() and word not in _IN_NAMES for word in words) >= 2


def sounds_like_a_diagnosis(value: str) -> bool:
    """Whether it has a word of a diagnosis, benign or not, such as no column's name has."""
    return bool(_DIAGNOSIS.search(value))


def adds_a_finding(value: str, text: str, abbreviations: bool = True) -> bool:
    """Whether `value` names a tumor that the report's `text` does not affirm too."""
    if not (named := findings_in(value, abbreviations)):
        return False
    affirmed = _affirmed_findings(text)
    has_cancer = any(not each.endswith(("oma", "tumor", "tumour", "neoplas", "dysplas")) for each in affirmed)
    return bool(named - affirmed - (_GENERAL_FINDINGS if has_cancer else set()))


def is_repeated_in(value: str, text: str) -> bool:
    """Whether the report's `text` has these words already, and in the same sense."""
    if " ".join(value.lower().split()) not in " ".join(text.lower().split()):
        return False
    return _affirmed_findings(value) <= _affirmed_findings(text)


def is_denied_or_past(value: str) -> bool:
    """Whether each tumor that `value` names is denied, asked about or called history."""
    return not _affirmed_findings(value)


@lru_cache(maxsize=2)  # A report's text is asked about once for each value beside it.
def _affirmed_findings(text: str) -> frozenset[str]:
    sentences = (each for each in _SENTENCE_END.split(text) if not _NEGATION.search(each.lower()))
    return frozenset(findings_in("\n".join(sentences)))
