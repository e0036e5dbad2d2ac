"""Finds the labelled ids and dates in a document's lines, and groups those that make up one heading."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from regdesk.intake.column_names import ACCESSION_VALUE, SOCIAL_SECURITY_VALUE, ColumnKind, squeeze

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
_LETTERS = r"(?!(?:MRN|PHN|URN?|NHI|CHI|HCN|ULI|NO|ID|ACC|CASE|REF|DOB|AGE|SSN|DATE) )[A-Z]{1,4} "
_CODE = r"(?=[^\s|;]*\d)[\w(][\w/:,.()-]*(?<![:,.])"
# An id may have spaces in it, as "2025 SP 1234" has. What follows it may be a date, a time or an age.
_VALUE = re.compile(
    rf"(?<![^\s|;])(?:{_LETTERS})?{_CODE}"
    rf"(?: (?:- |{_LETTERS})?\d{{2,}}\b(?![-/.:]\d| ?[yY]| [MF]\b| [A-Z][a-z]{{2}}\b))*"
)
DATE_IN_TEXT = re.compile(
    r"(?i)(?<![\w/:.-])(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:\d{1,4}([-/.])(?:\d\d?|[a-z]{3,9})\1\d{2,4}"
    r"|(?:19|20)\d{6}|\d\d?(?:st|nd|rd|th)? ?MONTH,? ?\d{2,4}|MONTH \d\d?\w{0,2},? \d{4})\b".replace(
        "MONTH", r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*\.?"
    )
)
_NAMED = re.compile(r"(?i)\s*(?:patient(?:'s)? name|patient|name) ?:\s*(?!dr\b)([^\W\d_]{2,})(?![\w-]*\d)")
SECTION = re.compile(
    r"(?i)\W*(?:(?:final|path\w*|pre-?op\w*|microscopic) )?(?:diagnos[ie]s|history|gross|macro\w*|micro(?:scop\w+)?"
    r"|comments?|addendum|clinical(?: history| details| data| information)?|(?:previous|prior) (?:report|path|bio)\w*)"
    r"(?: description| examination)?\s*(?::(?![^\t]*\t[^\t]*\w:)|$)"
)
ANOTHER_REPORTS = re.compile(r"(?i)\b(previous|prev|prior|earlier|related|outside|original|referring|see|compare)\b")
_NOT_THE_REPORTS = re.compile(r"(?i)\b(clia|signed|authori[sz]ed|verified|printed)\b")
REPORT_END = re.compile(r"(?i)end of (the )?report|^\s*([-=*_#~])\2{9,}\s*$")
_LINES_BETWEEN_FIELDS, _LABEL_WORDS = 8, 4


@dataclass(frozen=True, slots=True)
class _Field:
    line: int
    kind: object  # A ColumnKind, or _NAME.
    label: str
    value: str


@dataclass
class Heading:
    """The labelled values that stand together."""

    fields: list[_Field] = field(default_factory=list)

    @property
    def first_line(self) -> int:
        return self.fields[0].line

    @property
    def labels(self) -> set[str]:
        return {each.label for each in self.fields}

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

    def differs_from(self, other: "Heading") -> bool:
        """Whether the two seem to head different reports. A later page may spell an id or a name a little otherwise."""
        for kind in (ColumnKind.ACCESSION, ColumnKind.PATIENT, _NAME, ColumnKind.COLLECTED):
            own, others = ({_id_key(each.value) for each in one.fields if each.kind is kind} for one in (self, other))
            if own and others:
                if own.isdisjoint(others):
                    return True
                if kind is ColumnKind.ACCESSION:
                    return False
        return False

    def _first(self, kind: object) -> str:
        return next((each.value for each in self.fields if each.kind is kind), "")


def find_headings(lines: Sequence[str]) -> list[Heading]:
    """Every group of fields, in order. `lines` keep their line ends."""
    groups: list[Heading] = []
    for each in (each for at in range(len(lines)) for each in _fields(lines, at)):
        if not groups or _starts_a_group(lines, groups[-1], each):
            groups.append(Heading())
        groups[-1].fields.append(each)
    return groups


def _id_key(value: str) -> str:
    """Without leading zeros, or the letter of a specimen part."""
    return re.sub(r"^0+|(?<=\d{3})[a-z]\d?$", "", squeeze(value))


def _starts_a_group(lines: Sequence[str], group: Heading, following: _Field) -> bool:
    above = group.fields[-1].line
    if following.kind == _NAME and group.labels == {_NAME} and following.line == above + 1:
        return False  # The first is then the requester's.
    if following.line - above > _LINES_BETWEEN_FIELDS or following.label in group.labels:
        return True
    between = lines[above + 1 : following.line]
    return any(line.endswith("\f") for line in lines[above : following.line]) or any(
        SECTION.match(line) or (REPORT_END.search(line) and group.accession) for line in between
    )


def _fields(lines: Sequence[str], at: int) -> Iterator[_Field]:
    line = lines[at].strip()
    if name := _NAMED.match(line):
        yield _Field(at, _NAME, _NAME, name[1])
    if len(line) > 400 or not _HINT.search(line) or re.search(r"(?i)\bsigned\b", line):
        return
    line = re.sub(r"(?<=[A-Za-z]{2}[:#])(?=\S)|(?<= #)(?=\S)", " ", _with_values_below(line, lines[at + 1 : at + 3]))
    dates = list(DATE_IN_TEXT.finditer(line))
    codes = [each for each in _VALUE.finditer(line) if not any(d.start() < each.end() <= d.end() for d in dates)]
    end_above = 0
    for value in sorted([*dates, *codes], key=re.Match.start):
        before, end_above = line[end_above : value.start()], value.end()
        kind, label = _label(before)
        if kind and _fits(kind, label, value):
            # An id with a hyphen in it is whole, whatever number comes next.
            is_whole = kind not in _DATES and re.match(r"\w+-\w+ ", value[0])
            yield _Field(at, kind, label, value[0].split()[0] if is_whole else value[0])


def _with_values_below(line: str, following: Sequence[str]) -> str:
    """A line of bare labels, as in the top row of a table, with the values from the line below put beside them."""
    below = next((each.strip() for each in following if any(map(str.isalnum, each))), "")
    labels, values = (re.split(r" *[\t|]\s*|  +", each.strip(" |")) for each in (line, below))
    if len(labels) != len(values) or _VALUE.search(line) or not (len(labels) > 1 or line.endswith(":")):
        return line
    pairs = ((label.rstrip(":"), value) for label, value in zip(labels, values, strict=True))
    return "\t".join(f"{label}: {value}" for label, value in pairs if _label(label)[1] == squeeze(label))


def _label(before: str) -> tuple[object, str]:
    """The kind and the label that the text `before` a value ends in, unless it is running text."""
    segment = re.split(r"\t|  |[|;]|(?<=\w{4})\. ", before.rstrip(" \t:.-|"))[-1]
    words, has_colon = segment.split(), before.rstrip().endswith(":")
    if ANOTHER_REPORTS.search(segment) or _NOT_THE_REPORTS.search(segment):
        return None, ""
    for count in range(min(len(words), _LABEL_WORDS), 0, -1):
        label, others = squeeze(" ".join(words[-count:])), words[:-count]
        if kind := next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(label)), None):
            in_a_sentence = others and (words[-count].islower() or (others[-1].islower() and not has_colon))
            is_another_date = label == "date" and others  # Such as "Birth date" or "Admission date".
            return (None, "") if in_a_sentence or is_another_date else (kind, label)
    return None, ""


def _fits(kind: object, label: str, value: re.Match[str]) -> bool:
    if kind in _DATES:
        return value.re is DATE_IN_TEXT
    if label in ("case", "specimen"):
        return bool(ACCESSION_VALUE.fullmatch(value[0]))
    if value.re is DATE_IN_TEXT and re.search(r"(19|20)\d\d\W|\W(19|20)\d\d$", value[0]):
        return False
    digits = sum(map(str.isdecimal, value[0]))
    if kind is ColumnKind.ACCESSION:
        return digits >= 3
    return digits >= 1 + 3 * (label == "patient") and not SOCIAL_SECURITY_VALUE.fullmatch(value[0])
