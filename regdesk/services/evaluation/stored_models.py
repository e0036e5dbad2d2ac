"""Checks a workspace's model against labelled files or reviewers' decisions, beside the active one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from regdesk.domain.cohort import Cohort
from regdesk.domain.errors import UserError
from regdesk.domain.messages import EvaluationProblem
from regdesk.domain.progress import Progress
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
from regdesk.storage import journal
from regdesk.storage.workspace import Workspace

_NAMES = ("This model", "Active model")
_HARD_CASES = "Reviewers see mostly the hard reports, so these figures are lower than for all of your reports."
_UNSEEN = "Only decisions made since {at:%Y-%m-%d %H:%M} count, since a model may have learned from earlier ones."


@dataclass(frozen=True)
class StoredModelEvaluation:
    versions: Sequence[str]  # The model that was checked, then any that it was set beside.
    findings: EvaluationReport
    listings: Sequence[OutputTable]  # For the workbook.


def evaluate_stored_models(
    workspace: Workspace,
    kept: Sequence[StoredModel],
    sources: Sequence[Source],
    account: ReadAccount,
    language_model: tuple[str, bool],
    progress: Progress,
) -> StoredModelEvaluation:
    """With no `sources`, against the decisions. `language_model` is a name or "", and consent to its download."""
    if sources:
        cohorts = labeled_reports.read_cohorts(sources, account, kept[0].tasks, (), None, progress)
    elif not (cohorts := list(_decided(workspace, kept, progress))):
        added = any(each.at for each in kept)
        raise UserError(EvaluationProblem.NOTHING_DECIDED_SINCE() if added else EvaluationProblem.NOTHING_DECIDED())
    loaded = {_NAMES[each.active]: library.load_model(workspace, each.version) for each in kept}
    checks = labeled_reports.evaluate_models(loaded, cohorts, progress)
    if language_model[0]:
        checks = with_language_model(checks, *language_model, progress)
    found = labeled_reports.evaluation_report(checks)
    if sources:
        found = replace(found, summary=[account.summary(), *found.summary])
    return StoredModelEvaluation([each.version for each in kept], found, labeled_reports.listings(checks, account))


def export_evaluation_report(
    workspace: Workspace, path: Path, findings: EvaluationReport, listings: Sequence[OutputTable]
) -> int:
    """Gives the number of rows in the exhibits that the file holds. It is logged, since listings name patients."""
    write_evaluation_report(path, findings.summary, findings.result_tables, listings)
    with workspace.writing() as db:
        journal.record(db, "exported", "A model's results")
    return sum(len(each.rows) for each in findings.result_tables[: 1 if path.suffix.lower() == ".csv" else None])


def _decided(workspace: Workspace, kept: Sequence[StoredModel], progress: Progress) -> Iterator[Cohort]:
    since = max((each.at for each in kept if each.at), default=None)
    notes = [_HARD_CASES, *([_UNSEEN.format(at=since)] if since else [])]
    for task in kept[0].tasks:
        stored = library.training_reports(workspace, task.name, progress, since)
        if decided := [(report, code) for report, code, _ in stored if code]:
            reports, codes = zip(*decided, strict=True)
            yield replace(cohort_of(reports, task.name, [task], decisions=codes), notes=notes)
