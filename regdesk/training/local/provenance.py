"""Says which of a patient's reports explain their code, or contradict it."""

from collections.abc import Iterator, Sequence

from regdesk.domain.cohort import Cohort, LabeledReport
from regdesk.domain.messages import ProvenanceNote
from regdesk.domain.provenance import CodeProvenance, Provenance, ReportProvenance, Support
from regdesk.domain.task import Task
from regdesk.services.training.splits import Patients
from regdesk.training.local.tracing import SUPPORTS, Trace

_SURE = 0.9


def provenance(cohort: Cohort, task: Task, everyone: Patients, traced: Trace, kept: set[int]) -> Provenance:
    cases = cohort.reports
    reports = [
        ReportProvenance(
            case.report_id, case.patient_id, round(traced.attention[at], 6), round(traced.relevance[at], 6), at in kept
        )
        for at, case in enumerate(cases)
    ]
    codes = [each for patient in everyone for each in _judged(cases, task, patient, traced)]
    with_something = {cases[patient[0]].patient_id for patient in everyone}
    uncoded = dict.fromkeys(case.patient_id for case in cases if case.patient_id)
    left_out = {**cohort.left_out, ProvenanceNote.NO_CODE(): [p for p in uncoded if p not in with_something]}
    codes += [CodeProvenance(each, "", Support.LEFT_OUT, detail=why) for why, ids in left_out.items() for each in ids]
    return Provenance(reports, codes)


def _judged(
    cases: Sequence[LabeledReport], task: Task, patient: Sequence[int], traced: Trace
) -> Iterator[CodeProvenance]:
    first = cases[patient[0]]
    # Where a person has labelled a report, that outranks the model's reading of it.
    said = [
        (1.0, cases[at].label, at) if cases[at].label else (traced.confidence[at], traced.read_as[at], at)
        for at in patient
    ]
    said.sort(key=lambda each: -each[0])
    others = [
        (code, at) for sure, code, at in said if sure >= _SURE and task.is_finding(code) and code not in first.codes
    ]
    for code in first.codes:
        explaining = [cases[at].report_id for sure, read, at in said if read == code and sure >= SUPPORTS]
        instead = ", ".join(dict.fromkeys(other for other, _ in others))
        if code not in task.classes:
            yield CodeProvenance(first.patient_id, code, Support.LEFT_OUT, detail=ProvenanceNote.RARE_CODE())
        # A code of "nothing found" is about all the reports, so one finding is enough to contradict it.
        elif others and (not explaining or code == task.nothing_found):
            against = [cases[at].report_id for _, at in others]
            yield CodeProvenance(
                first.patient_id, code, Support.CONTRADICTED, against, ProvenanceNote.READ_AS(codes=instead)
            )
        elif explaining:
            also = ProvenanceNote.OTHERS_READ_AS(codes=instead) if others else None
            yield CodeProvenance(first.patient_id, code, Support.EXPLAINED, explaining, also)
        else:
            yield CodeProvenance(first.patient_id, code, Support.UNSUPPORTED)
