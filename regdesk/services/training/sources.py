"""Reads a cohort from files or a workspace, and records what matched and what went wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem, Message, MessageCode, ProvenanceNote
from regdesk.domain.progress import Progress
from regdesk.domain.registry.cohort import Cohort
from regdesk.domain.registry.labels import task_name
from regdesk.domain.registry.tumor import TumorFile
from regdesk.domain.registry.tumor_matching import TumorMatch
from regdesk.domain.report import Reject, Report
from regdesk.domain.task import METASTASIS, TUMOR_GROUP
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
_COLUMN_PROBLEMS = (
    FileProblem.NO_CODE_COLUMNS,
    FileProblem.NO_JOIN_ID,
    FileProblem.NO_SUCH_JOIN_ID,
    FileProblem.WHICH_JOIN_ID,
)


@dataclass(frozen=True)
class TrainingSources:
    """Where a task's reports and labels are to be read from."""

    task: str
    sources: Sequence[Source] = ()  # Files of reports. With none, the workspace's reports and decisions are read.
    unread: Sequence[Reject] = ()  # Files that could not be opened.
    labels: LabelsFile | None = None  # The registry's coded tumors.
    # Reports and decisions that reached the workspace after this time are left out.
    as_of: datetime = field(default_factory=lambda: datetime.now().astimezone())


@dataclass
class CohortPreview:
    """What was read from `inputs`, filled in step by step. After a `problem`, later steps' fields stay empty."""

    inputs: TrainingSources
    problem: Message | None = None
    needs_column_choice: bool = False  # Whether choosing other columns of the labels file could solve the problem.
    notes: list[str] = field(default_factory=list)  # Sentences on what was read and matched.
    columns: list[str] = field(default_factory=list)  # The headers of the columns that might hold labels.
    tables: Sequence[InputTable] = ()  # The sheets of the labels file, unless that is NAACCR XML.
    account: ReadAccount = field(default_factory=ReadAccount)
    reports: Sequence[Report] = ()
    tumors: TumorFile | None = None
    match: TumorMatch | None = None  # Of the tumors to the reports.
    cohort: Cohort | None = None  # Set only if there is enough to learn from.
    methods: Sequence[Method] = ()  # Those that the cohort is large enough for, the recommended one first.
    patients: int = 0  # How many have a code or a label.
    patient_reports: int = 0  # How many reports those patients have.
    labelled: int = 0  # How many reports have a label of their own.
    classes: Mapping[str, int] = field(default_factory=dict)  # By a class's description, how many patients have it.
    left_out: Mapping[Message, int] = field(default_factory=dict)  # By reason, how many patients are left out.

    def save_match(self, path: Path) -> int:
        """Saves which reports and tumors matched as a spreadsheet, and returns its number of rows."""
        assert self.tumors and self.match
        return save_match(path, self.reports, self.tumors, self.match, self.account.rejects)


def preview_cohort(workspace: Workspace, inputs: TrainingSources, progress: Progress) -> CohortPreview:
    """Reads and counts a cohort for the window. A UserError is not raised, but kept beside what was read before it."""
    preview = CohortPreview(inputs, account=ReadAccount(rejects=list(inputs.unread)))
    try:
        cohort = read_cohort(preview, workspace, progress)
        _count_patients(preview, cohort)
        progress(_MATCHING, -1)
        recommended = method_for(cohort, TrainingConfig(inputs.task))
        preview.methods = list(dict.fromkeys([recommended, *possible_methods(cohort)]))
        preview.cohort = cohort
    except UserError as error:
        preview.problem = error.message
        preview.needs_column_choice = isinstance(error, LayoutError) or _problem_code(error) in _COLUMN_PROBLEMS
    if inputs.sources:
        preview.notes.insert(0, preview.account.summary())  # The cohort shares this list.
    return preview


def read_cohort(
    preview: CohortPreview,
    workspace: Workspace | None,
    progress: Progress,
    method: Method | None = None,
    type_column: str | None = None,
) -> Cohort:
    """Reads the cohort that `preview.inputs` names, and records each step in `preview`. Raises UserError.

    `method`, if the user chose one, says whether a label column is about reports (supervised) or about patients.
    """
    inputs, task, stored = preview.inputs, task_name(preview.inputs.task), []
    if inputs.sources or not workspace:
        preview.reports = latest_reports(inputs.sources, preview.account, progress)
    else:
        stored = list(training_reports(workspace, task, progress, as_of=inputs.as_of))
        preview.reports = [report for report, _, _ in stored]
    preview.columns += dict.fromkeys(header for report in preview.reports for header in report.extra)
    if inputs.labels:
        progress(_MATCHING, -1)
        _match_tumors(preview, inputs.labels, task)
    progress(_MATCHING, -1)
    cohort = cohort_of(
        preview.reports,
        task,
        (TUMOR_GROUP, METASTASIS),
        type_column,
        # With a labels file, or with no method named, only the column's content can tell whose labels it holds.
        column_labels_reports=None if preview.match or not method else method is Method.SUPERVISED,
        match=preview.match,
        decisions=[code for _, code, _ in stored],
        embeddings=[embedding for _, _, embedding in stored],
    )
    preview.notes += cohort.notes
    return replace(cohort, notes=preview.notes)


def _problem_code(error: UserError) -> MessageCode:
    return (error.reason if isinstance(error, FileError) else error.message).code


def _match_tumors(preview: CohortPreview, labels: LabelsFile, task: str) -> None:
    """Reads the labels file, and matches its tumors to `preview.reports`."""
    with suppress(UserError), system_errors(labels.path):  # Any fault is raised again as the tumors are read.
        preview.tables = open_tables(labels.path, *detect_format(labels.path))
    try:
        preview.tumors = tumors = labels.read(task)
    except UserError:  # Its labels may be for a task that has yet to be chosen.
        preview.columns += [header for table in preview.tables if table.has_header for header in table.headers]
        raise
    preview.columns += dict.fromkeys(header for tumor in tumors.tumors for header in tumor.extra)
    preview.notes.append(tumors.summary())
    preview.match = join_tumors(preview.reports, tumors, labels.choices.join_on)


def _count_patients(preview: CohortPreview, cohort: Cohort) -> None:
    """Fills in the preview's counts of patients, reports and classes."""
    reports, included = cohort.reports, patients(cohort.reports)
    preview.patients, preview.patient_reports = len(included), sum(map(len, included))
    preview.labelled = len(cohort.labelled)
    class_sizes = Counter(code for patient in included for code in classes_of(reports, patient))
    preview.classes = {cohort.task.describe(code): size for code, size in class_sizes.most_common()}
    uncoded = len({report.patient_id or index for index, report in enumerate(reports)}) - len(included)
    left_out = {reason: len(ids) for reason, ids in cohort.left_out.items()} | {ProvenanceNote.NO_CODE(): uncoded}
    preview.left_out = {reason: count for reason, count in left_out.items() if count}
