"""regdesk train"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from regdesk.bundled import STARTER_MODEL
from regdesk.cli import common, tumors
from regdesk.cli.intake_options import with_layout_options
from regdesk.domain.errors import UserError
from regdesk.domain.recipe import STARTER, Method, Recipe, Rule, Sieve
from regdesk.domain.study import Aim, Monitor, Study
from regdesk.domain.tally import Tally
from regdesk.domain.task import TUMOR_GROUP
from regdesk.evaluation.audit import STANDARD
from regdesk.intake.layout import Choices, LabelChoices


def _advanced(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Advanced", **settings)


Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="A new folder for the model.")]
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
SieveOption = Annotated[Sieve, _advanced("--sieve", help="What distil ranks a patient's reports by.")]
Threshold = Annotated[
    str, _advanced("--threshold", metavar="RULE", help="guaranteed, knee, or a confidence from 0.5 to 1.")
]
Target = Annotated[float | None, _advanced("--target", min=STANDARD, max=0.9999, help="The accuracy to guarantee.")]
Effort = Annotated[float, _advanced("--effort", min=0.01, max=100, help="Scales how long the encoder trains.")]
Seed = Annotated[int, _advanced("--seed", min=0, max=2**32, help="The same seed gives the same model.")]


@with_layout_options
def train(
    reports: tumors.Reports,
    output: Folder,
    more_reports: tumors.MoreReports = None,
    labels: Labels = None,
    task: TaskName = TUMOR_GROUP.name,
    model: Current = None,
    join_on: tumors.JoinOn = None,
    groups: tumors.Groups = None,
    rejects: common.RejectsFile = None,
    method: MethodOption = None,
    encoder: Encoder = STARTER,
    compare: Compare = False,
    sieve: SieveOption = Sieve.RELEVANCE,
    threshold: Threshold = Rule.GUARANTEED.value,
    target: Target = None,
    effort: Effort = 1.0,
    seed: Seed = 0,
    labels_sheet: tumors.LabelsSheet = None,
    site_column: tumors.SiteColumn = None,
    histology_column: tumors.HistologyColumn = None,
    behavior_column: tumors.BehaviorColumn = None,
    group_column: tumors.GroupColumn = None,
    *,
    choices: Choices,
) -> None:
    """Teach a model from your registry's codes, or from labelled reports."""
    from regdesk.domain.splits import method_for
    from regdesk.inference.model import Model
    from regdesk.operations import lessons
    from regdesk.operations.teaching import run_study

    recipe = Recipe(task, method, encoder, sieve, _rule(threshold), target, effort, seed)
    columns = (site_column, histology_column, behavior_column, group_column)
    label_choices = LabelChoices(join_on, labels_sheet, *columns, choices.usual_date_order)
    labels_file = lessons.LabelsFile(labels, label_choices, groups) if labels else None
    current, tally, files = model or STARTER_MODEL, Tally(), [*reports, *(more_reports or [])]
    Model(current)  # A wrong one is refused now, and not after the training.
    with lessons.model_folder(output) as folder:
        choices = replace(choices, labels=(task,))
        with common.open_reports(files, choices, tally, None, rejects) as sources, common.progress_bar() as progress:
            cohort = lessons.gather(lessons.latest_reports(sources, tally, progress), labels_file, recipe)
        common.account_for(sources, tally, rejects)
        try:
            method_for(cohort, recipe)
        except UserError as error:
            raise UserError(" ".join([str(error), *cohort.notes])) from None
        with common.progress_bar() as progress:
            study = Study(Aim.COMPARE if compare else Aim.TRAIN, recipe, cohort, current, folder)
            findings = run_study(study, Monitor(progress))
        lessons.save_findings(folder, findings)
    print(*findings.summary, sep="\n")
    print(f"Saved in {output}. Read {lessons.FINDINGS_FILE} there before you use the model.")


def _rule(typed: str) -> Rule | float:
    word = typed.strip().lower()
    try:
        number = float(word.rstrip("%").replace(",", ".")) / (100 if word.endswith("%") else 1)
    except ValueError:
        number = 0.0
    if word in list(Rule) or word == "kneedle":
        return Rule.GUARANTEED if word == Rule.GUARANTEED else Rule.KNEE
    if not 0.5 <= number <= 1:
        raise UserError("--threshold takes guaranteed, knee, or a confidence from 0.5 to 1, such as 0.97.")
    return number
