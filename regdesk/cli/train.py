"""The options of `regdesk train`, which become a Job. `train_job` runs it."""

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
    MAX_EFFORT,
    MAX_SEED,
    MIN_EFFORT,
    MIN_THRESHOLD,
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
    """An option that the help lists under "Advanced"."""
    return typer.Option(*names, rich_help_panel="Advanced", **settings)


def _fine_tuning(name: str, help_text: str, metavar: str | None = None) -> Any:
    """An option that applies only to a Hugging Face encoder."""
    return typer.Option(name, help=help_text, metavar=metavar, rich_help_panel="Advanced: a Hugging Face encoder")


Reports = Annotated[list[Path] | None, get_args(tumors.Reports)[1]]
JobFile = Annotated[Path | None, typer.Option("--job", metavar="FILE", help="Run a job that the window saved.")]
OutputFolder = Annotated[Path | None, typer.Option("--output", "-o", metavar="DIR", help="A new folder for the model.")]
Labels = Annotated[
    Path | None,
    typer.Option(
        "--labels", metavar="FILE", help="Coded tumors. Without it, labels are the reports' column for the task."
    ),
]
TaskName = Annotated[str, typer.Option("--task", metavar="NAME", help="tumor_group, metastasis, or any label column.")]
CurrentModel = Annotated[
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
    bool, _advanced("--cross-validate", help="Measure the settings on five folds by patient. It keeps no model.")
]
PerType = Annotated[bool, _advanced("--per-type", help="Cross-validate one model for each cancer type, too.")]
Ranking = Annotated[InstanceRanking, _advanced("--sieve", help="What distil ranks a patient's reports by.")]
Threshold = Annotated[
    str, _advanced("--threshold", metavar="RULE", help="guaranteed, knee, or a confidence from 0.5 to 1.")
]
Target = Annotated[float | None, _advanced("--target", min=STANDARD, max=0.9999, help="The accuracy to guarantee.")]
Effort = Annotated[
    float, _advanced("--effort", min=MIN_EFFORT, max=MAX_EFFORT, help="Scales how long the encoder trains.")
]
Seed = Annotated[int, _advanced("--seed", min=0, max=MAX_SEED, help="The same seed gives the same model.")]
Download = Annotated[
    bool, _fine_tuning("--download", "Agree to fetch the encoder from Hugging Face. No report is sent.")
]
Layers = Annotated[int, _fine_tuning("--layers", "How many of the top layers train.", "N")]
Epochs = Annotated[int, _fine_tuning("--epochs", "Passes over the reports.", "N")]
First512 = Annotated[
    bool, _fine_tuning("--first-512", "Read only a report's first 512 tokens, by CLS, as the paper does.")
]
PrecisionOption = Annotated[
    Precision | None, _fine_tuning("--precision", "By default, the fastest that the device has.")
]
BatchSize = Annotated[int | None, _fine_tuning("--batch-size", "Segments read at once. By default, what fits.", "N")]
Accumulation = Annotated[
    int | None, _fine_tuning("--accumulation", "An update has this times --batch-size reports.", "N")
]
ToCompact = Annotated[bool, _fine_tuning("--to-compact", "Distil the result into the compact encoder, and keep that.")]
KeepLarge = Annotated[bool, _fine_tuning("--keep-large", "With --to-compact: compare the two, but keep the large one.")]


@with_layout_options
def train(
    reports: Reports = None,
    output: OutputFolder = None,
    more_reports: tumors.MoreReports = None,
    labels: Labels = None,
    task: TaskName = TUMOR_GROUP.name,
    model: CurrentModel = None,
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
    ranking: Ranking = InstanceRanking.RELEVANCE,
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
        layers=layers,
        first_512=first_512,
        epochs=epochs,
        precision=precision,
        batch_size=batch_size,
        accumulation=accumulation,
        distil=to_compact,
        keep_large=keep_large,
    )
    config = TrainingConfig(task, method, encoder, ranking, _parse_threshold(threshold), target, effort, seed, tuning)
    columns = (site_column, histology_column, behavior_column, group_column)
    label_choices = LabelLayoutOptions(join_on, labels_sheet, *columns, choices.usual_date_order)
    job = Job(
        config=config,
        reports=(*(reports or []), *(more_reports or [])),
        choices=choices,
        labels=LabelsFile(labels, label_choices, groups) if labels else None,
        model=model,
        goal=_goal(compare, cross_validate, per_type),
        type_column=type_column,
    )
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


def _goal(compare: bool, cross_validate: bool, per_type: bool) -> TrainingGoal:
    """The goal that the three flags ask for. Raises UserError if they conflict."""
    if compare and (cross_validate or per_type):
        raise UserError(UsageProblem.COMPARE_WITH_CROSS_VALIDATION())
    if per_type:
        return TrainingGoal.PER_TYPE
    if cross_validate:
        return TrainingGoal.CROSS_VALIDATE
    return TrainingGoal.COMPARE if compare else TrainingGoal.TRAIN


def _parse_threshold(typed: str) -> ThresholdRule | float:
    """A rule's name, or a confidence written as "0.9", "0,9" or "90%". Raises UserError for anything else."""
    word = typed.strip().lower()
    if word == "kneedle":
        return ThresholdRule.KNEE
    if word in list(ThresholdRule):
        return ThresholdRule(word)
    try:
        confidence = float(word.rstrip("%").replace(",", ".")) / (100 if word.endswith("%") else 1)
    except ValueError:
        raise UserError(UsageProblem.BAD_THRESHOLD()) from None
    if not MIN_THRESHOLD <= confidence <= 1:
        raise UserError(UsageProblem.BAD_THRESHOLD())
    return confidence
