"""Teaches a model in a workspace, and takes up a fine-tuning run that was stopped."""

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

_JOB, _AS_OF = "job.json", "as-of.txt"


@dataclass(frozen=True)
class TrainingRequest:
    goal: TrainingGoal
    config: TrainingConfig
    preview: CohortPreview

    def job(self, workspace: Workspace) -> Job:
        material = self.preview.inputs
        job = Job(self.config, labels=material.labels, goal=self.goal)
        if not material.sources:
            return replace(job, workspace=workspace.folder)
        first, *rest = material.sources
        sheets = {source.path: list[str]() for source in material.sources}
        for source in material.sources:
            sheets[source.path] += filter(None, [source.sheet])
        lists = {tuple(each) for each in sheets.values() if each}  # A CSV file has no sheets to differ in.
        shared = lists.pop() if len(lists) == 1 else ()
        # A job has one set of choices for all of its files, so what they differ in is left to be guessed.
        choices = LayoutOptions(
            shared[0] if shared else None,
            first.columns if all(each.columns == first.columns for each in rest) else {},
            usual_date_order=first.date_order,
            more_sheets=shared[1:],
        )
        return replace(job, reports=list(sheets), choices=choices)


def teach(workspace: Workspace, course: TrainingRequest, monitor: Monitor) -> tuple[EvaluationReport, str]:
    """Gives the findings, and the version of the model that was kept, if any. It activates nothing."""
    config, cohort = course.config, course.preview.cohort
    assert cohort
    if config.fine_tunes and Path(config.encoder).is_dir():  # As a job spells it, or the run would not be found again.
        config = replace(config, encoder=Path(config.encoder).resolve().as_posix())
    with training_folders(workspace) as (current, folder):
        if config.fine_tunes and course.goal.gives_a_model:
            checkpoints.claim(place := checkpoints.place_for(folder, config, cohort))
            save_job(course.job(workspace), place.parent / _JOB)
            with folder_errors(workspace.folder):
                (place.parent / _AS_OF).write_text(course.preview.inputs.as_of.isoformat())
        try:
            findings = train_in_child(TrainingRun(course.goal, config, cohort, current, folder), monitor)
            return findings, library.store_model(
                workspace, folder, findings
            ).version if course.goal.gives_a_model else ""
        finally:
            if not was_stopped(workspace):
                discard_run(workspace)


def was_stopped(workspace: Workspace) -> bool:
    """Whether a fine-tuning run has left a checkpoint."""
    return checkpoints.has_unfinished(training_model_folder(workspace))


def discard_run(workspace: Workspace) -> None:
    checkpoints.discard(training_model_folder(workspace))


def stopped_request(workspace: Workspace, progress: Progress) -> TrainingRequest:
    """With the reports and decisions that it had, since review goes on while a model is taught."""
    notes = training_model_folder(workspace).parent / UNFINISHED
    try:
        as_of = datetime.fromisoformat((notes / _AS_OF).read_text())
    except (OSError, ValueError):
        raise UserError(TrainingProblem.RUN_NOT_RESUMABLE()) from None
    job, account = load_job(notes / _JOB), ReadAccount()
    sources = open_sources(job.reports, replace(job.choices, labels=(job.config.task,)), account)
    found = preview_cohort(
        workspace, TrainingSources(job.config.task, sources, account.rejects, job.labels, as_of), progress
    )
    if not found.cohort or not checkpoints.can_resume(training_model_folder(workspace), job.config, found.cohort):
        raise UserError(found.problem or TrainingProblem.RUN_OUTDATED())
    return TrainingRequest(job.goal, job.config, found)
