"""Runs a training job, from the options of regdesk train or from a file."""

import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from regdesk.cli import common
from regdesk.cli.wording import UsageProblem
from regdesk.cli.workspace import open_workspace
from regdesk.domain.errors import UserError
from regdesk.domain.messages import TrainingProblem
from regdesk.domain.progress import Monitor
from regdesk.domain.registry.cohort import Cohort
from regdesk.domain.registry.labels import task_named
from regdesk.evaluation.result_table import EvaluationReport
from regdesk.inference.model import Model
from regdesk.intake.account import ReadAccount
from regdesk.intake.source import Source
from regdesk.paths import STARTER_MODEL
from regdesk.services.models import library
from regdesk.services.training import checkpoints
from regdesk.services.training.job_files import Job
from regdesk.services.training.launcher import can_train, train_in_child
from regdesk.services.training.output import FINDINGS_FILE, model_folder, save_evaluation_report
from regdesk.services.training.run import TrainingRun
from regdesk.services.training.sources import CohortPreview, TrainingSources, read_cohort
from regdesk.services.training.splits import method_for
from regdesk.services.training.workspace_data import training_folders
from regdesk.storage.workspace import Workspace

_MAX_REPORTS_FOR_CHILD = 50_000  # A child process would hold their text a second time.


def run_job(job: Job, output: Path | None, rejects: Path | None) -> None:
    """Trains as `job` says, and prints the summary of the results.

    The model and its evaluation report go into the new folder `output`. With no `output`, the job is a workspace's,
    which keeps them. Rows that cannot be read are listed in the file `rejects`, if it is given.
    """
    with _process_group(job) as is_main:
        if is_main and output:
            _train_from_files(job, output, rejects)
        elif is_main:
            _train_from_workspace(job)


@contextmanager
def _process_group(job: Job) -> Iterator[bool]:
    """Yields whether this is the main process.

    Under `accelerate launch`, each of the others first serves as its worker, until it has left the block.
    """
    if job.config.fine_tunes and not can_train():
        raise UserError(TrainingProblem.NOT_INSTALLED())
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield True
        return
    if not job.config.fine_tunes:
        raise UserError(UsageProblem.LAUNCHER_NEEDS_ENCODER())
    from regdesk.training.finetune.transformer.distributed import distributed_context
    from regdesk.training.finetune.transformer.trainer import run_worker

    processes = distributed_context()
    if not processes.is_main:
        run_worker()
    yield processes.is_main
    processes.shut_down()


def _train_from_files(job: Job, output: Path, rejects: Path | None) -> None:
    current, account = job.model or STARTER_MODEL, ReadAccount()
    choices = replace(job.choices, labels=(job.config.task, *filter(None, [job.type_column])))
    task_named(job.config.task, Model(current).tasks)  # A wrong model or name is refused before any file is read.
    with model_folder(output) as folder:
        with common.open_reports(list(job.reports), choices, account, None, rejects) as sources:
            cohort = _read_cohort(job, sources, account)
        common.print_account(sources, account, rejects)
        report = _train(job, cohort, current, folder)
        save_evaluation_report(folder, report)
    print(*report.summary, sep="\n")
    advice = " before you use the model" * job.goal.gives_a_model
    print(f"Saved in {output}. Read {FINDINGS_FILE} there{advice}.")


def _train_from_workspace(job: Job) -> None:
    with open_workspace(job.workspace) as workspace, training_folders(workspace) as (current, folder):
        report = _train(job, _read_cohort(job, (), ReadAccount(), workspace), job.model or current, folder)
        kept = library.store_model(workspace, folder, report)
    print(*report.summary, sep="\n")
    print(f"Kept {kept.version} in the workspace. It codes nothing until you activate it.")


def _read_cohort(
    job: Job, sources: Sequence[Source], account: ReadAccount, workspace: Workspace | None = None
) -> Cohort:
    preview = CohortPreview(TrainingSources(job.config.task, sources, labels=job.labels), account=account)
    with common.progress_bar() as progress:
        return read_cohort(preview, workspace, progress, job.config.method, job.type_column)


def _train(job: Job, cohort: Cohort, current: Path, folder: Path) -> EvaluationReport:
    """Trains on top of the `current` model, into `folder`, with a progress bar."""
    try:
        method_for(cohort, job.config)
    except UserError:
        for note in cohort.notes:  # What was read and matched often shows why there is too little.
            print(note, file=sys.stderr)
        raise
    run, train = TrainingRun(job.goal, job.config, cohort, current, folder), train_in_child
    # Fine-tuning stays in the process that a launcher gave a GPU.
    if job.config.fine_tunes or (len(cohort.reports) > _MAX_REPORTS_FOR_CHILD and can_train()):
        from regdesk.training import runner

        train = runner.run_training
    if job.config.fine_tunes and checkpoints.can_resume(folder, job.config, cohort):
        print("Resuming the run that was stopped.", flush=True)
    try:
        # Libraries' warnings are not for registrars, and could quote a report.
        with common.progress_bar() as progress, warnings.catch_warnings(action="ignore"):
            return train(run, Monitor(progress))
    except KeyboardInterrupt:
        if job.config.fine_tunes and checkpoints.has_unfinished(folder):
            print(f"Stopped. Give the same command to resume, or delete {folder.parent}.", file=sys.stderr)
        raise
