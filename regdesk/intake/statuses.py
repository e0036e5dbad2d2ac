"""What a lab's status says of a report. A status that is given must be known to be final or corrected."""

import re
from functools import lru_cache

from regdesk.domain.messages import Message, Reason

_FINAL_WORD = (
    r"final(i[sz]ed)?|fin|corrected|corr|correction|amended|amendment|addend(um|a|ed)|revised|supplement(ary|al)?"
    r"|modified|edited|signed|signedout|verified|authori[sz]ed|auth|validated|approved|completed?|released|reported"
    r"|resulted|issued|published|closed"
)
_FILLER = r"report|results?|out|off|and|with|electronically|e|status|case|f|c|\d+"
_FINAL = re.compile(rf"[fc]|(({_FILLER}) )*({_FINAL_WORD})( ({_FINAL_WORD}|{_FILLER}))*")
_NOT_GIVEN = re.compile(r"|n a|na|null|nan|none")
_WITHDRAWN = r"cancel\w*|void\w*|retracted|withdrawn|deleted|(entered |reported |posted )?in error|wrong patient"
_UNFINISHED = r"prelim\w*|provisional|interim|draft|unverified|unsigned|unauthori[sz]ed"
_REASONS = {
    Reason.CANCELLED_BY_LAB(): re.compile(rf"^[xwd]$|\b({_WITHDRAWN})"),
    Reason.PRELIMINARY(): re.compile(rf"^[pris]$|\b({_UNFINISHED})"),  # HL7's R is unverified, and I and S not done.
}
_UNMISTAKABLE = re.compile(rf"(report |result )?({_WITHDRAWN}|{_UNFINISHED})( report| result)?")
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


def is_unmistakable_status(value: str) -> bool:
    """Whether a value says that a report is withdrawn or unfinished, wherever it stands."""
    return 3 < len(value) < 32 and bool(_UNMISTAKABLE.fullmatch(_words(value)))


def _words(status: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", status.lower()))
