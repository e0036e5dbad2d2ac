"""Says which of a patient's reports explain each of their codes, or contradict it."""

from collections.abc import Iterator, Sequence

from regdesk.domain.messages import ProvenanceNote
from regdesk.domain.registry.cohort import Cohort, LabeledReport
from regdesk.domain.registry.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.domain.task import Task
from regdesk.services.training.splits import Patients
from regdesk.training.weak_supervision.attribution import SUPPORT_THRESHOLD, Attribution

_CONTRADICTION_THRESHOLD = 0.9  # From this confidence, a report's finding counts against a code that it differs from.


def build_provenance(
    cohort: Cohort, task: Task, patients: Patients, attribution: Attribution, kept: set[int]
) -> Provenance:
    """A row for every report, for every code of `patients`, and for every patient who was left out.

    `task` has the classes that were learned, and `kept` the indices of the reports that the method kept.
    """
    reports = cohort.reports
    report_rows = [
        ReportProvenance(
            report.report_id,
            report.patient_id,
            round(attribution.attention[index], 6),
            round(attribution.relevance[index], 6),
            index in kept,
        )
        for index, report in enumerate(reports)
    ]
    code_rows = [row for patient in patients for row in _check_codes(reports, task, patient, attribution)]
    used_ids = {reports[patient[0]].patient_id for patient in patients}
    all_ids = dict.fromkeys(report.patient_id for report in reports if report.patient_id)
    left_out = {**cohort.left_out, ProvenanceNote.NO_CODE(): [each for each in all_ids if each not in used_ids]}
    code_rows += [
        CodeProvenance(patient_id, "", Support.LEFT_OUT, detail=reason)
        for reason, patient_ids in left_out.items()
        for patient_id in patient_ids
    ]
    return Provenance(report_rows, code_rows)


def _check_codes(
    reports: Sequence[LabeledReport], task: Task, patient: Sequence[int], attribution: Attribution
) -> Iterator[CodeProvenance]:
    """Yields a row for each of one patient's codes, which lists the surest report first."""

    def answer(index: int) -> tuple[float, str, str]:
        report = reports[index]
        if report.label:  # A person's label outranks the model's prediction.
            return 1.0, report.label, report.report_id
        return attribution.confidence[index], attribution.predicted[index], report.report_id

    patient_id, codes = reports[patient[0]].patient_id, reports[patient[0]].codes
    answers = sorted(map(answer, patient), key=lambda each: -each[0])
    contradicting = [
        (found, report_id)
        for confidence, found, report_id in answers
        if confidence >= _CONTRADICTION_THRESHOLD and task.is_finding(found) and found not in codes
    ]
    other_findings = ", ".join(dict.fromkeys(found for found, _ in contradicting))
    for code in codes:
        explaining = [
            report_id for confidence, found, report_id in answers if found == code and confidence >= SUPPORT_THRESHOLD
        ]
        if code not in task.classes:
            yield CodeProvenance(patient_id, code, Support.LEFT_OUT, detail=ProvenanceNote.RARE_CODE())
        # A code of "nothing found" is about all the reports, so one finding is enough to contradict it.
        elif contradicting and (not explaining or code == task.nothing_found):
            report_ids = [report_id for _, report_id in contradicting]
            read_as = ProvenanceNote.READ_AS(codes=other_findings)
            yield CodeProvenance(patient_id, code, Support.CONTRADICTED, report_ids, read_as)
        elif explaining:
            note = ProvenanceNote.OTHERS_READ_AS(codes=other_findings) if contradicting else None
            yield CodeProvenance(patient_id, code, Support.EXPLAINED, explaining, note)
        else:
            yield CodeProvenance(patient_id, code, Support.UNSUPPORTED)
