"""Pieces of real reports, so that sounding real never comes to mean cancer."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from regdesk.training.example import Example
from regdesk.training.starter.corpus import GROUP, labelled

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
_SPREAD = re.compile(r"(?i)node|metast|\bln|n[0-3ox]\b|n[1-3][a-cm]|\d/\d")
_STEP = 16  # Words; a passage is three steps long.
_FINDING = re.compile(r"(?i)negative|node|\bno\b|diagnos|unremarkable|normal")


def neutral_passages(reports: Sequence[Example], task: str = GROUP) -> list[str]:
    """Runs of sentences that name no disease and no organ: handling, fixation, disclaimers."""
    sizes = Counter(report.labels[task] for report in reports)
    usage: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for report in reports:
        for word in set(_WORD.findall(report.text.lower())):
            usage[word][report.labels[task]] += 1
    large = [group for group, _ in sizes.most_common(5)]
    rates = {word: sorted(counts[group] / sizes[group] for group in large) for word, counts in usage.items()}
    everywhere = {word for word, rate in rates.items() if rate[-1] < 8 * rate[len(rate) // 2]}

    def is_neutral(sentence: str) -> bool:
        telling = _DISEASE.search(sentence) or _BENIGN.search(sentence) or _FINDING.search(sentence)
        return not telling and everywhere.issuperset(_WORD.findall(sentence.lower()))

    runs = (" ".join(run) for report in reports for neutral, run in groupby(_sentences(report), is_neutral) if neutral)
    return sorted({run for run in runs if 12 <= len(run.split()) <= 120})


def benign_parts(reports: Sequence[Example]) -> Iterator[Example]:
    """Runs of sentences that state a benign finding and no other."""
    for report in reports:
        runs = groupby(_sentences(report), lambda sentence: not _DISEASE.search(_NEGATED_DISEASE.sub("", sentence)))
        for text in (" ".join(run) for harmless, run in runs if harmless):
            if 10 <= len(text.split()) <= 150 and ":" in text and _BENIGN.search(text):
                yield labelled(text, "NONE")


def passages_on_spread(report: Example) -> list[Example]:
    """Overlapping stretches that mention nodes or metastasis."""
    starts = (at for at in range(0, len(report.words), _STEP) if _SPREAD.search(report[at : at + _STEP].text))
    return [report[max(at - _STEP, 0) : at + 2 * _STEP] for at in starts]


def _sentences(report: Example) -> list[str]:
    return re.split(r"(?<=\.) ", report.text)
