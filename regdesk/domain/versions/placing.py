"""Decides what a newly read report changes. `classify` and `import` both ask this, so they give the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from regdesk.domain.messages import Message, Reason
from regdesk.domain.report import Change, Report
from regdesk.domain.versions.addenda import is_addendum, is_correction, may_revise
from regdesk.domain.versions.history import KnownReport, Version, in_effect, in_lab_order
from regdesk.domain.versions.lab_time import SENT, is_later, latest_time
from regdesk.domain.versions.matching import find_known, has_same_details, is_another_patient, is_sent_again

MOST_VERSIONS = 100


@dataclass(frozen=True, slots=True)
class Placement:
    change: Change
    version: Version  # The one to store. For a duplicate, the one that it repeats, with any details that it filled in.
    known: KnownReport | None = None  # The report as it was before.

    def applied(self, new_key: int) -> KnownReport:
        """The report as it is afterwards. `new_key` is for one that is new."""
        known, version = self.known, self.version
        if not known:
            return KnownReport(new_key, (version,), version)
        if self.change is Change.COMPLETED:
            versions = tuple(version if each is known.current else each for each in known.versions)
            return KnownReport(known.key, versions, version)
        current = known.current if self.change is Change.SUPERSEDED else version
        return KnownReport(known.key, (*known.versions, version), current)


def place_report(report: Report, candidates: Sequence[KnownReport], is_repeat: bool | None = None) -> Placement:
    """`candidates` are the known reports with the same `accession_key`, oldest first.

    An earlier wording that comes with no time may be an old file read again, or a correction of a correction.
    `is_repeat` says which. While that is None, the change is UNDECIDED.
    """
    known = find_known(report, candidates) if candidates else None
    if not known:
        return Placement(Change.NEW, _first_version(report, candidates))
    digest, ordered = report.version, in_lab_order(known.versions)
    repeated = [each for each in ordered if is_sent_again(report, digest, each)]
    if not repeated:
        return add_version(known, report, digest)
    if standing := [each for each in _standing(ordered) if each in repeated]:
        return _duplicate(known, report, standing[-1])
    latest = ordered[-1].report.issued
    if is_later(report.issued, latest):
        return add_version(known, report, digest)
    is_current_wording = digest == known.current.digest and not is_another_patient(report, known.current.report)
    if is_repeat or is_current_wording or is_later(latest, report.issued):
        return Placement(Change.DUPLICATE, repeated[-1], known)
    if is_repeat is None:
        return Placement(Change.UNDECIDED, repeated[-1], known)
    return add_version(known, report, digest, Reason.EARLIER_WORDING_AGAIN())


def add_version(known: KnownReport, report: Report, digest: bytes, doubt: Message | None = None) -> Placement:
    """Places what is known to be a further version of this report. `digest` is its `Report.version`."""
    current, sent = known.current.report, Version(report, digest)
    if len(known.versions) >= MOST_VERSIONS:
        return Placement(Change.REFUSED, sent, known)
    parts, text = in_effect(in_lab_order([*known.versions, sent]))
    if not any(each is sent for each in parts):
        return Placement(
            Change.SUPERSEDED, Version(replace(report, doubt=_doubt_of_older(report, current)), digest), known
        )

    is_moved = is_another_patient(report, current)
    if parts[-1] is not sent:  # Its addendum or its status came first, and knows better.
        joined = _completed(replace(current, issued=report.issued, keeps_text=report.keeps_text), report)
        joined = replace(joined, is_addendum=report.is_addendum, is_correction=report.is_correction)
        is_moved, is_revised = False, may_revise(parts[-1].sent, report.text)
    else:
        joined, is_revised = _completed(report, current, but_patient=is_moved), may_revise(report, current.text)
    if is_moved:
        doubt = Reason.MOVED_TO_OTHER_PATIENT()
    elif is_revised:
        doubt = doubt or Reason.ADDENDUM_MAY_REVISE()
    joined = replace(joined, text=text, problem=_problem(parts, text), doubt=doubt)

    is_reworded = joined.version != current.version
    if not is_reworded and not is_moved and has_same_details(joined, current):
        return Placement(Change.DUPLICATE, sent, known)
    start = text.find(report.text)
    own = None if text == report.text or start < 0 else (start, start + len(report.text))
    return Placement(Change.AMENDED if is_reworded else Change.MENDED, Version(joined, digest, own), known)


def _first_version(report: Report, others: Sequence[KnownReport]) -> Version:
    digest = report.version
    if report.keeps_text and not report.problem:
        report = replace(report, problem=Reason.STATUS_WITHOUT_TEXT())
    if others and report.accession and any(_is_twin(report, each.current.report) for each in others):
        report = replace(report, doubt=Reason.SAME_REPORT_FOR_OTHER_PATIENT())
    elif others and report.accession and (is_correction(report) or is_addendum(report)):
        report = replace(report, doubt=Reason.CHANGES_UNKNOWN_REPORT())
    return Version(report, digest)


def _doubt_of_older(older: Report, current: Report) -> Message | None:
    """For a version that arrives after the one that replaced it."""
    if is_another_patient(older, current):
        return Reason.MOVED_TO_OTHER_PATIENT()
    # Some labs give a correction or a cancellation the time of the first version.
    is_cancelled = older.problem == Reason.CANCELLED_BY_LAB() != current.problem
    is_suspect = is_cancelled or (is_correction(older) and not is_correction(current))
    return Reason.CORRECTION_SEEMS_OLDER() if is_suspect else None


def _is_twin(report: Report, other: Report) -> bool:
    """Whether only the patient differs, as when a lab mends a mix-up and does not say so."""
    return (report.text, report.collected) == (other.text, other.collected) and is_another_patient(report, other)


def _standing(ordered: Sequence[Version]) -> list[Version]:
    """The versions in effect whose status no later one has changed."""
    parts, _ = in_effect(ordered)
    return parts[max((at for at, each in enumerate(parts) if each.report.keeps_text), default=0) :]


def _duplicate(known: KnownReport, report: Report, version: Version) -> Placement:
    if version is not known.current:
        return Placement(Change.DUPLICATE, version, known)
    stored = version.report
    # A message that is sent again has a new time, which says nothing of the report.
    is_resent = stored.issued and report.issued.startswith(SENT)
    issued = stored.issued if is_resent else latest_time([stored.issued, report.issued])
    completed = replace(_completed(stored, report), issued=issued, written_dates=stored.written_dates)
    if completed == stored:
        return Placement(Change.DUPLICATE, version, known)
    return Placement(Change.COMPLETED, replace(version, report=completed), known)


def _completed(report: Report, other: Report, but_patient: bool = False) -> Report:
    """`report`, with the date and the details of the patient that it lacks taken from `other`."""
    if not report.collected:
        written = (other.written_dates[0], report.written_dates[1])
        report = replace(report, collected=other.collected, written_dates=written)
    if but_patient:
        return report
    return replace(
        report,
        patient_id=report.patient_id if report.patient or not other.patient else other.patient_id,
        id_issuer=report.id_issuer or other.id_issuer,
        other_ids=report.other_ids or other.other_ids,
        name=report.name or other.name,
        born=other.born if other.born.startswith(report.born) else report.born,
        sex=report.sex or other.sex,
    )


def _problem(parts: Sequence[Version], text: str) -> Message | None:
    """An addendum does not make a preliminary or damaged report sound. A new status does."""
    problem = None
    for report in (each.report for each in parts):
        own = None if report.problem == Reason.STATUS_WITHOUT_TEXT() and len(parts) > 1 else report.problem
        problem = own if report.keeps_text else own or problem
    return problem or (Reason.STATUS_WITHOUT_TEXT() if parts[-1].report.keeps_text and not text else None)
