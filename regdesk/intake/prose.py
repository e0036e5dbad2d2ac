"""Tells words that may be part of a report from the codes, names and numbers that stand beside it.

Readers use this on whatever they do not know, so that no such text is dropped unseen. It never codes a report.
Some functions take `is_personal`, for a field of names, addresses or initials, where only unmistakable words count.
"""

import re
from functools import lru_cache

_FINDING = re.compile(
    r"carcino|sarcom|melanom|lymphom|leuka?emi|myelom(?=a|o)|blastom|gliom|metasta|dysplas|in.situ|myeloprolif"
    r"|lymphoprolif|polycyth|thrombocyth|myelofibros|mastocytos|histiocytos|fungoides|malignan|c[aá]ncer|neoplas|tumou?r"
    r"|maligna\b|gleason(?=\W+(?:score|grade|sum|\d))|(?:hodgkin|paget)(?=\S* dis)|\bmets\b"
    r"|(?:semin|germin|cyt|theli|ningi|thym|terat|chord|pendym|schwann|neur|hepat|nephr|ganglion|pharyngi|cylindr)oma"
    r"|(?:adeno ?|(?<=invasive )|(?<=squamous )|(?<=ductal )|(?<=cell ))ca\b"
    r"|\bm-?[89]\d{3}/?[2369]\b|\b[89]\d{3}/[236]\b"
)
_ABBREVIATIONS = {
    "carcino": r"[BHRST]CC|[DL]?CIS|I[DL]C|N?SCLC",
    "leukemi": "C[LM]L|AML|[BT]-ALL",
    "lymphom": "DLBCL|NHL",
    "malignan": r"MDS|GIST|GBM|NET G[123]|B5[abc]|HSIL|CIN ?(?:3|III)",
}
_ABBREVIATION = re.compile("|".join(rf"\b(?P<{stem}>{each})\b" for stem, each in _ABBREVIATIONS.items()))
_SAME_STEM = {"leukaemi": "leukemi", "tumour": "tumor", "cáncer": "cancer", "mets": "metasta"}
_ANY_TUMOR = {"cancer", "neoplas", "tumor"}  # Places, tests and specimens are named after these too.
_PLACE_OR_TEST = re.compile(
    r"\b(cancer|tumou?r|melanoma|sarcoma|leuka?emia\W+lymphoma|lymphoma|leuka?emia|myeloma)( \w+)? (cent[er]{2}|clinic"
    r"|institute|agency|registry|care|unit|service|program|hospital|board|bank|lab|laboratory|pathway|team|mdt"
    r"|panel|profile|markers?|cytometry|immunophenotyping|screening|protocol|checklist)s?\b"
)
_CLINICAL = re.compile(
    r"\b(nodes?|margins?|positive|negative|benign|invasi\w+|biopsy|stains?|atypi\w+|cells|tissue|mucosa|levels|involved"
    r"|[a-z]{4,}(itis|osis|ectomy|plasia)|(aden|lip|granul|papill|fibr|angi|my)oma)\b"
)
_VERB = re.compile(r"\b(is|are|was|were|shows?|seen|found|present|identified|reveals?|confirm\w*|contains?|arising)\b")
_DENIES_WHAT_FOLLOWS = re.compile(
    r"\b(no(?! special)|not|nor|neg\w* for|without|free (of|from)|absence|exclude|r/o|rule|history|h/o|prior|previous"
    r"|known|query|suspected|2ww|screening)\b|\?|\bnon.(?=neoplas|malignan|cancer|tumo)"
)
_DENIES_WHAT_PRECEDES = re.compile(
    r"\?|(:|\t| is| was| are)\W*(no\b(?! special)|not\b|neg|absent|excluded)| not (seen|id|pres)"
)
_CLAUSE_END = re.compile(r"[.;]\s|\n| but ")
_DIAGNOSIS = re.compile(r"(?i)oma\b|osis\b(?<!diagnosis)|itis\b|benign|malignant|metastatic|dysplas|leuka?emia|na?evus")
_WORD = re.compile(r"[^\W\d_]{2,}")
_IN_NAMES = {"of", "the", "and", "for", "at", "de", "da", "dos", "la", "le", "du", "van", "von", "der", "den", "bin"}


def findings_in(text: str, is_personal: bool = False) -> set[str]:
    """The stems of the words in `text` that speak of a tumor, whether they affirm it or not."""
    lowered = text.lower()
    found = set(_FINDING.findall(lowered))
    if found and len(text) < 200:
        found = set(_FINDING.findall(_PLACE_OR_TEST.sub("", lowered)))
    stems = set(map(_stem, found))
    if is_personal:
        return stems if stems and _VERB.search(lowered) else stems - _ANY_TUMOR
    return stems.union(match.lastgroup or "" for match in _ABBREVIATION.finditer(text))


def is_prose(value: str, is_personal: bool = False) -> bool:
    """Whether a value reads as a sentence, or as a pathologist's phrase."""
    if " " not in value and "\n" not in value:
        return False
    words = _WORD.findall(value)
    if len(words) < 3 or findings_in(value, is_personal):
        return len(words) >= 3
    if is_personal:
        return False
    lowered = value.lower()
    if _CLINICAL.search(lowered) or (len(words) > 3 and _VERB.search(lowered)):
        return True
    small = sum(word.islower() and word not in _IN_NAMES for word in words)
    return small >= 3 and (small < len(words) or len(words) > 5)  # A name may be typed all in small letters.


def is_statement(value: str) -> bool:
    """Whether a value states something, as opposed to naming it."""
    return bool(_VERB.search(value.lower())) or ": " in value or value.endswith(".")


def sounds_like_a_diagnosis(value: str) -> bool:
    """Whether it has a word of a diagnosis, benign or not, such as no column's name has."""
    return bool(_DIAGNOSIS.search(value))


def adds_a_finding(value: str, text: str, is_personal: bool = False) -> bool:
    """Whether `value` affirms a tumor that the report's `text` does not affirm too."""
    if not (named := findings_in(value, is_personal)):
        return False
    if not is_statement(value):  # In a whole sentence, a "no" or a "prior" may be about something else.
        named &= _affirmed_findings(value)
    affirmed = _affirmed_findings(text)
    has_cancer = bool(affirmed - {"tumor", "neoplas", "dysplas"})
    return bool(named - affirmed - ({*_ANY_TUMOR, "malignan"} if has_cancer else set()))


def is_repeated_in(value: str, text: str) -> bool:
    """Whether the report's `text` has these words already, and in the same sense."""
    if " ".join(value.lower().split()) not in " ".join(text.lower().split()):
        return False
    affirmed = _affirmed_findings(value)
    return not affirmed or affirmed <= _affirmed_findings(text)


def is_denied_or_past(value: str) -> bool:
    """Whether each tumor that `value` names is denied, asked about or called history."""
    return not _affirmed_findings(value)


def _stem(found: str) -> str:
    if found[-1].isdecimal():  # A morphology code.
        return "malignan"
    return "carcino" if found.endswith("ca") else _SAME_STEM.get(found, found)


@lru_cache(maxsize=4)  # A report's text is asked about once for each value beside it.
def _affirmed_findings(text: str) -> frozenset[str]:
    affirming = []
    for clause in _CLAUSE_END.split(text):
        lowered = clause.lower()
        if not _DENIES_WHAT_PRECEDES.search(lowered):
            denial = _DENIES_WHAT_FOLLOWS.search(lowered)
            affirming.append(clause[: denial.start()] if denial else clause)
    return frozenset(findings_in("\n".join(affirming)))
