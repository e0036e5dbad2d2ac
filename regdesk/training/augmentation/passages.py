"""Cuts passages that diagnose no cancer out of real reports.

Nearly all real training reports are cancers. Without such passages in the other examples, a model would learn that
sounding like a real report means cancer.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from regdesk.training.data.example import Example
from regdesk.training.data.written_reports import parse_marked_text

_WORD = re.compile(r"[a-z]{3,}")
_DISEASE = re.compile(
    r"(?i)carcin|tumo|malign|neopla|metast|cancer|oma\b|omas\b|invas|invol|infiltr|grade|differen|dyspla|atypi|situ"
    r"|stag|gleason|positive|lesion|mass|\bp?[tnm][0-4x]|\bca\b|signet|mitos|mitot|histolog|[1-9]\d*\s*(/|of|out)"
)
_NEGATED_DISEASE = re.compile(
    r"(?i)(negative for|no evidence of|free of|no) (residual |metastatic )?"
    r"(tumor|malignancy|carcinoma|neoplasm|metastasis)"
)
_BENIGN = re.compile(r"(?i)benign|itis\b|no significant|no patholog|no diagnostic|reactive|fibrocystic|hyperplasia")
_FINDING = re.compile(r"(?i)negative|node|\bno\b|diagnos|unremarkable|normal")


def neutral_passages(reports: Sequence[Example], task_name: str) -> list[str]:
    """Runs of sentences that say nothing of the class, such as handling, fixation and disclaimers.

    A sentence is neutral if it names no disease or finding, and each of its words is used at a like rate in the five
    commonest classes, which rules out organs. Every report must have a label for `task_name`.
    """
    class_sizes = Counter(report.labels[task_name] for report in reports)
    reports_with_word: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for report in reports:
        for word in set(_WORD.findall(report.text.lower())):
            reports_with_word[word][report.labels[task_name]] += 1
    commonest = class_sizes.most_common(5)
    neutral_words = set()
    for word, counts in reports_with_word.items():
        rates = sorted(counts[code] / size for code, size in commonest)
        if rates[-1] < 8 * rates[len(rates) // 2]:
            neutral_words.add(word)

    def is_neutral(sentence: str) -> bool:
        is_diagnostic = _DISEASE.search(sentence) or _BENIGN.search(sentence) or _FINDING.search(sentence)
        return not is_diagnostic and neutral_words.issuperset(_WORD.findall(sentence.lower()))

    runs = (" ".join(run) for report in reports for neutral, run in groupby(_sentences(report), is_neutral) if neutral)
    return sorted({run for run in runs if 12 <= len(run.split()) <= 120})


def benign_passages(reports: Sequence[Example]) -> Iterator[Example]:
    """Yields runs of sentences that state a benign finding and no other, as examples labelled NONE."""

    def names_no_disease(sentence: str) -> bool:
        return not _DISEASE.search(_NEGATED_DISEASE.sub("", sentence))

    for report in reports:
        for is_harmless, run in groupby(_sentences(report), names_no_disease):
            text = " ".join(run)
            if is_harmless and 10 <= len(text.split()) <= 150 and ":" in text and _BENIGN.search(text):
                yield parse_marked_text(text, "NONE")


def _sentences(report: Example) -> list[str]:
    return re.split(r"(?<=\.) ", report.text)
