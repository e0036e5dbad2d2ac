"""Reads the public real reports that the starter trains on. They do not ship with regdesk."""

import csv
import hashlib
import re
import zlib
from pathlib import Path

from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.training.data.example import FOCUS_CHANNELS, METASTASIS_CHANNEL, Example
from regdesk.training.data.screen import CLEAR, SCREEN
from regdesk.training.data.written_reports import WRITTEN_FOLDER

# Model-made metastasis labels and evidence spans, by the digest of a report's text. The folder's README has the format.
_ANNOTATIONS_FILE = WRITTEN_FOLDER / "real_spread.txt"
_HINT_MARK = 1 << FOCUS_CHANNELS  # In no channel: such words give metastasis away, but are no evidence of it alone.
# Some reports were stamped with their ICD-O codes by a later coder.
_ICDO_CODE = re.compile(r"(?i)\bICD\W*[O0]|[89]\d{3}/[0-3]|\bC\d\d\.\d")
_FOLDS, _HELD_OUT_FOLD = 8, 3  # Of hospitals. This fold has the common groups, and leaves the rare ones to training.


def read_real(path: Path) -> tuple[list[Example], list[Example]]:
    """Reads a CSV of hospital, text, tumor_group and metastasis into training examples and held-out hospitals' ones.

    An annotated report takes its metastasis label from the annotation, and not from the file.
    """
    lines = _ANNOTATIONS_FILE.read_text(encoding="utf-8").splitlines()
    annotations = {digest: annotation for digest, *annotation in map(str.split, lines)}
    training: list[Example] = []
    held_out: list[Example] = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            report = Example.from_text(row["text"], {TUMOR_GROUP.name: row[TUMOR_GROUP.name], SCREEN.name: CLEAR})
            annotation = annotations.get(text_digest(row["text"]), [row[METASTASIS.name]])
            is_held_out = zlib.crc32(row["hospital"].encode()) % _FOLDS == _HELD_OUT_FOLD
            (held_out if is_held_out else training).append(_without_codes(_with_metastasis(report, *annotation)))
    return training, held_out


def text_digest(text: str) -> str:
    """Identifies a report in the annotations, whatever its white space."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:12]


def _with_metastasis(report: Example, label: str, *spans: str) -> Example:
    """Adds the `label`, if it is a class, and marks `spans` of words: "10-14" for evidence, "~10-14" for a hint."""
    if label not in METASTASIS.classes:
        return report
    marks = bytearray(report.marks)
    for span in spans:
        start, stop = map(int, span.lstrip("~").split("-"))
        marks[start:stop] = [_HINT_MARK if span.startswith("~") else 1 << METASTASIS_CHANNEL] * (stop - start)
    return Example(report.words, bytes(marks), {**report.labels, METASTASIS.name: label})


def _without_codes(report: Example) -> Example:
    return report.select_words([index for index, word in enumerate(report.words) if not _ICDO_CODE.search(word)])
