"""Gathers a cohort from files or a workspace, and keeps what matched and what is still unclear."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from regdesk.domain.cohort import Cohort
from regdesk.domain.errors import UserError
from regdesk.domain.labels import task_name
from regdesk.domain.messages import FileProblem, Message, MessageCode, ProvenanceNote
from regdesk.domain.progress import Progress
from regdesk.domain.report import Reject, Report
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
from regdesk.domain.tumor import TumorFile
from regdesk.domain.tumor_matching import TumorMatch
from regdesk.intake.account import ReadAccount
from regdesk.intake.failures import FileError, LayoutError, system_errors
from regdesk.intake.formats.detection import detect_format
from regdesk.intake.source import Source
from regdesk.intake.tables.table import InputTable, open_tables
from regdesk.services.patients.registry_tumors import LabelsFile, join_tumors, save_match
from regdesk.services.pipeline.reading import latest_reports
from regdesk.services.training.cohorts import cohort_of
from regdesk.services.training.config import Method, TrainingConfig
from regdesk.services.training.splits import classes_of, method_for, patients, possible_methods
from regdesk.services.training.workspace_data import training_reports
from regdesk.storage.workspace import Workspace

_MATCHING = "Matching codes to reports"
_MENDED_BY_CHOICES = (
    FileProblem.NO_CODE_COLUMNS,
    FileProblem.NO_JOIN_ID,
    FileProblem.NO_SUCH_JOIN_ID,
    FileProblem.WHICH_JOIN_ID,
)


@dataclass(frozen=True)
class TrainingSources:
    task: str
    sources: Sequence[Source] = ()  # With none, the workspace's reports and decisions.
    unread: Sequence[Reject] = ()  # Files that could not be opened.
    labels: LabelsFile | None = None
    as_of: datetime = field(default_factory=lambda: datetime.now().astimezone())  # Later work does not count.


@dataclass
class CohortPreview:
    """As far as it got."""

    material: TrainingSources
    problem: Message | None = None
    answerable: bool = False  # By other choices of the labels' columns.
    notes: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)  # Those that might hold labels.
    tables: Sequence[InputTable] = ()  # The sheets of the labels' file, unless that is NAACCR XML.
    account: ReadAccount = field(default_factory=ReadAccount)
    reports: Sequence[Report] = ()
    tumors: TumorFile | None = None
    joined: TumorMatch | None = None
    cohort: Cohort | None = None  # Only if there is enough to learn from.
    methods: Sequence[Method] = ()  # Those that it has enough for, the recommended one first.
    patients: int = 0  # Who have a code or a label.
    their_reports: int = 0
    labelled: int = 0
    classes: Mapping[str, int] = field(default_factory=dict)  # Patients, by description.
    left_out: Mapping[Message, int] = field(default_factory=dict)  # Patients, by why.

    def save_match(self, path: Path) -> int:
        assert self.tumors and self.joined
        return save_match(path, self.reports, self.tumors, self.joined, self.account.rejects)


def preview_cohort(workspace: Workspace, material: TrainingSources, progress: Progress) -> CohortPreview:
    """For the window, which shows a problem beside all that was found before it."""
    found, config = (
        CohortPreview(material, account=ReadAccount(rejects=list(material.unread))),
        TrainingConfig(material.task),
    )
    try:
        cohort = read_cohort(found, workspace, progress)
        _count(found, cohort)
        progress(_MATCHING, -1)
        found.methods = list(dict.fromkeys([method_for(cohort, config), *possible_methods(cohort)]))
        found.cohort = cohort
    except UserError as error:
        found.problem = error.message
        found.answerable = isinstance(error, LayoutError) or _problem_of(error) in _MENDED_BY_CHOICES
    if material.sources:
        found.notes.insert(0, found.account.summary())  # The cohort shares this list.
    return found


def _problem_of(error: UserError) -> MessageCode:
    return (error.reason if isinstance(error, FileError) else error.message).code


def read_cohort(
    found: CohortPreview,
    workspace: Workspace | None,
    progress: Progress,
    method: Method | None = None,
    type_column: str | None = None,
) -> Cohort:
    """Reads `found.material`, and fills `found` in as it goes."""
    material, name, stored = found.material, task_name(found.material.task), []
    if material.sources or not workspace:
        found.reports = latest_reports(material.sources, found.account, progress)
    else:
        stored = list(training_reports(workspace, name, progress, as_of=material.as_of))
        found.reports = [report for report, _, _ in stored]
    found.columns += dict.fromkeys(header for report in found.reports for header in report.extra)
    if material.labels:
        progress(_MATCHING, -1)
        _join(found, material.labels, name)
    progress(_MATCHING, -1)
    # With a labels file, or with no method named, only the column's content can tell whose labels it holds.
    labelled_reports = None if found.joined or not method else method is Method.SUPERVISED
    decisions, embeddings = [code for _, code, _ in stored], [vector for _, _, vector in stored]
    known = (TUMOR_GROUP, METASTASIS)
    cohort = cohort_of(found.reports, name, known, type_column, labelled_reports, found.joined, decisions, embeddings)
    found.notes += cohort.notes
    return replace(cohort, notes=found.notes)


def _join(found: CohortPreview, labels: LabelsFile, task: str) -> None:
    with suppress(UserError), system_errors(labels.path):  # Reading the tumors tells of any fault.
        found.tables = open_tables(labels.path, *detect_format(labels.path))
    try:
        found.tumors = tumors = labels.read(task)
    except UserError:  # Its labels may be for a task that has yet to be chosen.
        found.columns += [header for table in found.tables if table.has_header for header in table.headers]
        raise
    found.columns += dict.fromkeys(header for tumor in tumors.tumors for header in tumor.extra)
    found.notes.append(tumors.summary())
    found.joined = join_tumors(found.reports, tumors, labels.choices.join_on)


def _count(found: CohortPreview, cohort: Cohort) -> None:
    cases, everyone = cohort.reports, patients(cohort.reports)
    found.patients, found.their_reports = len(everyone), sum(map(len, everyone))
    found.labelled = sum(bool(case.label) for case in cases)
    sizes = Counter(code for patient in everyone for code in classes_of(cases, patient))
    found.classes = {cohort.task.describe(code): size for code, size in sizes.most_common()}
    uncoded = len({case.patient_id or at for at, case in enumerate(cases)}) - len(everyone)
    left_out = {why: len(ids) for why, ids in cohort.left_out.items()} | {ProvenanceNote.NO_CODE(): uncoded}
    found.left_out = {why: count for why, count in left_out.items() if count}
