"""regdesk train"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from regdesk.cli import common, tumors
from regdesk.cli.evaluate import TypeColumn
from regdesk.cli.intake_options import with_layout_options
from regdesk.cli.wording import UsageProblem
from regdesk.domain.errors import UserError
from regdesk.domain.task import TUMOR_GROUP
from regdesk.evaluation.audit import STANDARD
from regdesk.intake.options import LabelLayoutOptions, LayoutOptions
from regdesk.services.training.config import (
    STARTER,
    FineTuningConfig,
    InstanceRanking,
    Method,
    Precision,
    ThresholdRule,
    TrainingConfig,
)
from regdesk.services.training.run import TrainingGoal


def _advanced(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Advanced", **settings)


def _tuning(name: str, help_text: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=help_text, metavar=metavar, rich_help_panel="Advanced: a Hugging Face encoder")


Reports = Annotated[list[Path] | None, get_args(tumors.Reports)[1]]
JobFile = Annotated[Path | None, typer.Option("--job", metavar="FILE", help="Run a job that the window saved.")]
Folder = Annotated[Path | None, typer.Option("--output", "-o", metavar="DIR", help="A new folder for the model.")]
Labels = Annotated[
    Path | None,
    typer.Option(
        "--labels", metavar="FILE", help="Coded tumors. Without it, labels are the reports' column for the task."
    ),
]
TaskName = Annotated[str, typer.Option("--task", metavar="NAME", help="tumor_group, metastasis, or any label column.")]
Current = Annotated[
    Path | None,
    typer.Option("--model", metavar="DIR", help="The model in use, if not the starter. Its other tasks stay."),
]
MethodOption = Annotated[
    Method | None, _advanced("--method", help="By default distil for patients' codes, supervised for labelled reports.")
]
Encoder = Annotated[
    str, _advanced("--encoder", metavar="NAME", help="starter, scratch, hisan, or a Hugging Face name or folder.")
]
Compare = Annotated[bool, _advanced("--compare", help="Train by every method, show them side by side, keep the best.")]
CrossValidate = Annotated[
    bool, _advanced("--cross-validate", help="Measure the recipe on five folds by patient. It keeps no model.")
]
PerType = Annotated[bool, _advanced("--per-type", help="Cross-validate one model for each cancer type, too.")]
SieveOption = Annotated[InstanceRanking, _advanced("--sieve", help="What distil ranks a patient's reports by.")]
Threshold = Annotated[
    str, _advanced("--threshold", metavar="RULE", help="guaranteed, knee, or a confidence from 0.5 to 1.")
]
Target = Annotated[float | None, _advanced("--target", min=STANDARD, max=0.9999, help="The accuracy to guarantee.")]
Effort = Annotated[float, _advanced("--effort", min=0.01, max=100, help="Scales how long the encoder trains.")]
Seed = Annotated[int, _advanced("--seed", min=0, max=2**32, help="The same seed gives the same model.")]
Download = Annotated[bool, _tuning("--download", "Agree to fetch the encoder from Hugging Face. No report is sent.")]
Layers = Annotated[int, _tuning("--layers", "How many of the top layers train.", "N")]
Epochs = Annotated[int, _tuning("--epochs", "Passes over the reports.", "N")]
First512 = Annotated[bool, _tuning("--first-512", "Read only a report's first 512 tokens, by CLS, as the paper does.")]
PrecisionOption = Annotated[Precision | None, _tuning("--precision", "By default, the fastest that the device has.")]
BatchSize = Annotated[int | None, _tuning("--batch-size", "Segments read at once. By default, what fits.", "N")]
Accumulation = Annotated[int | None, _tuning("--accumulation", "An update has this times --batch-size reports.", "N")]
ToCompact = Annotated[bool, _tuning("--to-compact", "Distil the result into the compact encoder, and keep that.")]
KeepLarge = Annotated[bool, _tuning("--keep-large", "With --to-compact: compare the two, but keep the large one.")]


@with_layout_options
def train(
    reports: Reports = None,
    output: Folder = None,
    more_reports: tumors.MoreReports = None,
    labels: Labels = None,
    task: TaskName = TUMOR_GROUP.name,
    model: Current = None,
    job_file: JobFile = None,
    join_on: tumors.JoinOn = None,
    groups: tumors.Groups = None,
    rejects: common.RejectsFile = None,
    method: MethodOption = None,
    encoder: Encoder = STARTER,
    compare: Compare = False,
    cross_validate: CrossValidate = False,
    per_type: PerType = False,
    type_column: TypeColumn = None,
    sieve: SieveOption = InstanceRanking.RELEVANCE,
    threshold: Threshold = ThresholdRule.GUARANTEED.value,
    target: Target = None,
    effort: Effort = 1.0,
    seed: Seed = 0,
    download: Download = False,
    layers: Layers = FineTuningConfig.layers,
    epochs: Epochs = FineTuningConfig.epochs,
    first_512: First512 = False,
    precision: PrecisionOption = None,
    batch_size: BatchSize = None,
    accumulation: Accumulation = None,
    to_compact: ToCompact = False,
    keep_large: KeepLarge = False,
    labels_sheet: tumors.LabelsSheet = None,
    site_column: tumors.SiteColumn = None,
    histology_column: tumors.HistologyColumn = None,
    behavior_column: tumors.BehaviorColumn = None,
    group_column: tumors.GroupColumn = None,
    *,
    choices: LayoutOptions,
) -> None:
    """Teach a model from your registry's codes, or from labelled reports."""
    from regdesk.cli.train_job import run_job
    from regdesk.services.patients.registry_tumors import LabelsFile
    from regdesk.services.training.job_files import Job, load_job

    tuning = FineTuningConfig(
        layers, first_512, epochs, precision, batch_size, accumulation, False, to_compact, keep_large
    )
    config = TrainingConfig(task, method, encoder, sieve, _rule(threshold), target, effort, seed, tuning)
    columns = (site_column, histology_column, behavior_column, group_column)
    label_choices = LabelLayoutOptions(join_on, labels_sheet, *columns, choices.usual_date_order)
    labels_file = LabelsFile(labels, label_choices, groups) if labels else None
    if compare and (cross_validate or per_type):
        raise UserError(UsageProblem.COMPARE_WITH_CROSS_VALIDATION())
    goal = (
        TrainingGoal.PER_TYPE
        if per_type
        else TrainingGoal.CROSS_VALIDATE
        if cross_validate
        else TrainingGoal.COMPARE
        if compare
        else TrainingGoal.TRAIN
    )
    job = Job(config, (*(reports or []), *(more_reports or [])), None, choices, labels_file, model, goal, type_column)
    if job_file:
        if job != Job(TrainingConfig()) or groups or label_choices != LabelLayoutOptions():
            raise UserError(UsageProblem.OPTIONS_WITH_JOB())
        job = load_job(job_file)
        if job.workspace and output:
            raise UserError(UsageProblem.OUTPUT_WITH_WORKSPACE_JOB())
        output = None if job.workspace else output or job_file.with_name(f"{job_file.stem}-model")
    elif not (reports and output):
        raise UserError(UsageProblem.NOTHING_TO_TRAIN_ON())
    elif tuning != FineTuningConfig() and not config.fine_tunes:
        raise UserError(UsageProblem.TUNING_WITHOUT_ENCODER())
    elif keep_large and not to_compact:
        raise UserError(UsageProblem.KEEP_LARGE_ALONE())
    if download:
        job = replace(job, config=replace(job.config, tuning=replace(job.config.tuning, download=True)))
    run_job(job, output, rejects)


def _rule(typed: str) -> ThresholdRule | float:
    word = typed.strip().lower()
    try:
        number = float(word.rstrip("%").replace(",", ".")) / (100 if word.endswith("%") else 1)
    except ValueError:
        number = 0.0
    if word in list(ThresholdRule) or word == "kneedle":
        return ThresholdRule.GUARANTEED if word == ThresholdRule.GUARANTEED else ThresholdRule.KNEE
    if not 0.5 <= number <= 1:
        raise UserError(UsageProblem.BAD_THRESHOLD())
    return number
