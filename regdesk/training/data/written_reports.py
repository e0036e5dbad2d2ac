"""Reads the model-written, model-labelled reports that ship in resources/written, whose README gives the format."""

import re
from collections.abc import Iterator
from pathlib import Path

from regdesk.domain.task import METASTASIS, TUMOR_GROUP, UNDETERMINED
from regdesk.inference.words import split_words
from regdesk.paths import RESOURCES
from regdesk.training.data.example import DIAGNOSIS_CHANNEL, METASTASIS_CHANNEL, SCREEN_CHANNEL, Example
from regdesk.training.data.kinds import as_structured
from regdesk.training.data.screen import CLEAR, SCREEN, UNREADABLE_CLASSES

WRITTEN_FOLDER = RESOURCES / "written"
# A space just inside a bracket only parts it from a tick box.
_BRACKETS = re.compile(r"(\[\[|\{\{) ?| ?(\]\](?!\])|\}\})")
# Some reports also code each tumor, and number the marks of all tumors but the first.
_TUMOR_CODING = re.compile(r"(?m)^@T .*\n|(?<=\[\[)\d+:")
_CHANNELS = {"[[": DIAGNOSIS_CHANNEL, "]]": DIAGNOSIS_CHANNEL, "{{": METASTASIS_CHANNEL, "}}": METASTASIS_CHANNEL}
# The kinds of file whose reports turn on layout or logic.
_STRUCTURED_FILES = {
    "addenda",
    "history",
    "implied",
    "near_twins",
    "structured",
    "synoptic",
    "tables",
    "ticks",
    "tricky",
}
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
    text, spans = _remove_brackets(marked_text)
    words = split_words(text)
    marks = bytearray(len(words))
    for channel, first, stop in spans:
        bits = 1 << channel | (_SCREEN_EVIDENCE.get(screen) == channel) << SCREEN_CHANNEL
        marks[first:stop] = (mark | bits for mark in marks[first:stop])
    if screen in UNREADABLE_CLASSES:
        return Example(words, bytes(marks), {SCREEN.name: screen})
    return Example(words, bytes(marks), {TUMOR_GROUP.name: group, METASTASIS.name: metastasis, SCREEN.name: screen})


def _remove_brackets(marked_text: str) -> tuple[str, list[tuple[int, int, int]]]:
    """The plain text, and for each pair of brackets its channel, and the start and stop of its words."""
    text, spans, position, first_words = "", [], 0, {}
    for bracket in _BRACKETS.finditer(marked_text):
        text += marked_text[position : bracket.start()]
        position = bracket.end()
        if opening := bracket[1]:
            first_words[_CHANNELS[opening]] = len(f"{text}x".split()) - 1  # The bracket may stand inside a word.
        elif (channel := _CHANNELS[bracket[2]]) in first_words:
            spans.append((channel, first_words.pop(channel), len(text.split())))
    return text + marked_text[position:], spans


def read_written(folder: Path) -> list[Example]:
    """Every report in the .txt files of `folder`, such as `WRITTEN_FOLDER / "train"`, in a fixed order."""
    return [example for path in sorted(folder.glob("*.txt")) for example in _read_file(path)]


def _read_file(path: Path) -> Iterator[Example]:
    for entry in re.split(r"(?m)^@@ ", path.read_text(encoding="utf-8"))[1:]:
        labels, _, text = entry.partition("\n")
        report = parse_marked_text(_TUMOR_CODING.sub("", text), *labels.split())
        yield as_structured(report) if path.stem.rpartition("_")[0] in _STRUCTURED_FILES else report
