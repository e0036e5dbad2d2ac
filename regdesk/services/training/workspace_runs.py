"""Trains a model for a workspace, and resumes a fine-tuning run that was stopped."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Monitor, Progress
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LayoutOptions
from regdesk.services.models import library
from regdesk.services.pipeline.reading import open_sources
from regdesk.services.training import checkpoints
from regdesk.services.training.config import TrainingConfig
from regdesk.services.training.job_files import Job, load_job, save_job
from regdesk.services.training.launcher import train_in_child
from regdesk.services.training.run import TrainingGoal, TrainingRun
from regdesk.services.training.sources import CohortPreview, TrainingSources, preview_cohort
from regdesk.services.training.workspace_data import training_folders, training_model_folder
from regdesk.storage.location import UNFINISHED, folder_errors
from regdesk.storage.workspace import Workspace

# Saved beside the checkpoints, so that a stopped run can be resumed with the same settings and reports.
_JOB_FILE, _AS_OF_FILE = "job.json", "as-of.txt"


@dataclass(frozen=True)
class TrainingRequest:
    """What the user chose in the window: the settings, and the cohort that was read for them."""

    goal: TrainingGoal
    config: TrainingConfig
    preview: CohortPreview

    def job(self, workspace: Workspace) -> Job:
        """The same request as a job, which names the files or the workspace that the cohort was read from."""
        inputs = self.preview.inputs
        job = Job(self.config, labels=inputs.labels, goal=self.goal)
        if not inputs.sources:
            return replace(job, workspace=workspace.folder)
        first, *rest = inputs.sources
        sheets = {source.path: list[str]() for source in inputs.sources}
        for source in inputs.sources:
            sheets[source.path] += filter(None, [source.sheet])
        sheet_lists = {tuple(each) for each in sheets.values() if each}  # A CSV file has no sheets to differ in.
        shared_sheets = sheet_lists.pop() if len(sheet_lists) == 1 else ()
        # A job has one set of choices for all of its files, so what they differ in is left to be guessed.
        choices = LayoutOptions(
            shared_sheets[0] if shared_sheets else None,
            first.columns if all(each.columns == first.columns for each in rest) else {},
            usual_date_order=first.date_order,
            more_sheets=shared_sheets[1:],
            set_aside=tuple(first.set_aside),
        )
        return replace(job, reports=list(sheets), choices=choices)


def teach(workspace: Workspace, request: TrainingRequest, monitor: Monitor) -> tuple[EvaluationReport, str]:
    """Trains in a child process, and stores the new model in the workspace without activating it.

    Returns the evaluation and the model's version, which is "" after a cross-validation.
    """
    config, cohort = request.config, request.preview.cohort
    assert cohort
    if config.fine_tunes and Path(config.encoder).is_dir():  # As a job spells it, or the run would not be found again.
        config = replace(config, encoder=Path(config.encoder).resolve().as_posix())
    with training_folders(workspace) as (current, folder):
        if config.fine_tunes and request.goal.gives_a_model:
            checkpoints.create_folder(checkpoint_folder := checkpoints.folder_for(folder, config, cohort))
            save_job(request.job(workspace), checkpoint_folder.parent / _JOB_FILE)
            with folder_errors(workspace.folder):
                (checkpoint_folder.parent / _AS_OF_FILE).write_text(request.preview.inputs.as_of.isoformat())
        try:
            report = train_in_child(TrainingRun(request.goal, config, cohort, current, folder), monitor)
            version = library.store_model(workspace, folder, report).version if request.goal.gives_a_model else ""
            return report, version
        finally:
            if not was_stopped(workspace):
                discard_run(workspace)


def was_stopped(workspace: Workspace) -> bool:
    """Whether a fine-tuning run has left a checkpoint."""
    return checkpoints.has_unfinished(training_model_folder(workspace))


def discard_run(workspace: Workspace) -> None:
    """Deletes a stopped run's checkpoints and saved job."""
    checkpoints.discard(training_model_folder(workspace))


def stopped_request(workspace: Workspace, progress: Progress) -> TrainingRequest:
    """The request of the stopped run. Raises UserError if its files have changed, or it cannot be resumed.

    Review goes on during training, so reports and decisions that came after the run began are left out.
    """
    unfinished = training_model_folder(workspace).parent / UNFINISHED
    try:
        as_of = datetime.fromisoformat((unfinished / _AS_OF_FILE).read_text())
    except (OSError, ValueError):
        raise UserError(TrainingProblem.RUN_NOT_RESUMABLE()) from None
    job, account = load_job(unfinished / _JOB_FILE), ReadAccount()
    sources = open_sources(job.reports, replace(job.choices, labels=(job.config.task,)), account)
    preview = preview_cohort(
        workspace, TrainingSources(job.config.task, sources, account.rejects, job.labels, as_of), progress
    )
    if not preview.cohort or not checkpoints.can_resume(training_model_folder(workspace), job.config, preview.cohort):
        raise UserError(preview.problem or TrainingProblem.RUN_OUTDATED())
    return TrainingRequest(job.goal, job.config, preview)
