"""Splits a document that holds several reports."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from regdesk.domain.messages import Message, Reason
from regdesk.intake.formats.heading import ANOTHER_REPORTS, REPORT_END, SECTION, Heading, find_headings
from regdesk.intake.statuses import problem_in_document

_HEADING_LINES = 60
_ONCE_IN_A_REPORT = (re.compile(r"(?i)end of (the )?report"), re.compile(r"(?i)^\W*final diagnosis\s*(:|$)"))


@dataclass
class DocumentPart:
    """One report of a document."""

    heading: Heading
    lines: list[int]  # Indices into the document's lines.
    problem: Message | None = None


def split_reports(lines: Sequence[str]) -> list[DocumentPart]:
    """The reports in a document's `lines`, which keep their line ends. Every line is in one of them.

    A report starts where a heading like the first gives other ids. If that may as well be a mention of another
    report, nothing is split, and the report gets a reason for review.
    """
    first_section = next((at for at, line in enumerate(lines) if SECTION.match(line)), len(lines))
    headings = find_headings(lines)
    is_own = bool(headings) and headings[0].first_line < min(first_section, _HEADING_LINES)
    first = headings.pop(0) if is_own else Heading()
    letterhead = [_shape(line) for line in lines[: first.first_line]] if is_own else []
    parts = [current := DocumentPart(first, [])]
    by_accession = {first.accession: current}
    start, known = 0, first
    for heading in headings:
        if not heading.differs_from(known):
            known = known if known.fields else heading
            continue
        cut = _start_of_report(lines, heading, first, letterhead) if is_own else None
        if cut is None or cut <= start:
            current.problem = Reason.SEVERAL_REPORTS()
            continue
        current.lines += range(start, cut)
        if not heading.accession or heading.accession not in by_accession:  # Else it is a later page of that report.
            parts.append(DocumentPart(heading, []))
            by_accession[heading.accession] = parts[-1]
        start, current, known = cut, by_accession[heading.accession], heading
    current.lines += range(start, len(lines))
    for part in parts:
        own = [lines[at] for at in part.lines]
        if not part.heading.accession and any(sum(map(bool, map(x.search, own))) > 1 for x in _ONCE_IN_A_REPORT):
            part.problem = Reason.SEVERAL_REPORTS()
        part.problem = problem_in_document(own) or part.problem
    return parts


def _start_of_report(lines: Sequence[str], heading: Heading, first: Heading, letterhead: Sequence[str]) -> int | None:
    """The line on which the report with this `heading` starts, or None if it may be a mention of another report."""
    is_alike = (bool(heading.accession), bool(heading.patient)) == (bool(first.accession), bool(first.patient))
    top = start = heading.first_line
    while start and top - start < len(letterhead) and _shape(lines[start - 1]) in letterhead:
        start -= 1
    just_above = lines[max(start - 2, 0) : start]
    is_introduced = any(ANOTHER_REPORTS.search(line) or line.rstrip().endswith(":") for line in just_above)
    if not is_alike or not (heading.accession or heading.patient):
        return None
    for at in range(top, max(top - len(letterhead) - 2, 0), -1):
        if lines[at - 1].endswith("\f") and not any(map(SECTION.match, lines[at:top])):
            return at
    if any(any(map(str.isalpha, line)) for line in lines[start:top]):
        return start
    is_marked = len(first.labels) > 1 or any(map(REPORT_END.search, just_above))
    return start if is_marked and heading.labels == first.labels and not is_introduced else None


def _shape(line: str) -> str:
    """What a line of a letterhead has in common from report to report."""
    return re.sub(r"[\d\s]+|:.*", "", line)
