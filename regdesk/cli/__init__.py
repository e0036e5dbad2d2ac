"""The command line: thin commands over the operations that the window calls too."""

import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

from regdesk import __version__
from regdesk.cli import classify, evaluate, models, train, tumors, workspace
from regdesk.domain.errors import UserError, describe_bug

app = typer.Typer(
    help="Sorts pathology reports by tumor group and spots metastasis. With no command, opens the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(classify.classify)
app.command()(evaluate.evaluate)
app.command("import")(workspace.import_)
app.command()(workspace.export)
app.command()(workspace.import_decisions)
app.command()(workspace.backup)
app.command()(workspace.restore)
app.command()(workspace.recovery_key)
app.add_typer(models.app, name="models")
app.command()(train.train)
app.command()(tumors.match)
app.command()(tumors.groups)


@app.command()
def window(folder: Annotated[Path | None, typer.Argument(metavar="[WORKSPACE]")] = None) -> None:
    """Open the window. "regdesk" and "regdesk WORKSPACE" do the same."""
    from regdesk.ui.app import run

    raise typer.Exit(run(folder))


def _show_version(asked: bool) -> None:
    if asked:
        print(f"regdesk {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def _names_a_folder(argument: str) -> bool:
    """A bare word that is no folder is more likely a mistyped command."""
    is_command = argument in typer.main.get_group(app).commands
    return not is_command and (Path(argument).is_dir() or Path(argument).name != argument)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (len(arguments) == 1 and _names_a_folder(arguments[0])):
        arguments = ["window", *arguments]
    for stream in (sys.stdout, sys.stderr):  # A redirected Windows console cannot spell every file name.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="regdesk")
    except UserError as error:
        print(f"regdesk: {error}", file=sys.stderr)
        sys.exit(1)
    except Exception as error:
        print(describe_bug(error), file=sys.stderr)
        sys.exit(70)
