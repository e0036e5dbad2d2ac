"""Finds the known report that a newly read one is a version of."""

from collections.abc import Sequence

from regdesk.domain.dates import are_day_and_month_swapped, days_apart
from regdesk.domain.identity.comparison import BirthMatch, IdMatch, compare
from regdesk.domain.identity.names import NameMatch, name_words
from regdesk.domain.report import Report
from regdesk.domain.versions.addenda import is_addendum, is_correction, repeats
from regdesk.domain.versions.history import KnownReport, Version
from regdesk.domain.versions.lab_time import is_later

# Besides a patient's own, only so many of the latest reports under an accession are looked at.
OTHERS_PER_ACCESSION = 8
_DISTANT_DAYS = 180  # Labs start their numbers again each year.


def find_known(report: Report, candidates: Sequence[KnownReport]) -> KnownReport | None:
    """`candidates` are the reports with the same `accession_key`, oldest first."""
    digest = report.version
    tests = (
        lambda known: bool(report.stored_key) and known.key == report.stored_key,
        lambda known: any(is_sent_again(report, digest, version) for version in known.versions),
        lambda known: _is_of_same_patient(report, known) and _is_of_same_specimen(report, known.current),
        lambda known: _is_moved(report, known),
    )
    return next((known for test in tests for known in reversed(candidates) if test(known)), None)


def is_sent_again(report: Report, digest: bytes, version: Version) -> bool:
    """Whether `report`, whose `Report.version` is `digest`, says nothing else than this version did."""
    return digest == version.digest and has_same_details(report, version.report)


def has_same_details(report: Report, known: Report) -> bool:
    """Whether it leaves the date and the patient as they are. It may fill in a name, a birth date or a sex."""
    same_birth = known.born.startswith(report.born) or report.born.startswith(known.born)
    same_dates = known.collected.startswith(report.collected) and same_birth
    if known.dates_corrected and known.written_dates == report.written_dates:
        same_dates = True
    return (
        same_dates
        and (not report.patient or compare([report.person], [known.person]).id is IdMatch.SAME)
        and (not report.name or not known.name or sorted(name_words(report.name)) == sorted(name_words(known.name)))
        and (not report.sex or known.sex in ("", report.sex))
    )


def is_another_patient(one: Report, other: Report) -> bool:
    """For two reports under one accession, where a small difference is a slip and no sign of another person."""
    found = compare([one.person], [other.person])
    if one.patient and other.patient and found.id is not IdMatch.SAME:
        return True
    if found.id is IdMatch.SAME:
        return found.name is NameMatch.DIFFERENT or (
            found.name is NameMatch.PARTLY and found.birth is not BirthMatch.SAME
        )
    return found.name in (NameMatch.DIFFERENT, NameMatch.PARTLY) or found.birth is BirthMatch.DIFFERENT


def _is_of_same_patient(report: Report, known: KnownReport) -> bool:
    current = known.current.report
    if is_another_patient(report, current):
        return False
    # If only one of them says whose it is, the accession alone is too little.
    is_shown = bool(report.patient) == bool(current.patient) or (report.name and current.name)
    return bool(is_shown) or _has_same_text(report, known) or is_addendum(report) or not report.text


def _is_of_same_specimen(report: Report, current: Version) -> bool:
    """By its date. Without an accession, that is all that tells two reports of the same wording apart."""
    dates = report.collected, current.report.collected
    is_same_text = report.text == current.sent.text
    is_reread = is_same_text and any(report.written_dates) and report.written_dates == current.report.written_dates
    if is_reread or (is_same_text and report.accession and are_day_and_month_swapped(*dates)):
        return True
    if not report.accession:
        return dates[0] == dates[1] or not report.patient
    if not all(dates) or days_apart(*dates) <= _DISTANT_DAYS:
        return True
    return is_same_text and _one_corrects_the_other(report, current.report)


def _is_moved(report: Report, known: KnownReport) -> bool:
    """Whether one of the two corrects the other's patient."""
    current = known.current.report
    if not (report.accession and report.person.is_anybody and _one_corrects_the_other(report, current)):
        return False
    same_day = len(report.collected) == 10 and report.collected == current.collected
    is_repeated = bool(current.text) and repeats(report.text, current.text)
    return (same_day or is_repeated or _has_same_text(report, known)) and _is_near(report, current)


def _is_near(one: Report, other: Report) -> bool:
    return not (one.collected and other.collected) or days_apart(one.collected, other.collected) <= _DISTANT_DAYS


def _one_corrects_the_other(report: Report, known: Report) -> bool:
    """The correction may have arrived before what it corrects."""
    return is_correction(known) if is_later(known.issued, report.issued) else is_correction(report)


def _has_same_text(report: Report, known: KnownReport) -> bool:
    return bool(report.text) and report.text in (known.current.report.text, known.current.sent.text)
