"""Options and output that several commands share."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from regdesk.cli.wording import ADVICE, OPTIONS, READMIT, UsageProblem
from regdesk.domain.errors import UserError
from regdesk.domain.messages import FileProblem
from regdesk.domain.progress import Progress, silent
from regdesk.domain.report import WHOLE_FILE
from regdesk.intake.account import ReadAccount
from regdesk.intake.options import LayoutOptions, Role

if TYPE_CHECKING:
    from regdesk.intake.source import Source

_REJECTS_SHOWN = 5

Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Tables, HL7 files, TXT and PDF reports, or folders of them.")
]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The file to write: .xlsx or .csv.")]
ModelFolder = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="Another model: a folder, or a .regdesk-model file.")
]
ByPatient = Annotated[bool, typer.Option("--by-patient", help="One row per patient, not per report.")]
WithText = Annotated[bool, typer.Option("--with-text", help="Add each report's full text.")]
KeepColumns = Annotated[bool, typer.Option("--keep-columns", help="Add the other columns of your files.")]
WithNames = Annotated[bool, typer.Option("--with-names", help="Add each patient's name, birth date and sex.")]
Yes = Annotated[bool, typer.Option("--yes", help="Go ahead. Without it, this only says what it would do.")]
RejectsFile = Annotated[
    Path | None, typer.Option("--rejects", metavar="FILE", help="Save each rejected row's place and reason.")
]


def require_yes(yes: bool) -> None:
    """For what cannot be undone."""
    if not yes:
        raise UserError(UsageProblem.NOT_CONFIRMED())


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Gives a progress callback, which draws a bar on a terminal and is silent elsewhere."""
    # A scheduler's request to stop then cleans up as Ctrl+C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not sys.stderr.isatty():
            yield silent
            return
        from rich.console import Console
        from rich.progress import Progress as Bar

        with Bar(console=Console(stderr=True), transient=True) as bar:
            line = bar.add_task("Starting", total=1)
            yield lambda doing, fraction: bar.update(line, description=doing, completed=fraction)
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def open_reports(
    files: list[Path],
    choices: LayoutOptions,
    account: ReadAccount,
    output: Path | None,
    rejects: Path | None,
    unattended: bool = False,
) -> Iterator[list["Source"]]:
    """Refuses, before any work is done, an open question or an output that would replace an input.

    A file's name can hold a patient's id, so an error gives only names that the user typed.
    `unattended` is for `import`, and as in `open_sources`.
    """
    from regdesk.export.tables import check_destination
    from regdesk.intake.failures import FileError, UnreadableFileError
    from regdesk.intake.opening import find_files
    from regdesk.services.pipeline.reading import open_sources

    inputs = find_files(files, may_be_empty=unattended)
    written = [path for path in (output, rejects) if path]
    for position, path in enumerate(written):
        check_destination(path, [*inputs, *written[:position]])
    try:
        sources = open_sources(files, choices, account, unattended, to_store=unattended)
        for source in sources:
            source.check_settled()
        yield sources
    except FileError as error:
        if error.path in files or error.path not in inputs:
            raise
        if not (unattended or isinstance(error, UnreadableFileError)):
            account.reject(error.path, WHOLE_FILE, error.reason)
        _save_rejects(account, rejects)
        folder = next(path for path in files if path in error.path.parents)
        name = f"Its name is in {rejects}." if rejects else "Files count in order of name."
        raise UserError(
            UsageProblem.FILE_IN_FOLDER(
                number=inputs.index(error.path) + 1, folder=folder, problem=error.reason, how_to_find=name
            )
        ) from None


def print_account(sources: list["Source"], account: ReadAccount, rejects_file: Path | None) -> None:
    """Prints what was read and the first few rejects, and saves all of those if the user named a file."""
    print(account.summary())
    for role, what in ((Role.REPORT_ID, "accession"), (Role.PATIENT_ID, "patient")):
        if lacking := {source.path for source in sources if source.headers and not source.columns[role]}:
            numbers = [str(number) for path, number in account.file_numbers.items() if path in lacking]
            where = f" in file {', '.join(numbers)}" if numbers else ""
            print(f"No {what} column was read{where}. If there is one, name it with {OPTIONS[role]}.")
    if account.kept_out:
        print(f"Kept out, since they or their patients were erased: {account.kept_out:,}. {READMIT}")
    for reject in sorted(account.rejects, key=lambda each: not each.is_of_a_file)[:_REJECTS_SHOWN]:
        if reject.reason.code is FileProblem.OPEN_QUESTIONS:
            name = f" ({reject.file})" if reject.file in account.quotable_files else ""
            print(f"Set aside: {reject.where}{name}: {reject.reason.text(ADVICE)}", file=sys.stderr)
        else:
            print(f"Rejected: {reject.where}: {reject.reason.text(ADVICE)}", file=sys.stderr)
    _save_rejects(account, rejects_file)
    if account.rejects and not rejects_file:
        print("Add --rejects FILE.csv to save every reject with its file, place and reason.", file=sys.stderr)


def _save_rejects(account: ReadAccount, path: Path | None) -> None:
    from regdesk.export.rows import reject_table
    from regdesk.export.tables import write_tables

    if path:
        write_tables(path, [reject_table(account.rejects, ADVICE)])
