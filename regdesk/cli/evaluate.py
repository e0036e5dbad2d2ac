"""regdesk evaluate"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from regdesk.bundled import STARTER_MODEL
from regdesk.cli import common
from regdesk.cli.intake_options import with_layout_options
from regdesk.domain.recipe import STARTER
from regdesk.domain.tally import Tally
from regdesk.intake.layout import Choices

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
    choices: Choices,
) -> None:
    """Check accuracy against reports that have the right answer in a column."""
    from regdesk.inference.model import Model
    from regdesk.operations import comparing, evaluating

    models = {name: Model(path) for name, path in _named(model or [STARTER_MODEL]).items()}
    known = next(iter(models.values())).tasks
    choices = replace(choices, labels=evaluating.label_headers(models.values(), type_column))
    tally = Tally()
    with common.open_reports(files, choices, tally, output, rejects) as sources, common.progress_bar() as progress:
        cohorts = evaluating.read_cohorts(sources, tally, known, task or (), type_column, progress)
        checks = evaluating.check_models(models, cohorts, progress)
        if language_model:
            checks = comparing.with_language_model(checks, language_model, download, progress)
        summary = evaluating.write_checks(output, checks, tally)
    common.account_for(sources, tally, rejects)
    print(*summary, f"Saved in {output}.", sep="\n")


def _named(paths: list[Path]) -> dict[str, Path]:
    """By the folder's own name, unless two models share it."""
    paths = [STARTER_MODEL if str(path) == STARTER and not path.exists() else path for path in paths]
    names = [STARTER if path == STARTER_MODEL else path.resolve().name for path in paths]
    return {
        name if names.count(name) == 1 or path == STARTER_MODEL else str(path.resolve()): path
        for name, path in zip(names, paths, strict=True)
    }
