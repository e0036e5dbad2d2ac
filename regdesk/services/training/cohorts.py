"""Gathers reports with the registry's codes, labels and decisions for one task."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from regdesk.domain.cohort import Cohort, LabeledReport
from regdesk.domain.errors import UserError
from regdesk.domain.labels import LabelReader, task_named, tumor_label
from regdesk.domain.messages import Message, ProvenanceNote, Reason, TrainingProblem, code_of
from regdesk.domain.report import Report
from regdesk.domain.result import Status
from regdesk.domain.task import TUMOR_GROUP, Task
from regdesk.domain.tumor import Tumor
from regdesk.domain.tumor_matching import TumorMatch
from regdesk.domain.wording import counted
from regdesk.intake.columns.names import squeeze

_TYPE_COLUMN = "cancer_type"
_COPIED_FROM_PATIENTS = 20  # So many patients with several reports, all labelled alike, is no chance.


def cohort_of(
    reports: Sequence[Report],
    task_name: str,
    known: Sequence[Task],
    type_column: str | None = None,
    labelled_reports: bool | None = True,
    joined: TumorMatch | None = None,
    decisions: Sequence[str] = (),
    embeddings: Sequence[bytes] = (),
) -> Cohort:
    """`joined`, `decisions` and `embeddings` follow the order of `reports`.

    The reports' own column for the task labels each report, or its patient if not `labelled_reports`. With None,
    the column's content decides.
    """
    task = task_named(task_name, known)
    cells = [_label(report, task) for report in reports]
    of_tumors = [[tumor_label(tumor, task.name) for tumor in each] for each in joined.tumors_of] if joined else []
    read = LabelReader(task, chain(cells, *of_tumors))
    column, tumors_have_codes = list(map(read, cells)), any(map(any, of_tumors))
    owners: list[str | int] = [report.patient or position for position, report in enumerate(reports)]
    notes = [joined.summary()] if joined else []
    if labelled_reports is None:
        labelled_reports = not _same_for_each_patient(task, owners, column)
        if not labelled_reports:
            notes.append(f"A patient's reports have the same {task.name}, so it counts as the patient's code.")

    found: defaultdict[str | int, dict[str, None]] = defaultdict(dict)
    for at, owner in enumerate(owners):
        own = map(read, of_tumors[at]) if tumors_have_codes else [] if labelled_reports else [column[at]]
        found[owner].update(dict.fromkeys(filter(None, own)))
    codes = {owner: tuple(each) for owner, each in found.items()}
    labelled_reports |= len(codes) == len(reports)  # With one report to a patient, there is no difference.
    cases = [
        LabeledReport(
            report.text,
            report.report_id,
            report.patient,
            codes[owner],
            (read(decisions[at]) if decisions else "") or (column[at] if labelled_reports else ""),
            _cancer_type(report, type_column, joined.tumors_of[at] if joined else ()),
            report.lab,
            embeddings[at] if embeddings else b"",
            report.problem,
        )
        for at, (report, owner) in enumerate(zip(reports, owners, strict=True))
    ]
    if type_column and not any(case.cancer_type for case in cases):
        raise UserError(TrainingProblem.NO_TYPE_COLUMN(column=type_column))
    usable = [
        case
        for case, report in zip(cases, reports, strict=True)
        if case.text.strip() and code_of(report.problem) is not Reason.CANCELLED_BY_LAB
    ]
    if unusable := len(cases) - len(usable):
        notes.append(f"Left out {counted(unusable, 'report')} with no text, or cancelled by the lab.")
    task = replace(task, classes={**task.classes, **read.new_classes})
    return Cohort(task, usable, _left_out(cases, usable, joined), notes)


def _left_out(
    cases: Sequence[LabeledReport], usable: Sequence[LabeledReport], joined: TumorMatch | None
) -> dict[Message, list[str]]:
    unmatched = [tumor.keys.get(joined.key, ()) for tumor in joined.unmatched_tumors] if joined else []
    unusable = {case.patient_id for case in cases if case.codes} - {case.patient_id for case in usable}
    reasons = {
        ProvenanceNote.NO_REPORTS(): list(dict.fromkeys(next(filter(None, ids), "") for ids in unmatched)),
        ProvenanceNote.NO_USABLE_REPORTS(): sorted(unusable),
    }
    return {why: ids for why, ids in reasons.items() if ids}


def _label(report: Report, task: Task) -> str:
    """In regdesk's own results, only a person's answer is a label."""
    status = _cell(report, f"{task.name}_status").strip().casefold()
    return "" if status in (Status.AUTO, Status.REVIEW) else _cell(report, task.name, task.title)


def _cell(report: Report, *headers: str) -> str:
    return report.extra.get(_header(tuple(report.extra), headers), "")


@lru_cache(maxsize=256)
def _header(present: tuple[str, ...], wanted: tuple[str, ...]) -> str:
    return next((header for header in present if squeeze(header) in map(squeeze, wanted)), "")


def _cancer_type(report: Report, column: str | None, tumors: Sequence[Tumor]) -> str:
    if column:
        return _cell(report, column).strip()
    group = _cell(report, TUMOR_GROUP.name).strip() or "+".join(sorted({tumor.group for tumor in tumors} - {""}))
    return _cell(report, _TYPE_COLUMN).strip() or TUMOR_GROUP.code_for(group) or group


def _same_for_each_patient(task: Task, owners: Sequence[str | int], column: Sequence[str]) -> bool:
    """A registry that joins its codes to reports in a spreadsheet copies one code onto every row of a patient."""
    labelled = [(owner, label) for owner, label in zip(owners, column, strict=True) if label]
    reports, labels = Counter(owner for owner, _ in labelled), Counter(owner for owner, _ in set(labelled))
    several = [owner for owner, count in reports.items() if count > 1]
    varying = sum(labels[owner] > 1 for owner in several)
    # Second primaries vary too. But true labels of several reports would often be "nothing found".
    allowed = 0.02 if task.nothing_found in column else 0.15
    return len(several) >= _COPIED_FROM_PATIENTS and varying <= allowed * len(several)
