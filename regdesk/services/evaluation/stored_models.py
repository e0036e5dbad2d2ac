"""Evaluates a workspace's model against labelled files or reviewers' decisions, beside the active one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import EvaluationProblem
from regdesk.domain.progress import Progress
from regdesk.domain.registry.cohort import Cohort
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.export.evaluation_report import write_evaluation_report
from regdesk.export.tables import OutputTable
from regdesk.intake.account import ReadAccount
from regdesk.intake.source import Source
from regdesk.services.evaluation import labeled_reports
from regdesk.services.evaluation.language_models import with_language_model
from regdesk.services.models import library
from regdesk.services.models.library import StoredModel
from regdesk.services.training.cohorts import cohort_of
from regdesk.services.training.workspace_data import training_reports
from regdesk.storage.workspace import Workspace

_NAMES = ("This model", "Active model")
_HARD_REPORTS_NOTE = "Reviewers see mostly the hard reports, so these figures are lower than for all of your reports."
_LATER_DECISIONS_NOTE = (
    "Only decisions made since {at:%Y-%m-%d %H:%M} count, since a model may have learned from earlier ones."
)


@dataclass(frozen=True)
class StoredModelEvaluation:
    """The result of `evaluate_stored_models`."""

    versions: Sequence[str]  # Of the model that was evaluated, then of any that it was compared with.
    report: EvaluationReport
    listings: Sequence[OutputTable]  # Tables that name single reports. Only the workbook shows them.


def evaluate_stored_models(
    workspace: Workspace,
    models: Sequence[StoredModel],
    sources: Sequence[Source],
    account: ReadAccount,
    language_model: tuple[str, bool],
    progress: Progress,
) -> StoredModelEvaluation:
    """Evaluates `models` on the first one's tasks: on the labelled `sources`, or with none on reviewers' decisions.

    `language_model` is the name of one to compare as well, or "", and whether the user agreed to download it.
    """
    if sources:
        cohorts = labeled_reports.read_cohorts(sources, account, models[0].tasks, (), None, progress)
    elif not (cohorts := list(_cohorts_of_decisions(workspace, models, progress))):
        any_was_added = any(each.at for each in models)
        raise UserError(
            EvaluationProblem.NOTHING_DECIDED_SINCE() if any_was_added else EvaluationProblem.NOTHING_DECIDED()
        )
    loaded = {_NAMES[each.active]: library.load_model(workspace, each.version) for each in models}
    evaluations = labeled_reports.evaluate_models(loaded, cohorts, progress)
    if language_model[0]:
        evaluations = with_language_model(evaluations, *language_model, progress)
    report = labeled_reports.evaluation_report(evaluations)
    if sources:
        report = replace(report, summary=[account.summary(), *report.summary])
    return StoredModelEvaluation(
        [each.version for each in models], report, labeled_reports.listings(evaluations, account)
    )


def export_evaluation_report(
    workspace: Workspace, path: Path, report: EvaluationReport, listings: Sequence[OutputTable]
) -> int:
    """Saves the report, and returns how many rows of figures the file holds. Logs it, as `listings` name patients."""
    write_evaluation_report(path, report.summary, report.result_tables, listings)
    with workspace.writing() as store:
        store.log.record("exported", "A model's results")
    return sum(len(each.rows) for each in report.result_tables[: 1 if path.suffix.lower() == ".csv" else None])


def _cohorts_of_decisions(workspace: Workspace, models: Sequence[StoredModel], progress: Progress) -> Iterator[Cohort]:
    """A cohort for each task that has decisions, counting only those made since the newest of `models` was added."""
    since = max((each.at for each in models if each.at), default=None)
    notes = [_HARD_REPORTS_NOTE, *([_LATER_DECISIONS_NOTE.format(at=since)] if since else [])]
    for task in models[0].tasks:
        stored = training_reports(workspace, task.name, progress, since)
        if decided := [(report, code) for report, code, _ in stored if code]:
            reports, codes = zip(*decided, strict=True)
            yield replace(cohort_of(reports, task.name, [task], decisions=codes), notes=notes)
