"""Teaches a model in a workspace, and takes up a fine-tuning run that was stopped."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from regdesk.domain.errors import UserError
from regdesk.domain.progress import Progress
from regdesk.domain.recipe import Recipe
from regdesk.domain.study import Aim, Findings, Monitor, Study
from regdesk.domain.tally import Tally
from regdesk.intake.layout import Choices
from regdesk.operations import models, unfinished
from regdesk.operations.gathering import Gathered, Material, gather
from regdesk.operations.jobs import Job, load_job, save_job
from regdesk.operations.material import model_place, study_folders
from regdesk.operations.reading import open_sources
from regdesk.operations.teaching import run_study
from regdesk.store.location import UNFINISHED, folder_errors
from regdesk.store.workspace import Workspace

_JOB, _AS_OF = "job.json", "as-of.txt"
_CHANGED = "The run cannot be resumed, since its reports or codes have changed. Discard it, and teach a new model."


@dataclass(frozen=True)
class Course:
    aim: Aim
    recipe: Recipe
    gathered: Gathered

    def job(self, workspace: Workspace) -> Job:
        material = self.gathered.material
        job = Job(self.recipe, labels=material.labels, aim=self.aim)
        if not material.sources:
            return replace(job, workspace=workspace.folder)
        first, *rest = material.sources
        sheets = {source.path: list[str]() for source in material.sources}
        for source in material.sources:
            sheets[source.path] += filter(None, [source.sheet])
        lists = {tuple(each) for each in sheets.values() if each}  # A CSV file has no sheets to differ in.
        shared = lists.pop() if len(lists) == 1 else ()
        # A job has one set of choices for all of its files, so what they differ in is left to be guessed.
        choices = Choices(
            shared[0] if shared else None,
            first.columns if all(each.columns == first.columns for each in rest) else {},
            usual_date_order=first.date_order,
            more_sheets=shared[1:],
        )
        return replace(job, reports=list(sheets), choices=choices)


def teach(workspace: Workspace, course: Course, monitor: Monitor) -> tuple[Findings, str]:
    """Gives the findings, and the version of the model that was kept, if any. It activates nothing."""
    recipe, cohort = course.recipe, course.gathered.cohort
    assert cohort
    if recipe.fine_tunes and Path(recipe.encoder).is_dir():  # As a job spells it, or the run would not be found again.
        recipe = replace(recipe, encoder=Path(recipe.encoder).resolve().as_posix())
    with study_folders(workspace) as (current, folder):
        if recipe.fine_tunes and course.aim.gives_a_model:
            unfinished.claim(place := unfinished.place_for(folder, recipe, cohort))
            save_job(course.job(workspace), place.parent / _JOB)
            with folder_errors(workspace.folder):
                (place.parent / _AS_OF).write_text(course.gathered.material.as_of.isoformat())
        try:
            findings = run_study(Study(course.aim, recipe, cohort, current, folder), monitor)
            return findings, models.keep(workspace, folder, findings).version if course.aim.gives_a_model else ""
        finally:
            if not was_stopped(workspace):
                discard_run(workspace)


def was_stopped(workspace: Workspace) -> bool:
    """Whether a fine-tuning run has left a checkpoint."""
    return unfinished.has_unfinished(model_place(workspace))


def discard_run(workspace: Workspace) -> None:
    unfinished.discard(model_place(workspace))


def stopped_course(workspace: Workspace, progress: Progress) -> Course:
    """With the reports and decisions that it had, since review goes on while a model is taught."""
    notes = model_place(workspace).parent / UNFINISHED
    try:
        as_of = datetime.fromisoformat((notes / _AS_OF).read_text())
    except (OSError, ValueError):
        raise UserError("That run cannot be resumed here. Start it again as it was started, or discard it.") from None
    job, tally = load_job(notes / _JOB), Tally()
    sources = open_sources(job.reports, replace(job.choices, labels=(job.recipe.task,)), tally)
    found = gather(workspace, Material(job.recipe.task, sources, tally.rejects, job.labels, as_of), progress)
    if not found.cohort or not unfinished.can_resume(model_place(workspace), job.recipe, found.cohort):
        raise UserError(found.problem or _CHANGED)
    return Course(job.aim, job.recipe, found)
