"""Reads the model-written, model-labelled reports that ship in resources/written, whose README gives the format."""

import re
from collections.abc import Iterator
from pathlib import Path

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, UNDETERMINED
from regdesk.paths import RESOURCES
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, SCREEN_CHANNEL, Example
from regdesk.training.data.screen import CLEAR, SCREEN, UNREADABLE_CLASSES

WRITTEN_FOLDER = RESOURCES / "written"
_BRACKETS = re.compile(r"(\[\[|\]\](?!\])|\{\{|\}\})")
# The reports in layout/ also code each tumor, and number the marks of all tumors but the first.
_TUMOR_CODING = re.compile(r"(?m)^@T .*\n|(?<=\[\[)\d+:")
_OPENING = {"[[": 1 << DIAGNOSIS_CHANNEL, "{{": 1 << METASTASIS_CHANNEL}
_CLOSING = {"]]": 1 << DIAGNOSIS_CHANNEL, "}}": 1 << METASTASIS_CHANNEL}
# The screen's evidence has no brackets of its own. For these classes it is the evidence of another channel.
_SCREEN_EVIDENCE = {
    "hedged": DIAGNOSIS_CHANNEL,
    "borderline": DIAGNOSIS_CHANNEL,
    "two_cancers": DIAGNOSIS_CHANNEL,
    "uncertain_spread": METASTASIS_CHANNEL,
}


def parse_marked_text(marked_text: str, group: str, metastasis: str = "negative", screen: str = CLEAR) -> Example:
    """Makes an example from a text with `[[...]]` around the diagnosis, and `{{...}}` around evidence on metastasis.

    The other arguments are its labels for the tumor group, metastasis and the screen. The brackets leave the text,
    and become marks on the words between them.
    """
    if group not in TUMOR_GROUP.classes or metastasis not in (*METASTASIS.classes, UNDETERMINED):
        raise ValueError(f"Unknown labels: {group} {metastasis}")
    if screen not in SCREEN.classes:
        raise ValueError(f"Unknown flag: {screen}")
    if metastasis == UNDETERMINED:
        screen = "uncertain_spread"
    screen_evidence = 1 << _SCREEN_EVIDENCE[screen] if screen in _SCREEN_EVIDENCE else 0
    words, marks, open_marks = [], [], 0
    for marked_word in marked_text.split():
        word, mark = "", 0
        for piece in _BRACKETS.split(marked_word):
            if piece in _OPENING:
                open_marks |= _OPENING[piece]
            elif piece in _CLOSING:
                open_marks &= ~_CLOSING[piece]
            elif piece:
                word += piece
                mark |= open_marks
        if mark & screen_evidence:
            mark |= 1 << SCREEN_CHANNEL
        if word:
            words.append(word)
            marks.append(mark)
    if screen in UNREADABLE_CLASSES:
        return Example(words, bytes(marks), {SCREEN.name: screen})
    return Example(words, bytes(marks), {TUMOR_GROUP.name: group, METASTASIS.name: metastasis, SCREEN.name: screen})


def read_written(folder: Path) -> list[Example]:
    """Every report in the .txt files of `folder`, such as `WRITTEN_FOLDER / "train"`, in a fixed order."""
    return [example for path in sorted(folder.glob("*.txt")) for example in _read_file(path)]


def _read_file(path: Path) -> Iterator[Example]:
    for entry in re.split(r"(?m)^@@ ", path.read_text(encoding="utf-8"))[1:]:
        labels, _, text = entry.partition("\n")
        yield parse_marked_text(_TUMOR_CODING.sub("", text), *labels.split())
