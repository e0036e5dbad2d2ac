"""`regdesk evaluate`, which scores models on a file of labelled reports."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from regdesk.cli import common
from regdesk.cli.intake_options import with_layout_options
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LayoutOptions
from regdesk.paths import STARTER_MODEL
from regdesk.services.training.config import STARTER

Models = Annotated[
    list[Path] | None,
    typer.Option("--model", metavar="DIR", help=f'A model to check, or "{STARTER}". Repeat it to compare several.'),
]
Tasks = Annotated[
    list[str] | None, typer.Option("--task", metavar="NAME", help="Check only this task. Repeat it for several.")
]
TypeColumn = Annotated[
    str | None, typer.Option("--type-column", metavar="NAME", help="The column of cancer types, to break results down.")
]
LanguageModel = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FOLDER", help="Also ask this local, instruction-tuned model about metastasis."),
]
Download = Annotated[bool, typer.Option("--download", help="Allow the language model's download from Hugging Face.")]


@with_layout_options
def evaluate(
    files: common.Files,
    output: common.Output,
    model: Models = None,
    task: Tasks = None,
    type_column: TypeColumn = None,
    language_model: LanguageModel = None,
    download: Download = False,
    rejects: common.RejectsFile = None,
    *,
    choices: LayoutOptions,
) -> None:
    """Check accuracy against reports that have the right answer in a column."""
    from regdesk.inference.model import Model
    from regdesk.services.evaluation import labeled_reports, language_models

    models = {name: Model(path) for name, path in _by_display_name(model or [STARTER_MODEL]).items()}
    known_tasks = next(iter(models.values())).tasks
    choices = replace(choices, labels=labeled_reports.label_headers(models.values(), type_column))
    account = ReadAccount()
    with common.open_reports(files, choices, account, output, rejects) as sources, common.progress_bar() as progress:
        cohorts = labeled_reports.read_cohorts(sources, account, known_tasks, task or (), type_column, progress)
        evaluations = labeled_reports.evaluate_models(models, cohorts, progress)
        if language_model:
            evaluations = language_models.with_language_model(evaluations, language_model, download, progress)
        summary = labeled_reports.write_evaluations(output, evaluations, account)
    common.print_account(sources, account, rejects)
    print(*summary, f"Saved in {output}.", sep="\n")


def _by_display_name(paths: list[Path]) -> dict[str, Path]:
    """The models' folders, each under its own name, or under its whole path if two have the same name."""
    paths = [STARTER_MODEL if str(path) == STARTER and not path.exists() else path for path in paths]
    names = [STARTER if path == STARTER_MODEL else path.resolve().name for path in paths]
    return {
        name if names.count(name) == 1 or path == STARTER_MODEL else str(path.resolve()): path
        for name, path in zip(names, paths, strict=True)
    }
