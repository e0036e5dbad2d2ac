"""Builds a Cohort: reports with their patients' codes, their own labels and reviewers' decisions, for one task."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from regdesk.domain.errors import UserError
from regdesk.domain.identity.ids import id_key
from regdesk.domain.messages import Message, ProvenanceNote, Reason, TrainingProblem, code_of
from regdesk.domain.registry.cohort import Cohort, LabeledReport
from regdesk.domain.registry.labels import LabelReader, task_named, tumor_label
from regdesk.domain.registry.tumor import Tumor
from regdesk.domain.registry.tumor_matching import TumorMatch
from regdesk.domain.report import Report
from regdesk.domain.result import Status
from regdesk.domain.task import TUMOR_GROUP, Task
from regdesk.domain.wording import counted
from regdesk.intake.column_names import squeeze

_TYPE_COLUMN = "cancer_type"
# A column holds patients' codes if this many patients have several labelled reports, and few of them have two labels.
_FEWEST_WITH_SEVERAL_REPORTS = 20
_PatientKey = str | int  # A patient's id, or the index of a report that has none.


def cohort_of(
    reports: Sequence[Report],
    task_name: str,
    known_tasks: Sequence[Task],
    type_column: str | None = None,
    column_labels_reports: bool | None = True,
    match: TumorMatch | None = None,
    decisions: Sequence[str] = (),
    embeddings: Sequence[bytes] = (),
) -> Cohort:
    """Gives each report its patient's codes and its own label. Empty and cancelled reports are left out.

    Args:
        reports: The reports, whose extra columns may include one that is named after the task.
        task_name: One of `known_tasks`, or a new task, whose classes are then those that occur.
        known_tasks: The tasks whose classes are already defined.
        type_column: The header of a column of cancer types. It raises UserError if no report has one.
        column_labels_reports: Whether the task's column labels each report, or else holds its patient's code.
            With None, the column's content decides.
        match: Each report's tumors in the registry. If they have codes for the task, those are the patients' codes.
        decisions: For each report, a reviewer's code or "". A decision outranks the column.
        embeddings: For each report, the starter's cached embedding or b"".
    """
    task = task_named(task_name, known_tasks)
    cells = [_label_cell(report, task) for report in reports]
    tumor_cells = [[tumor_label(tumor, task.name) for tumor in tumors] for tumors in match.tumors_of] if match else []
    to_code = LabelReader(task, chain(cells, *tumor_cells))
    column = [to_code(cell) for cell in cells]
    patient_ids = _one_spelling_each(reports)
    patient_keys: list[_PatientKey] = [each or index for index, each in enumerate(patient_ids)]
    notes = [match.summary()] if match else []
    if column_labels_reports is None:
        column_labels_reports = not _holds_patient_codes(task, patient_keys, column)
        if not column_labels_reports:
            notes.append(f"A patient's reports have the same {task.name}, so it counts as the patient's code.")

    if any(map(any, tumor_cells)):
        codes = _codes_by_patient(patient_keys, (map(to_code, each) for each in tumor_cells))
    else:
        codes = _codes_by_patient(patient_keys, ([] if column_labels_reports else [code] for code in column))
    column_labels_reports |= len(codes) == len(reports)  # With one report to a patient, there is no difference.
    labeled_reports = [
        LabeledReport(
            text=report.text_for_model,
            report_id=report.report_id,
            patient_id=patient_ids[index],
            codes=codes[patient_keys[index]],
            label=(to_code(decisions[index]) if decisions else "") or (column[index] if column_labels_reports else ""),
            cancer_type=_cancer_type(report, type_column, match.tumors_of[index] if match else ()),
            lab=report.lab,
            embedding=embeddings[index] if embeddings else b"",
            problem=report.problem,
        )
        for index, report in enumerate(reports)
    ]
    if type_column and not any(report.cancer_type for report in labeled_reports):
        raise UserError(TrainingProblem.NO_TYPE_COLUMN(column=type_column))
    usable = [
        report
        for report in labeled_reports
        if report.text.strip() and code_of(report.problem) is not Reason.CANCELLED_BY_LAB
    ]
    if unusable := len(labeled_reports) - len(usable):
        notes.append(f"Left out {counted(unusable, 'report')} with no text, or cancelled by the lab.")
    task = replace(task, classes={**task.classes, **to_code.new_classes})
    return Cohort(task, usable, _patients_left_out(labeled_reports, usable, match), notes)


def _one_spelling_each(reports: Sequence[Report]) -> list[str]:
    """Each report's patient id, as the first report of that patient spells it."""
    first: dict[str, str] = {}
    return [first.setdefault(id_key(report.patient), report.patient) for report in reports]


