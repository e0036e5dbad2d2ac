"""Reads the written reports and the public real ones as training examples."""

import csv
import hashlib
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, UNDETERMINED
from regdesk.training.example import CAUTION, DIAGNOSIS, FOCUS_CHANNELS, SPREAD, Example
from regdesk.training.starter.screen import CLEAR, SCREEN, UNREADABLE

GROUP, SPREADING, FLAG = TUMOR_GROUP.name, METASTASIS.name, SCREEN.name
_MARK = re.compile(r"(\[\[|\]\](?!\])|\{\{|\}\})")
_BITS = {"[[": 1 << DIAGNOSIS, "]]": 1 << DIAGNOSIS, "{{": 1 << SPREAD, "}}": 1 << SPREAD}
_HINT = 1 << FOCUS_CHANNELS  # Gives metastasis away, but is no evidence of it alone.
_FOLDS, _HELD_OUT_FOLD = 8, 3  # Of hospitals. This fold has the common groups, and leaves the rare ones to training.


def labelled(marked_text: str, group: str, metastasis: str = "negative", flag: str = CLEAR) -> Example:
    """An example from text in the written reports' format."""
    if group not in TUMOR_GROUP.classes or metastasis not in (*METASTASIS.classes, UNDETERMINED):
        raise ValueError(f"Unknown labels: {group} {metastasis}")
    if flag not in SCREEN.classes:
        raise ValueError(f"Unknown flag: {flag}")
    if metastasis == UNDETERMINED:
        flag = "uncertain_spread"
    cautioning = {"hedged": DIAGNOSIS, "borderline": DIAGNOSIS, "two_cancers": DIAGNOSIS, "uncertain_spread": SPREAD}
    words, marks, open_marks = [], [], 0
    for marked_word in marked_text.split():
        word, mark = "", 0
        for piece in _MARK.split(marked_word):
            if piece in _BITS:
                open_marks = open_marks | _BITS[piece] if piece in ("[[", "{{") else open_marks & ~_BITS[piece]
            elif piece:
                word, mark = word + piece, mark | open_marks
        if word:
            words.append(word)
            marks.append(mark | (flag in cautioning and mark >> cautioning[flag] & 1) << CAUTION)
    labels = {FLAG: flag} if flag in UNREADABLE else {GROUP: group, SPREADING: metastasis, FLAG: flag}
    return Example(words, bytes(marks), labels)


def read_written(folder: Path) -> list[Example]:
    return [example for path in sorted(folder.glob("*.txt")) for example in _read_written_file(path)]


def _read_written_file(path: Path) -> Iterator[Example]:
    for entry in re.split(r"(?m)^@@ ", path.read_text(encoding="utf-8"))[1:]:
        labels, _, text = entry.partition("\n")
        yield labelled(text, *labels.split())


def read_real(path: Path, readings: Path) -> tuple[list[Example], list[Example]]:
    """The reports to train on, and those of held-out hospitals."""
    by_digest = {digest: rest for digest, *rest in map(str.split, readings.read_text(encoding="utf-8").splitlines())}
    training: list[Example] = []
    held_out: list[Example] = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            report = Example.unmarked(row["text"], {GROUP: row[GROUP], FLAG: CLEAR})
            is_held_out = zlib.crc32(row["hospital"].encode()) % _FOLDS == _HELD_OUT_FOLD
            reading = by_digest.get(text_digest(row["text"]), [row[SPREADING]])
            (held_out if is_held_out else training).append(_as_read(report, *reading))
    return training, held_out


def text_digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:12]


def _as_read(report: Example, label: str, *spans: str) -> Example:
    if label not in METASTASIS.classes:
        return report
    marks = bytearray(report.marks)
    for span in spans:
        start, stop = map(int, span.lstrip("~").split("-"))
        marks[start:stop] = [_HINT if span.startswith("~") else 1 << SPREAD] * (stop - start)
    return Example(report.words, bytes(marks), {**report.labels, SPREADING: label})
