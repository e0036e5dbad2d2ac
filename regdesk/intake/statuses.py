"""What a lab's status says of a report. A status that is given must be known to be final or corrected."""

import re
from collections.abc import Sequence
from functools import lru_cache

from regdesk.domain.messages import Message, Reason
from regdesk.intake.column_names import ColumnKind

_FINAL_WORD = (
    r"final(i[sz]ed)?|fin|corrected|corr|correction|amended|amendment|addend(um|a|ed)|revised|supplement(ary|al)?"
    r"|modified|edited|signed|signedout|verified|authori[sz]ed|auth|validated|approved|completed?|released|reported"
    r"|resulted|issued|published|closed|appended"
)
_FILLER = r"report|results?|out|off|and|with|electronically|e|status|case|f|c|\d+"
_FINAL = re.compile(rf"[fc]|(({_FILLER}) )*({_FINAL_WORD})( ({_FINAL_WORD}|{_FILLER}))*( (by|on) .*)?")
_CORRECTION, _ADDENDUM = re.compile(r"\b(c\b|corr|amend|revis|modif|edited)"), re.compile("addend|supplement|append")
_NOT_GIVEN = re.compile(r"|n a|na|null|nan|none")
_WITHDRAWN = (
    r"cancel(l?ed|lation)?\b|void(ed)?\b(?! urine)|retracted|withdrawn|deleted"
    r"|(entered |reported |posted )?in error|wrong patient"
)
_UNFINISHED = r"prelim\w*|provisional|interim|draft|unverified|unsigned|unauthori[sz]ed"
_REASONS = {
    Reason.CANCELLED_BY_LAB(): re.compile(rf"^[xwd]$|\b({_WITHDRAWN})"),
    Reason.PRELIMINARY(): re.compile(rf"^[pris]$|\b({_UNFINISHED})"),  # HL7's R is unverified, and I and S not done.
}
_UNMISTAKABLE = re.compile(
    rf"((this )?(report|result|case) (has been |is |was |type )?)?({_WITHDRAWN})( \w+){{0,6}}"
    rf"|((report|result) (type )?)?({_UNFINISHED})(( \w+){{0,2}} (report|results?)(?! (was|is|of|from))( \w+){{0,4}})?"
)
_MAY_BE_UNMISTAKABLE = re.compile(f"(?i){_WITHDRAWN}|{_UNFINISHED}")
_LABELLED = re.compile(r"(?i)\b(?:(report |result |case )|(\w+ ))?status\s*[:\t]\s*([a-z]+(?: [a-z]+)*)")
_STILL_TO_COME = re.compile(r"(?i)pending|in progress|not \w+ed|superseded")
_YES, _NO = {"y", "yes", "true", "t", "1", "-1", "x"}, {"n", "no", "false", "0"}
_GRAVEST_FIRST = (Reason.CANCELLED_BY_LAB(), Reason.PRELIMINARY(), Reason.STATUS_NOT_FINAL())


@lru_cache(maxsize=256)
def status_problem(status: str) -> Message | None:
    """Why a report of this status needs review, or None. It takes words, and the letters of HL7."""
    words = _words(status)
    if _NOT_GIVEN.fullmatch(words) or _FINAL.fullmatch(words):
        return None
    return next((reason for reason, pattern in _REASONS.items() if pattern.search(words)), Reason.STATUS_NOT_FINAL())


def gravest_problem(statuses: list[str]) -> Message | None:
    """The `status_problem` of a report that has several statuses."""
    problems = set(map(status_problem, statuses))
    return next((reason for reason in _GRAVEST_FIRST if reason in problems), None)


def version_kind(statuses: Sequence[str]) -> tuple[bool, bool]:
    """Whether these statuses make a report a correction, and whether they make it an addendum."""
    words = " ".join(statuses).lower()
    return bool(words and _CORRECTION.search(words)), bool(words and _ADDENDUM.search(words))


def unmistakable_problem(value: str) -> Message | None:
    """The `status_problem` of a value that says that a report is withdrawn or unfinished, wherever it stands."""
    if len(value) < 90 and _MAY_BE_UNMISTAKABLE.search(value) and _UNMISTAKABLE.fullmatch(_words(value)):
        return status_problem(value)
    return None


def is_status_word(value: str) -> bool:
    """Whether a value could only be a report's status."""
    return len(value) > 4 and bool(_FINAL.fullmatch(_words(value)) or unmistakable_problem(value))


def flag_problem(kind: ColumnKind | None, value: str) -> Message | None:
    """The reason for review that a yes or a no gives, in a column such as Deleted or Verified."""
    if kind is ColumnKind.WITHDRAWN_FLAG:
        return Reason.CANCELLED_BY_LAB() if value.strip().lower() in _YES else None
    return Reason.STATUS_NOT_FINAL() if value.strip().lower() in _NO else None


def problem_in_document(lines: Sequence[str]) -> Message | None:
    """The gravest status that a document states: under a label, as its title, or as a stamp."""
    statuses = [part for line in lines for part in line.split("\t") if unmistakable_problem(part.strip())]
    for of_the_report, before, status in _LABELLED.findall("".join(lines)):
        # A bare "Status" may be the patient's, or a margin's.
        if of_the_report or _MAY_BE_UNMISTAKABLE.match(status) or (not before and _STILL_TO_COME.fullmatch(status)):
            statuses.append(status.split()[0] if is_status_word(status.split()[0]) else status)
    return gravest_problem(statuses)


def _words(status: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", status.lower()))
