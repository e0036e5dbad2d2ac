"""Finds the patient's name, birth date and sex in a document's heading, and the time at which the lab issued it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from regdesk.domain.dates import DateOrder
from regdesk.domain.identity.details import Detail, detail_of_label, name_from, read_name, says_patient
from regdesk.domain.versions.lab_time import latest_time, read_time
from regdesk.intake.formats.heading import ANOTHER_REPORTS, DATE_IN_TEXT, SECTION

_HEADING_LINES = 60
_CELL_BREAK = re.compile(r" *[\t|;]\s*|  +")
_LABEL = re.compile(
    r"(?i)(?<![\w'’/])(patient(?:['’]?s)? name|name of patient|(?:last|first|family|given) names?|surname|forenames?"
    r"|patient|name|date of birth|birth ?date|d\.?o\.?b\.?|born|(?:age ?/ ?)?(?:sex|gender)(?: ?/ ?age)?)"
    r"(?:\s*:|(?<=dob) |(?<=birth) |(?<=born) )"
)
_NEXT_LABEL = re.compile(
    r"(?i)[ ,(]+(?:(?:mrn|dob|phn|urn|nhi|nhs|id|age|sex)\b|(?:(?:hospital|patient|lab|case|accession|specimen|record"
    r"|medical|date|of|collection|report|birth|first|given) )*[\w#.]+ ?[:#]|\d)"
)
# The end of what stands before a label. Any word before a bare "Name" says whose it is, as in "Hospital Name".
_BEFORE_OTHERS = re.compile(r"(?i)(\b(physician|doctor|dr|surgeon|clinician|pathologist|kin)|\w['’]s)\W*$")
_BEFORE_OTHERS_NAME = re.compile(r"(?i)\b(?!(pt|pat|full|male|female)\b)[a-z]{2,}\.? *$")
_ISSUED = re.compile(
    r"(?i)\b(report(ed| date)|date of report|sign|verified|authori[sz]ed|issued|amend|correct|addend|revis)"
)


def heading_details(lines: Sequence[str]) -> tuple[str, str, str]:
    """The name, and the birth date and sex as they are written, from the lines above a report's first section."""
    heading = [line.strip() for line in takewhile(lambda line: not SECTION.match(line), lines[:_HEADING_LINES])]
    values: dict[Detail, str] = {}
    labelled = _labelled_values([line for line in heading if any(map(str.isalnum, line))])
    for label, value in sorted(labelled, key=lambda each: not says_patient(each[0])):
        detail = detail_of_label(re.sub(r"(?i)age ?/|/ ?age", "", label))
        if detail is Detail.BIRTH_DATE:
            value = date[0] if (date := DATE_IN_TEXT.match(value)) else ""
        elif detail is Detail.SEX:
            value = sex[0] if (sex := re.search(r"(?i)(?<![a-z])(f|m|female|male)\b", value[:14])) else ""
        else:
            value = _NEXT_LABEL.split(value, maxsplit=1)[0]
            value = "" if re.match(r"(?i)dr\b", value) else read_name(value)
        if detail and value:
            values.setdefault(detail, value)
    return name_from(values), values.get(Detail.BIRTH_DATE, ""), values.get(Detail.SEX, "")


def issued_time(lines: Sequence[str], order: DateOrder | None) -> str:
    """The latest time that the report gives for its signing, or for an addendum or a correction."""
    times = []
    for at in (at for at, line in enumerate(lines) if _ISSUED.search(line)):
        line, end_above = lines[at], 0
        if not DATE_IN_TEXT.search(line):  # The signer and the date may stand below.
            line = " ".join(each.strip() for each in lines[at : at + 2])
        for date in DATE_IN_TEXT.finditer(line):
            before, end_above = line[end_above : date.start()], date.end()
            if _ISSUED.search(before) and not ANOTHER_REPORTS.search(before):
                clock = re.match(r"(?i),? +(?:at )?(\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?)", line[date.end() :])
                times.append(read_time(f"{date[0]} {clock[1] if clock else ''}", order))
    return latest_time(times)


def _labelled_values(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each label of a detail with what follows it, or with the cell below it in a row of bare labels."""
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        cells, cells_below = (_CELL_BREAK.split(each.strip("| ")) for each in (line, below))
        is_row_of_labels = all(each.endswith(":") or ":" not in each for each in cells) and ":" not in below
        if is_row_of_labels and len(cells) == len(cells_below) > 2 and not any(map(str.isdecimal, line)):
            yield from (
                (label, value) for label, value in zip(cells, cells_below, strict=True) if detail_of_label(label)
            )
            continue
        if len(cells) == 2 and detail_of_label(cells[0]) and ":" not in line:
            yield cells[0], cells[1]
        for label in _LABEL.finditer(line):
            before = _CELL_BREAK.split(line[: label.start()])[-1]
            if not (_BEFORE_OTHERS_NAME if label[1].lower() == "name" else _BEFORE_OTHERS).search(before):
                value = _CELL_BREAK.split(line[label.end() :].strip() or (below if len(cells) == 1 else ""))[0]
                yield label[1], "" if re.match(r"[\w #]+:", value) and value.count(" ") < 2 else value
