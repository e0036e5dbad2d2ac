"""The command line: thin commands over the services that the window calls too."""

import os
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

from regdesk import __version__, faults
from regdesk.cli import classify, evaluate, imports, models, patients, self_test, train, tumors, workspace
from regdesk.cli.wording import ADVICE
from regdesk.domain.errors import UserError
from regdesk.domain.messages import Message
from regdesk.staging_records import delete_abandoned_files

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
app.add_typer(imports.app, name="imports")
app.add_typer(patients.app, name="patients")
app.command()(patients.erase)
app.add_typer(models.app, name="models")
app.command()(train.train)
app.command()(tumors.match)
app.command()(tumors.groups)
app.command()(self_test.self_test)


@app.command()
def window(
    context: typer.Context, folder: Annotated[Path | None, typer.Argument(metavar="[WORKSPACE]")] = None
) -> None:
    """Open the window. "regdesk" and "regdesk WORKSPACE" do the same."""
    from regdesk.ui.app import run

    raise typer.Exit(run(folder, context.obj))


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
    return not is_command and (os.path.isdir(argument) or Path(argument).name != argument)  # noqa: PTH112 (never raises)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (len(arguments) == 1 and _names_a_folder(arguments[0])):
        arguments = ["window", *arguments]
    for stream in (sys.stdout, sys.stderr):  # A redirected Windows console cannot spell every file name.
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    in_window = arguments[0] == "window"
    delete_abandoned_files()
    earlier_crash = faults.report_earlier_crash()
    with faults.fault_handlers(lambda error: _say(faults.report_fault(error))):
        if earlier_crash and not in_window:
            _say(earlier_crash)
        try:
            app(arguments, prog_name="regdesk", obj=earlier_crash)
        except UserError as error:
            _say(f"regdesk: {error.message.text(ADVICE)}", in_window)
            sys.exit(1)
        except (SystemExit, KeyboardInterrupt):
            raise
        except BaseException as error:  # A panic in the tokenizer is no Exception.
            _say(faults.report_fault(error), in_window)
            sys.exit(faults.FAULT_EXIT_CODE)


def _say(message: Message | str, in_window: bool = False) -> None:
    print(message, file=sys.stderr)
    if sys.platform == "win32" and in_window:  # Qt did not start, and from the Start menu there is no console.
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, str(message), "regdesk", 0x10)
