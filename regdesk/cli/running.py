"""Runs a training job, from the options of regdesk train or from a file."""

import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from regdesk.bundled import STARTER_MODEL
from regdesk.cli import common
from regdesk.cli.workspace import open_workspace
from regdesk.domain.cohort import Cohort
from regdesk.domain.errors import UserError
from regdesk.domain.labels import task_named
from regdesk.domain.splits import method_for
from regdesk.domain.study import Findings, Monitor, Study
from regdesk.domain.tally import Tally
from regdesk.inference.model import Model
from regdesk.intake.source import Source
from regdesk.operations import models, unfinished
from regdesk.operations.gathering import Gathered, Material, read_cohort
from regdesk.operations.jobs import Job
from regdesk.operations.material import study_folders
from regdesk.operations.teaching import NOT_INSTALLED, can_teach, run_study
from regdesk.operations.training_output import FINDINGS_FILE, model_folder, save_findings
from regdesk.store.workspace import Workspace

_MOST_TO_COPY = 50_000  # Reports. A child process would hold their text a second time.


def run_job(job: Job, output: Path | None, rejects: Path | None) -> None:
    """With no `output`, the job is a workspace's, which keeps the model."""
    with _launched(job) as is_main:
        if is_main and output:
            _from_files(job, output, rejects)
        elif is_main:
            _from_workspace(job)


@contextmanager
def _launched(job: Job) -> Iterator[bool]:
    """Under `accelerate launch`, every process but the main one assists until that one is done."""
    if job.recipe.fine_tunes and not can_teach():
        raise UserError(NOT_INSTALLED)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield True
        return
    if not job.recipe.fine_tunes:
        raise UserError("Only a Hugging Face encoder trains in several processes. Run this one without a launcher.")
    from regdesk.training.pretrained.crew import crew
    from regdesk.training.pretrained.learner import assist

    if crew().rank:
        assist()
    yield not crew().rank
    crew().disband()


def _from_files(job: Job, output: Path, rejects: Path | None) -> None:
    current, tally = job.model or STARTER_MODEL, Tally()
    choices = replace(job.choices, labels=(job.recipe.task, *filter(None, [job.type_column])))
    task_named(job.recipe.task, Model(current).tasks)  # A wrong model or name is refused before any file is read.
    with model_folder(output) as folder:
        with common.open_reports(list(job.reports), choices, tally, None, rejects) as sources:
            cohort = _cohort(job, sources, tally)
        common.account_for(sources, tally, rejects)
        findings = _study(job, cohort, current, folder)
        save_findings(folder, findings)
    print(*findings.summary, sep="\n")
    advice = " before you use the model" * job.aim.gives_a_model
    print(f"Saved in {output}. Read {FINDINGS_FILE} there{advice}.")


def _from_workspace(job: Job) -> None:
    with open_workspace(job.workspace) as workspace, study_folders(workspace) as (current, folder):
        findings = _study(job, _cohort(job, (), Tally(), workspace), job.model or current, folder)
        kept = models.keep(workspace, folder, findings)
    print(*findings.summary, sep="\n")
    print(f"Kept {kept.version} in the workspace. It codes nothing until you activate it.")


def _cohort(job: Job, sources: Sequence[Source], tally: Tally, workspace: Workspace | None = None) -> Cohort:
    found = Gathered(Material(job.recipe.task, sources, labels=job.labels), tally=tally)
    with common.progress_bar() as progress:
        return read_cohort(found, workspace, progress, job.recipe.method, job.type_column)


def _study(job: Job, cohort: Cohort, current: Path, folder: Path) -> Findings:
    try:
        method_for(cohort, job.recipe)
    except UserError as error:
        raise UserError(" ".join([str(error), *cohort.notes])) from None
    study, conduct = Study(job.aim, job.recipe, cohort, current, folder), run_study
    # Fine-tuning stays in the process that a launcher gave a GPU.
    if job.recipe.fine_tunes or (len(cohort.cases) > _MOST_TO_COPY and can_teach()):
        from regdesk.training.local import studies

        conduct = studies.conduct
    if job.recipe.fine_tunes and unfinished.can_resume(folder, job.recipe, cohort):
        print("Resuming the run that was stopped.", flush=True)
    try:
        # Libraries' warnings are not for registrars, and could quote a report.
        with common.progress_bar() as progress, warnings.catch_warnings(action="ignore"):
            return conduct(study, Monitor(progress))
    except KeyboardInterrupt:
        if job.recipe.fine_tunes and unfinished.has_unfinished(folder):
            print(f"Stopped. Give the same command to resume, or delete {folder.parent}.", file=sys.stderr)
        raise