def _codes_by_patient(
    patient_keys: Sequence[_PatientKey], codes_by_report: Iterable[Iterable[str]]
) -> dict[_PatientKey, tuple[str, ...]]:
    """Each patient's distinct codes, in the order that they first occur. Both arguments have an item per report."""
    codes: defaultdict[_PatientKey, list[str]] = defaultdict(list)
    for patient, report_codes in zip(patient_keys, codes_by_report, strict=True):
        codes[patient].extend(filter(None, report_codes))
    return {patient: tuple(dict.fromkeys(each)) for patient, each in codes.items()}


def _patients_left_out(
    reports: Sequence[LabeledReport], usable: Sequence[LabeledReport], match: TumorMatch | None
) -> dict[Message, list[str]]:
    """By reason, the ids of the coded patients who have no report among `usable`."""
    unmatched = [tumor.keys.get(match.key, ()) for tumor in match.unmatched_tumors] if match else []
    coded = {report.patient_id for report in reports if report.codes}
    ids_by_reason = {
        ProvenanceNote.NO_REPORTS(): list(dict.fromkeys(next(filter(None, ids), "") for ids in unmatched)),
        ProvenanceNote.NO_USABLE_REPORTS(): sorted(coded - {report.patient_id for report in usable}),
    }
    return {reason: ids for reason, ids in ids_by_reason.items() if ids}


def _label_cell(report: Report, task: Task) -> str:
    """The report's cell in the task's column. In regdesk's own results, only a person's answer is a label."""
    status = _cell(report, f"{task.name}_status").strip().casefold()
    return "" if status in (Status.AUTO, Status.REVIEW) else _cell(report, task.name, task.title)


def _cell(report: Report, *headers: str) -> str:
    """The report's cell in the first extra column that has one of these headers, however it is spelled, or ""."""
    return report.extra.get(_matching_header(tuple(report.extra), headers), "")


@lru_cache(maxsize=256)
def _matching_header(present: tuple[str, ...], wanted: tuple[str, ...]) -> str:
    return next((header for header in present if squeeze(header) in map(squeeze, wanted)), "")


def _cancer_type(report: Report, column: str | None, tumors: Sequence[Tumor]) -> str:
    """From `column` if one is named. Otherwise from a column "cancer_type", or else the report's or tumors' group."""
    if column:
        return _cell(report, column).strip()
    group = _cell(report, TUMOR_GROUP.name).strip() or "+".join(sorted({tumor.group for tumor in tumors} - {""}))
    return _cell(report, _TYPE_COLUMN).strip() or TUMOR_GROUP.code_for(group) or group


def _holds_patient_codes(task: Task, patient_keys: Sequence[_PatientKey], column: Sequence[str]) -> bool:
    """Whether nearly every patient has one value in `column`, as when a registry copies a code onto all their rows."""
    pairs = [(patient, label) for patient, label in zip(patient_keys, column, strict=True) if label]
    report_counts = Counter(patient for patient, _ in pairs)
    label_counts = Counter(patient for patient, _ in set(pairs))
    with_several_reports = [patient for patient, count in report_counts.items() if count > 1]
    varying = sum(label_counts[patient] > 1 for patient in with_several_reports)
    # Second primaries vary too. But true labels of several reports would often be "nothing found".
    allowed_share = 0.02 if task.nothing_found in column else 0.15
    patients = len(with_several_reports)
    return patients >= _FEWEST_WITH_SEVERAL_REPORTS and varying <= allowed_share * patients
