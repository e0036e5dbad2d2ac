"""Finds the ids and date in a document's heading, and where the next report starts in a file of several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from regdesk.domain.messages import Message, Reason
from regdesk.intake.column_names import ACCESSION_VALUE, ColumnKind, squeeze
from regdesk.intake.statuses import gravest_problem, is_unmistakable_status

_NAME = "name"
_DATES = (ColumnKind.COLLECTED, ColumnKind.PROCEDURE_DATE, ColumnKind.LATER_DATE)  # The best first.
_KINDS: dict[object, re.Pattern[str]] = {
    ColumnKind.ACCESSION: re.compile(f"{ColumnKind.ACCESSION.value}|case|specimen|(our|lab)ref(erence)?"),
    ColumnKind.PATIENT: re.compile(f"{ColumnKind.PATIENT.value}|patient"),
    **{kind: re.compile(kind.value) for kind in _DATES},
}
_HINT = re.compile(
    r"(?i)acc|case|spec|n[or]\b|num|#|id\b|ref|[pm][rh]n|urn|nhi|chi|hcn|uli|date|collect|rece|repo|pati"
)
_VALUE = re.compile(
    r"(?<![\w/-])(?!(?:MRN|PHN|URN?|NHI|CHI|HCN|ULI|NO|ID|ACC|CASE|REF) )"
    r"(?:[A-Z]{1,4}[- ]?|[a-z]{1,4}-?)?\d[\w/-]*(?:[.:]\d[\w/-]*)*(?: \d{3,}\b(?![-/.]\d))*"
)
DATE_IN_TEXT = re.compile(
    r"(?i)(?<![\w/-])(\d{1,4}[-/.]\w{1,9}[-/.]\d{2,4}|\d{8}\b|\d\d?\w{0,2} [a-z]{3,9},? \d{2,4}"
    r"|(jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?\w{0,2},? \d{4})"
)
_NAMED = re.compile(r"(?i)\s*(?:patient(?:'s)? name|patient|name) ?:\s*([^\W\d][^\d:\t|]*?)(?:  |\t|\||\w+ ?[:#]|$)")
_STATUS = re.compile(r"(?i)(?:^\s*|\t|  )(?:(?:report|result|case) )?status ?:[ \t]*(\w+(?: \w+)*)")
_SECTION = re.compile(
    r"(?i)\W*(final |path\w* |pre-?op\w* )?(diagnos|clinical|history|gross|macro|micro|comment|"
    r"previous (rep|path|bio|spec|case)|prior)"
)
_ANOTHER_REPORTS = re.compile(r"(?i)\b(previous|prev|prior|earlier|related|outside|original|referring|see|compare)\b")
_END = re.compile(r"(?i)end of (the )?report")
_RULED = re.compile(r"\s*([-=*_#~])\1{9,}\s*")
_SOCIAL_SECURITY = re.compile(r"\d{3}-\d\d-\d{4}")
_HEADING_LINES, _LINES_BETWEEN_FIELDS, _LABEL_WORDS = 60, 8, 4


@dataclass(frozen=True, slots=True)
class _Field:
    line: int
    kind: object  # A ColumnKind, or _NAME.
    label: str
    value: str


@dataclass
class Heading:
    """The labelled values of one heading."""

    fields: list[_Field] = field(default_factory=list)

    @property
    def accession(self) -> str:
        named = [each for each in self.fields if each.kind is ColumnKind.ACCESSION]
        return min(named, key=lambda each: "acc" not in each.label).value if named else ""

    @property
    def patient(self) -> str:
        return self._first(ColumnKind.PATIENT)

    @property
    def date(self) -> str:
        """The collection date, or the nearest thing to it, as it is written."""
        return next(filter(None, map(self._first, _DATES)), "")

    @property
    def ids(self) -> dict[str, str]:
        """What tells this report from another, by label."""
        return {each.label: squeeze(each.value) for each in reversed(self.fields) if each.kind not in _DATES}

    def differs_from(self, other: "Heading") -> bool:
        own, others = self.ids, other.ids
        if shared := own.keys() & others.keys():
            return any(own[label] != others[label] for label in shared)
        return bool(self.patient and self.accession and other.accession) and self.accession != other.accession

    def _first(self, kind: object) -> str:
        return next((each.value for each in self.fields if each.kind is kind), "")


@dataclass
class DocumentPart:
    """One report of a document."""

    heading: Heading
    lines: list[int]  # Indices into the document's lines.
    problem: Message | None = None


def split_reports(lines: Sequence[str]) -> list[DocumentPart]:
    """The reports in a document's `lines`, which keep their line ends. Every line is in one of them.

    A report starts where a heading gives other ids. If that may as well be a mention of another report, nothing is
    split, and the report gets a reason for review.
    """
    first_section = next((at for at, line in enumerate(lines) if _SECTION.match(line)), len(lines))
    headings = list(_headings(lines))
    is_own = bool(headings) and headings[0].fields[0].line < min(first_section, _HEADING_LINES)
    parts = [current := DocumentPart(headings.pop(0) if is_own else Heading(), [])]
    letterhead = [_shape(line) for line in lines[: current.heading.fields[0].line]] if is_own else []
    by_ids = {(current.heading.accession, current.heading.patient): current}
    start, known = 0, current.heading
    for heading in headings:
        if not heading.differs_from(known):
            known = known if known.ids else heading
            continue
        cut = _start_of_report(lines, heading, current.heading, letterhead)
        if cut is None or cut <= start:
            current.problem = Reason.SEVERAL_REPORTS()
            continue
        current.lines += range(start, cut)
        ids = (heading.accession, heading.patient)
        if not heading.accession or ids not in by_ids:  # Else it is a later page of an earlier report.
            parts.append(DocumentPart(heading, []))
            by_ids[ids] = parts[-1]
        start, current, known = cut, by_ids[ids], heading
    current.lines += range(start, len(lines))
    for part in parts:
        part.problem = _status_problem(lines, part) or part.problem or _several_endings(lines, part)
    return parts


def _headings(lines: Sequence[str]) -> Iterator[Heading]:
    """Groups the fields that stand together. Only groups with an id, a name or the first date are given."""
    groups = [Heading()]
    for each in (each for at in range(len(lines)) for each in _fields(lines, at)):
        above = groups[-1].fields
        if above and (
            each.line - above[-1].line > _LINES_BETWEEN_FIELDS
            or any(line.endswith("\f") for line in lines[above[-1].line : each.line])
            or any(each.label == other.label for other in above if each.kind not in _DATES)
            or any(_SECTION.match(line) for line in lines[above[-1].line + 1 : each.line + 1])
        ):
            groups.append(Heading())
        groups[-1].fields.append(each)
    return (group for group in groups if group.ids or (group is groups[0] and group.fields))


def _fields(lines: Sequence[str], at: int) -> Iterator[_Field]:
    line = lines[at].strip()
    if name := _NAMED.match(line):
        yield _Field(at, _NAME, _NAME, name[1])
    if len(line) > 400 or not _HINT.search(line):
        return
    below = lines[at + 1].strip() if at + 1 < len(lines) else ""
    labels, values = (re.split(r"\t+|  +", each) for each in (line, below))
    if len(labels) == len(values) and (len(labels) > 1 or line.endswith(":")) and not _VALUE.search(line):
        line = "\t".join(f"{label.rstrip(':')}: {value}" for label, value in zip(labels, values, strict=True))
    dates = list(DATE_IN_TEXT.finditer(line))
    codes = [each for each in _VALUE.finditer(line) if not any(d.start() < each.end() <= d.end() for d in dates)]
    end_above = 0
    for value in sorted([*dates, *codes], key=re.Match.start):
        before, end_above = line[end_above : value.start()], value.end()
        kind, label = _label(before)
        if kind and _fits(kind, label, value):
            yield _Field(at, kind, label, value[0])


def _label(before: str) -> tuple[object, str]:
    """The kind and the label that the text `before` a value ends in, unless it is running text."""
    segment = re.split(r"\t|  |[|;]|(?<=\w{4})\. ", before.rstrip(" \t:.-"))[-1]
    words = segment.split()
    if _ANOTHER_REPORTS.search(segment):
        return None, ""
    for count in range(min(len(words), _LABEL_WORDS), 0, -1):
        label, others = squeeze(" ".join(words[-count:])), words[:-count]
        if kind := next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(label)), None):
            in_a_sentence = others and (others[-1].islower() or words[-count].islower())
            is_of_birth = kind in _DATES and re.search(r"(?i)birth|print|dob|born", " ".join(others[-1:]))
            return (None, "") if in_a_sentence or is_of_birth else (kind, label)
    return None, ""


def _fits(kind: object, label: str, value: re.Match[str]) -> bool:
    if kind in _DATES:
        return value.re is DATE_IN_TEXT
    if label in ("case", "specimen"):
        return bool(ACCESSION_VALUE.fullmatch(value[0]))
    digits = sum(map(str.isdecimal, value[0]))
    if kind is ColumnKind.ACCESSION:
        return digits >= 3
    return digits >= 1 + 3 * (label == "patient") and not _SOCIAL_SECURITY.fullmatch(value[0])


def _start_of_report(lines: Sequence[str], heading: Heading, above: Heading, letterhead: Sequence[str]) -> int | None:
    """The line on which the report with this `heading` starts, or None if it may be a mention of another report."""
    first = start = heading.fields[0].line
    while start and first - start < len(letterhead) and _shape(lines[start - 1]) in letterhead:
        start -= 1
    for at in range(first, max(first - len(letterhead) - 2, 0), -1):
        if lines[at - 1].endswith("\f") and not any(_SECTION.match(line) for line in lines[at:first]):
            return at if heading.accession or heading.patient else None
    just_above = lines[max(start - 3, 0) : start]
    if not (heading.accession or heading.patient) or any(map(_ANOTHER_REPORTS.search, lines[start - 1 : start])):
        return None
    is_marked = any(map(str.strip, lines[start:first])) or any(
        _END.search(x) or _RULED.fullmatch(x) for x in just_above
    )
    labels, labels_above = ({each.label for each in one.fields} for one in (heading, above))
    is_whole = (heading.accession and heading.patient) or (len(labels) > 1 and labels == labels_above)
    return start if is_marked or is_whole else None


def _shape(line: str) -> str:
    """What a line of a letterhead has in common from report to report."""
    return re.sub(r"[\d\s]+|:.*", "", line)


def _status_problem(lines: Sequence[str], part: DocumentPart) -> Message | None:
    statuses = []
    for line in (lines[at] for at in part.lines[:_HEADING_LINES]):
        if _SECTION.match(line):
            break
        statuses += _STATUS.findall(line) or [line] * is_unmistakable_status(line.strip(" *-=#\r\n"))
    return gravest_problem(statuses)


def _several_endings(lines: Sequence[str], part: DocumentPart) -> Message | None:
    """With no ids to tell reports apart, a second "End of report" is all that shows that there are two."""
    endings = [at for at in part.lines if _END.search(lines[at])]
    is_unclear = not part.heading.accession and any(later > earlier + 1 for earlier, later in pairwise(endings))
    return Reason.SEVERAL_REPORTS() if is_unclear else None
