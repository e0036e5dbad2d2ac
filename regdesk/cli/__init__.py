"""The command line: thin commands over the operations that the window calls too."""

import sys
from typing import Annotated

import typer

from regdesk import __version__
from regdesk.cli import classify, tumors
from regdesk.domain.errors import UserError, describe_bug

app = typer.Typer(
    help="Sorts pathology reports by tumor group and spots metastasis. With no command, opens the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(classify.classify)
app.command()(tumors.match)
app.command()(tumors.groups)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"regdesk {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        app(arguments, prog_name="regdesk")
    except UserError as error:
        print(f"regdesk: {error}", file=sys.stderr)
        sys.exit(1)
    except Exception as error:
        print(describe_bug(error), file=sys.stderr)
        sys.exit(70)
